"""k="auto"."""

import numpy as np
import pytest

import audiosep
from audiosep import separate

from support import assert_adds_up, sample

MIX, PARTS, SR = sample("mix")


@pytest.mark.parametrize("parts", [[0], [1], [2], [0, 1], [1, 2], [0, 1, 2]], ids=str)
def test_instruments_are_counted(parts):
    mixture = PARTS[parts].sum(axis=0)
    assert_adds_up(separate(mixture, SR, k="auto"), mixture, len(parts))


@pytest.mark.parametrize("seconds", [2, 20])
def test_a_line_up_tone_is_one_more_source(seconds):
    tone = 0.1 * np.sin(2 * np.pi * 1000 * np.arange(seconds * SR) / SR)
    sources = separate(np.r_[tone, np.zeros(SR // 2), PARTS[1] + PARTS[2]], SR, k="auto").sources
    assert len(sources) == 3
    assert max(audiosep.si_sdr(tone, source[: len(tone)]) for source in sources) > 20


def test_directions_are_counted():
    mixture, parts, sr = sample("stereo")
    assert len(separate(mixture, sr, k="auto").sources) == len(parts)


def test_silence_is_one_source():
    assert separate(np.zeros(SR), SR, k="auto").names == ["source_1"]


def test_the_command_says_how_many_it_found(cli):
    audiosep.save("two.wav", PARTS[1] + PARTS[2], SR)
    assert "Found 2 sounds" in cli("separate", "two.wav", "-k", "auto", "--no-plots")
    assert "already complete" in cli("separate", "two.wav", "-k", "auto", "--no-plots", "--resume")
