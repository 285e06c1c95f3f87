import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile
from matplotlib.image import imread

import audiosep
from audiosep.cli import program

from support import COMMAND, ROOT, SAMPLES, audio_in, duet, sample, snapshot, wavs

RESULT = Path("separated/mix")
STORED = ROOT / "tests/stored"


def test_separate_writes_a_whole_result(cli):
    said = cli("separate", SAMPLES / "mix.wav", "-k", 4)
    names = [f"source_{number}.wav" for number in (1, 2, 3, 4)]
    others = ["convergence.png", "model.npz", "report.html", "run.json", "sources.png"]
    assert sorted(snapshot(RESULT)) == sorted(names + others)
    assert all(name in said for name in names + others)
    assert not cli.stdout
    mix, _, sr = sample("mix")
    expected = audiosep.separate(mix, sr, 4)
    np.testing.assert_array_equal(list(wavs(RESULT).values()), expected.sources)
    run = json.loads((RESULT / "run.json").read_text())
    assert run["version"] == audiosep.__version__
    assert run["settings"]["loss"] == "is"
    assert run["settings"]["n_fft"] == 2048
    assert run["sizes"] == {name: len(content) for name, content in snapshot(RESULT).items() if name != "run.json"}
    assert [fit["final_cost"] for fit in run["fits"]] == [fit.cost[-1] for _, fit in expected.fits]
    energies = (expected.sources**2).sum(axis=1)
    assert [source["energy_share"] for source in run["sources"]] == pytest.approx(energies / energies.sum(), rel=1e-3)
    assert imread(RESULT / "sources.png").std() > 0.2


def test_the_same_command_gives_the_same_bytes(cli):
    assert not cli("separate", "mix.wav", "-q", "--no-plots")
    first = snapshot(RESULT)
    cli("separate", "mix.wav", "--no-plots", "--threads", 1)
    second = snapshot(RESULT)
    del first["run.json"], second["run.json"]  # it holds the time taken
    assert first == second


@pytest.mark.parametrize(("options", "subtype"), [(["--format", "flac"], "PCM_24"), (["--bit-depth", 16], "PCM_16")])
def test_integer_formats_share_one_reported_gain(cli, options, subtype):
    loud = 9 * duet().sum(axis=0)
    audiosep.save("mix.wav", loud, 8000)
    said = cli("separate", "mix.wav", "--no-plots", *options)
    gain = json.loads((RESULT / "run.json").read_text())["gain"]
    paths = list(RESULT.glob("source_*"))
    assert max(np.abs(audiosep.load(path)[0]).max() for path in paths) == pytest.approx(0.999, abs=1e-4)
    assert f"gain of {gain:.3g}" in said
    assert {soundfile.info(path).subtype for path in paths} == {subtype}
    np.testing.assert_allclose(sum(audiosep.load(path)[0] for path in paths), gain * loud, atol=1e-4)


@pytest.mark.parametrize("length", [1, 9000])
def test_silence_goes_through_every_command_without_a_word(cli, length):
    audiosep.save("mix.wav", np.zeros((2, length)), 8000, axis=1)
    assert not cli("separate", "mix.wav", "-q")
    assert not cli("denoise", "mix.wav", "--plot", "-q")
    assert not cli("regroup", RESULT, "a=c1", "-q")
    assert not cli("rank", "mix.wav", "--max-rank", 3, "-q")
    for audio in (wavs(RESULT)["a"], wavs(RESULT)["rest"], wavs("denoised")["mix"]):
        np.testing.assert_array_equal(audio, np.zeros((2, length)))
        assert audio.shape == (2, length)


def test_learn_then_separate_and_denoise(cli):
    tone, bursts = duet(seed=1)
    audiosep.save("tone/a.wav", tone, 8000)
    audiosep.save("tone/b.flac", duet(sr=22_050)[0], 22_050)
    audiosep.save("bursts.wav", bursts, 8000)
    assert "22050 Hz" in cli("learn", "tone", "-o", "tone.npz")
    cli("learn", "bursts.wav", "-o", "bursts.npz")
    cli("separate", "mix.wav", "--dictionary", "tone.npz", "--dictionary", "bursts.npz")
    cli("denoise", "mix.wav", "--target", "tone.npz", "--noise", "bursts.npz")
    assert audiosep.si_sdr(duet()[1], wavs(RESULT)["bursts"]) > 10
    assert audiosep.si_sdr(duet()[0], wavs("denoised")["mix"]) > audiosep.si_sdr(duet()[0], duet().sum(axis=0)) + 3


@pytest.mark.parametrize("options", [[], ["--noise-range", "0:1.5"], ["--noise", "room.wav"]])
def test_denoise_is_the_function(cli, options):
    noisy, _, sr = sample("speech")
    room = noisy[: 3 * sr // 2]
    audiosep.save("room.wav", room, sr)
    assert "clean.wav" in cli("denoise", SAMPLES / "speech.wav", "-o", "clean.wav", *options)
    expected = audiosep.denoise(noisy, sr, noise=room if options else None)
    np.testing.assert_allclose(audiosep.load("clean.wav")[0], expected, atol=1e-6)


def test_rank_counts_the_notes(cli):
    rng = np.random.default_rng(0)
    gates = [np.interp(np.arange(80_000), np.arange(11) * 8000, rng.permutation(11) % 2) for _ in range(3)]
    tones = [gate * np.sin(step * np.arange(80_000)) for gate, step in zip(gates, (0.2, 0.7, 1.6), strict=True)]
    audiosep.save("mix.wav", sum(tones), 8000)
    cli("rank", "mix.wav", "--max-rank", 7)
    assert "Suggested rank: 3" in cli.stdout
    assert imread(RESULT / "rank.png").std() > 0.02


@pytest.mark.parametrize("name", ["mix", "stereo"])
def test_regroup_reproduces_and_merges(cli, name):
    cli("separate", SAMPLES / f"{name}.wav", "-k", 3, "--start", 1.2345, "--no-plots")
    folder = Path("separated", name)
    before = audio_in(folder)
    one, two, three = wavs(folder).values()
    cli("regroup", folder, "source_1=1", "source_2=2", "source_3=3")
    assert audio_in(folder) == before
    cli("regroup", folder, "drums=1,3")
    assert list(wavs(folder)) == ["drums", "rest"]
    np.testing.assert_allclose(list(wavs(folder).values()), [one + three, two], atol=1e-6)


def test_regroup_names_a_missing_or_changed_input(cli, refused):
    cli("separate", "mix.wav", "--no-plots")
    Path("mix.wav").rename("moved.wav")
    assert "mix.wav is missing" in refused("regroup", RESULT, "a=1")
    audiosep.save("mix.wav", duet(seed=5).sum(axis=0), 8000)
    assert "mix.wav has changed" in refused("regroup", RESULT, "a=1")
    cli("regroup", RESULT, "a=1", "--input", "moved.wav")
    assert list(wavs(RESULT)) == ["a", "rest"]


def test_a_result_saved_from_python_is_like_the_commands(cli, refused):
    result = audiosep.separate(*audiosep.load("mix.wav"))
    assert result.save(RESULT) == [RESULT / "source_1.wav", RESULT / "source_2.wav"]
    assert "--input" in refused("regroup", RESULT, "a=1")
    cli("regroup", RESULT, "a=1", "--input", "mix.wav")
    np.testing.assert_array_equal(list(wavs(RESULT).values()), result.sources)


def test_stored_files_of_version_1_open_whole(cli):
    """The files in stored/ must never be made again."""
    dictionary = audiosep.Dictionary.load(STORED / "dictionary_v1.npz")
    assert (dictionary.sr, dictionary.n_fft, dictionary.hop_length) == (8000, 768, 192)
    np.testing.assert_array_equal(dictionary.patches, np.load(STORED / "dictionary_v1.npz")["patches"])
    for kind in ("blind", "known"):
        folder = STORED / f"model_v1_{kind}"
        cli("regroup", folder, "first=1", "--input", STORED / "input.flac", "-o", kind)
        assert audiosep.si_sdr(audiosep.load(folder / "first.flac")[0], audiosep.load(f"{kind}/first.flac")[0]) > 25


def test_foreign_and_newer_files_are_named(cli, refused):
    stored = dict(np.load(STORED / "dictionary_v1.npz"))
    np.savez("newer.npz", **stored | {"version": 2})
    np.savez("misshapen.npz", **stored | {"n_fft": 64})
    np.savez("pickled.npz", **stored | {"patches": np.array([{}])})
    np.savez("foreign.npz", W=np.ones(3))
    reasons = {
        "newer.npz": "upgrade",
        "misshapen.npz": "damaged",
        "pickled.npz": "damaged",
        "foreign.npz": "not an audiosep",
        "mix.wav": "not an audiosep",
        STORED / "model_v1_blind/model.npz": "holds 'audiosep model'",
    }
    for name, reason in reasons.items():
        assert reason in refused("separate", "mix.wav", "--dictionary", name)


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("separate mix.wav -k 0", 1, "k is 0"),
        ("separate mix.wav -k four", 2, "'four'"),
        ("separate mix.wav -k 4 --rank 2", 1, "rank is 2"),
        ("separate mix.wav --smoothness nan", 1, "smoothness is nan"),
        ("separate mix.wav --duration 0", 1, "holds no samples"),
        ("separate mix.wav --format flac --bit-depth float", 1, "flac offers"),
        ("separate mix.wav --jobs 2 --scheduler x", 1, "choose one"),
        ("separate mix.wav -o mix.wav", 1, "cannot write"),
        ("separate", 2, "Missing argument"),
        ("denoise mix.wav --noise mix.wav --noise-range 0:1", 1, "choose one"),
        ("denoise mix.wav --noise-range 2:1", 2, "START:END"),
        ("denoise mix.wav --noise-range 5:6", 1, "lasts 2.000 s"),
        ("denoise mix.wav -o a.wav --format flac", 1, "--format is flac"),
        ("denoise mix.wav -o a.m4a", 1, "end its name in"),
        ("denoise . -o a.wav", 1, "give a folder"),
        ("denoise mix.wav --max-attenuation -3", 1, "max_attenuation is -3"),
        ("regroup nowhere a=1", 1, "model.npz"),
        ("regroup nowhere a", 1, "NAME=MEMBERS"),
    ],
)
def test_mistakes_get_one_line_and_leave_nothing(refused, line, status, message):
    assert message in refused(*line.split(), status=status)
    assert [path.name for path in Path().iterdir()] == ["mix.wav"]


NAMES = ["-a b.c", "{x} [1] $a_$ &%s", "鳥の声 طائر 🐦", ".."]
if sys.platform == "linux":
    NAMES += ["<b> a", "\udce9 \x1b\n"]


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.filterwarnings("error")
def test_any_name_works(cli, name):
    Path("mix.wav").rename(f"{name}.wav")
    said = cli("separate", "--", f"{name}.wav")
    (folder,) = Path("separated").iterdir()
    assert folder.name == ("...wav" if name == ".." else name)
    assert len(said.splitlines()) == 4
    cli("regroup", folder, "--", f"{name.split()[0]}=1")
    cli("denoise", "--plot", "--", f"{name}.wav")
    assert len(wavs(folder)) == 2


def test_a_terminal_that_is_not_utf8(cli):
    Path("mix.wav").rename("鳥.wav")
    ascii_only = os.environ | {"PYTHONIOENCODING": "ascii"}
    done = subprocess.run(
        [*COMMAND, "separate", "鳥.wav", "--no-plots"], env=ascii_only, capture_output=True, check=True
    )
    assert f"separated{os.sep}\\u9ce5".encode() in done.stderr


@pytest.mark.parametrize("command", program.commands)
def test_help_has_an_example(cli, command):
    cli(command, "--help")
    assert f"Example: audiosep {command}" in cli.stdout
