import pickle
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import audiosep
from audiosep.jobs import DenoiseJob, SeparateJob, process_files

from support import archive, audio_in, snapshot


def test_outputs_mirror_the_inputs_and_never_collide(cli):
    archive("a/mix.wav", "b/mix.wav", "mix.wav", "mix.FLAC", "mix_wav.wav", ".hidden/x.wav")
    Path("in/notes.txt").write_text("not audio")
    assert "5 written" in cli("separate", "in", "--no-plots")
    folders = {path.parent.relative_to("separated").as_posix() for path in Path("separated").rglob("run.json")}
    assert folders == {"a/mix", "b/mix", "mix_wav", "mix_FLAC", "mix_wav_"}
    cli("denoise", "in/a/mix.wav", "in/b/mix.wav", "in/a/../a/mix.wav")
    assert sorted(audio_in("denoised")) == ["a/mix.wav", "b/mix.wav"]


def test_an_unreadable_folder_does_not_stop_the_rest(cli, monkeypatch):
    def listing(path, real=Path.iterdir):
        if path.name == "locked":
            raise PermissionError
        return real(path)

    archive("a.wav", "locked/b.wav")
    monkeypatch.setattr(Path, "iterdir", listing)
    assert "1 written to denoised, 0 already complete, 1 failed" in cli("denoise", "in", status=1)


def test_earlier_outputs_are_not_inputs(cli):
    cli("separate", ".", "--no-plots")
    cli("denoise", "mix.wav", "-o", "clean.wav", "--removed")
    assert "1 written" in cli("denoise", ".")
    assert "1 written" in cli("separate", ".", "--no-plots", "-o", "other")


@pytest.mark.parametrize("command", [("separate", "--no-plots"), ("denoise",)])
def test_a_bad_file_is_reported_and_the_rest_go_on_in_workers(cli, command):
    archive("a.wav", "c.wav", "d.wav")
    Path("in/b.wav").write_text("broken")
    said = cli(*command, "in", "-o", "two", "--jobs", 2, status=1)
    assert "b.wav is not audio" in said
    assert "3 written to two, 0 already complete, 1 failed" in said
    cli(*command, "in", "-o", "one", "--jobs", 1, status=1)
    assert audio_in("one") == audio_in("two")


@pytest.mark.parametrize(
    ("command", "other"), [(("separate", "--no-plots"), ("-k", 3)), (("denoise",), ("--max-attenuation", 6))]
)
def test_resume_skips_only_what_is_complete_with_these_settings(cli, command, other):
    archive("a.wav", "b.wav", "c.wav")
    line = (*command, "in", "-o", "out", "--resume")
    cli(*line)
    next(Path("out").rglob("*.wav")).unlink()
    assert "1 written to out, 2 already complete" in cli(*line)
    assert "3 written to out, 0 already complete" in cli(*line, *other)


@pytest.mark.parametrize("job", [SeparateJob(), DenoiseJob()])
def test_any_executor_will_do(cli, job):
    archive("a.wav", "b.wav", "c.wav")
    with ThreadPoolExecutor(3) as executor:
        outcomes = list(process_files(job, ["in"], "out", executor))
    assert sorted((outcome.input.name, outcome.status) for outcome in outcomes) == [(f"{n}.wav", "done") for n in "abc"]
    assert len(pickle.dumps(job)) < 1000
    assert {outcome.status for outcome in process_files(job, "in", "here")} == {"done"}
    assert audio_in("out") == audio_in("here")


@pytest.mark.parametrize("command", [("separate", "--no-plots"), ("denoise",)])
def test_resume_mends_a_truncated_output_but_spares_a_shortened_edit(cli, refused, command):
    line = (*command, "mix.wav", "-o", "out", "--resume")
    cli(*line)
    whole = audio_in("out")
    output = next(Path("out").rglob("*.wav"))
    output.write_bytes(output.read_bytes()[:1000])
    assert "Wrote" in cli(*line)
    assert audio_in("out") == whole
    audio, sr = audiosep.load(output)
    audiosep.save(output, audio[:1000], sr)
    edited = snapshot("out")
    assert "has been edited" in refused(*line)
    assert snapshot("out") == edited


def test_no_folders_name_ends_as_windows_forbids(cli):
    archive("Wait....wav", "Wait .wav", "Wait.wav")
    cli("separate", "in", "--no-plots")
    assert {path.name for path in Path("separated").iterdir()} == {"Wait..._wav", "Wait _wav", "Wait"}
    cli("denoise", "in")
    assert audio_in("denoised").keys() == audio_in("in").keys()


@pytest.mark.skipif(sys.platform == "win32", reason="the whole path would be too long")
@pytest.mark.parametrize("stem", ["x" * 246, "鳥" * 83])
def test_the_longest_names_work(cli, stem):
    archive(f"{stem}a.wav", f"{stem}b.wav")
    denoise = ("denoise", "in", "--removed", "--resume")
    cli(*denoise)
    assert audio_in("denoised").keys() > audio_in("in").keys()
    assert len(audio_in("denoised")) == 4
    assert "2 already complete" in cli(*denoise)
    assert "2 written" in cli("separate", "in", "--no-plots")
