"""Asking for a sound by name, and the guess at what a source is."""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy.signal import resample_poly

import audiosep
from audiosep import separate

from support import SAMPLES, assert_adds_up, sample

MIX, (BASS, DRUMS, FLUTE, GLOCKENSPIEL), SR = sample("mix")


def gain(truth, output, mixture=MIX):
    return audiosep.si_sdr(truth, output) - audiosep.si_sdr(truth, mixture)


def test_stems_come_in_the_order_given_and_then_the_rest():
    result = separate(MIX, SR, stems=["bass", "drums"])
    assert result.names == ["bass", "drums", "rest"]
    assert result.kinds[:2] == ["bass", "drums"]
    assert min(map(gain, (BASS, DRUMS, FLUTE + GLOCKENSPIEL), result.sources, strict=True)) > 7
    assert_adds_up(result, MIX, 3)


def test_speech_is_a_voice():
    _, (_, voice), sr = sample("speech")
    voice = np.resize(resample_poly(voice, SR, sr), len(MIX))
    mixture = BASS + DRUMS + GLOCKENSPIEL + voice * (BASS.std() / voice.std())
    assert gain(voice, separate(mixture, SR, stems=["voice"]).sources[0], mixture) > 7


def test_an_absent_kind_is_silent_and_the_command_says_so(cli):
    audiosep.save("tune.wav", FLUTE + GLOCKENSPIEL + DRUMS, SR)
    said = cli("separate", "tune.wav", "--stems", "Bass, drums", "--no-plots")
    assert "no bass" in said
    assert "no drums" not in said
    assert audiosep.load("separated/tune/bass.wav")[0].std() < 0.03 * DRUMS.std()
    assert "already complete" in cli(
        "separate", "tune.wav", "--stems", "bass", "--stems", "drums", "--no-plots", "--resume"
    )
    cli("regroup", "separated/tune", "beat=drums")


def test_a_larger_k_splits_the_rest():
    result = separate(MIX, SR, k=4, stems=["drums", "bass"])
    assert result.names == ["drums", "bass", "rest_1", "rest_2"]
    assert audiosep.score([FLUTE, GLOCKENSPIEL], result.sources[2:]).gain.min() > 4


def test_stems_follow_dictionaries():
    flute = audiosep.learn(*audiosep.load(SAMPLES / "examples/flute.flac"))
    result = separate(MIX, SR, stems=["bass"], dictionaries={"flute": flute})
    assert result.names == ["flute", "bass", "rest"]
    assert min(map(gain, (FLUTE, BASS), result.sources[:2], strict=True)) > 5


def test_blind_sources_are_named_in_the_summary_the_record_and_the_report(cli):
    audiosep.save("rhythm.wav", BASS + DRUMS / 2, SR)
    said = cli("separate", "rhythm.wav")
    record = json.loads(Path("separated/rhythm/run.json").read_text())
    assert [source["kind"] for source in record["sources"]] == ["bass", "drums"]
    assert "probably drums" in said.partition("source_2.wav")[2]
    assert '"kind": "drums"' in Path("separated/rhythm/report.html").read_text(encoding="utf-8")


def test_kinds_follow_their_sources_through_regrouping():
    result = separate(BASS + DRUMS / 2, SR)
    assert result.regroup(a=2, b=1).kinds == ["drums", "bass"]
    assert result.regroup(both=[1, 2]).kinds == [None]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"stems": ["guitar"]}, "'guitar': choose one of drums, bass, voice"),
        ({"stems": 3}, "choose one of"),
        ({"stems": ["bass", "bass"]}, "two sources"),
        ({"stems": ["bass", "drums"], "k": 2}, "from 3"),
        ({"k": "many"}, "or 'auto'"),
    ],
)
def test_bad_requests_are_refused(options, message):
    with pytest.raises(audiosep.InputError, match=message):
        separate(MIX, SR, **options)
