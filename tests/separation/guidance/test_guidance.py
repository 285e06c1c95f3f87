from functools import cache

import numpy as np
import pytest
import soxr
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import fftconvolve

import audiosep
from audiosep import InputError, separate, si_sdr
from audiosep.marks import read_marks

from support import SAMPLES, assert_adds_up, duet, sample

SONGS = read_marks(SAMPLES / "dawn.txt").to_numbers()
SR = 8000


@cache
def dawn():
    """The mixture, the bird, and their rate."""
    mix, (bird, _), sr = sample("dawn")
    return mix, bird, sr


def inside(spans, length, sr, margin=0):
    time = np.arange(length) / sr
    return np.any([(start - margin <= time) & (time < end + margin) for start, end, *_ in spans], axis=0)


def test_a_marked_sound_is_taken_out_and_nothing_else_is_touched():
    mix, bird, sr = dawn()
    result = separate(mix, sr, marks=SONGS)
    outside = ~inside(SONGS["bird"], len(mix), sr, margin=0.08)
    assert result.names == ["bird", "rest"]
    assert_adds_up(result, mix, 2)
    assert not result.sources[0, outside].any()
    assert si_sdr(bird, result.sources[0]) > 14


def test_one_mark_finds_the_others_in_any_passage():
    mix, bird, sr = dawn()
    birdless = mix - bird
    result = separate(np.concatenate([mix, birdless, mix]), sr, marks={"bird": SONGS["bird"][:1]}, everywhere=True)
    expected = np.concatenate([SONGS["bird"], np.add(SONGS["bird"], 24)])
    assert_allclose(result.marks["bird"], expected, atol=0.3)
    assert si_sdr(np.concatenate([bird, 0 * bird, bird]), result.sources[0]) > si_sdr(bird, mix) + 15


def test_a_faint_example_finds_faint_ones():
    mix, bird, sr = dawn()
    is_far = inside(SONGS["bird"][1::2], len(mix), sr)
    scene = 0.05 * (mix - bird) + bird * np.where(is_far, 0.15, 1)
    result = separate(scene, sr, marks={"bird": SONGS["bird"][:2]}, everywhere=True)
    assert_allclose(result.marks["bird"], SONGS["bird"], atol=0.3)


def test_a_dictionary_from_marks_leaves_out_the_background():
    mix, bird, sr = dawn()
    half = len(mix) // 2
    dictionary = audiosep.learn(mix[:half], sr, marks={"bird": SONGS["bird"][:2]})
    below_the_bird = dictionary.templates[: 1500 * dictionary.n_fft // sr]
    assert np.sum(below_the_bird**2) < 0.01 * np.sum(dictionary.templates**2)
    assert si_sdr(bird[half:], separate(mix[half:], sr, dictionaries={"bird": dictionary}).sources[0]) > 10


def test_a_box_holds_a_source_to_its_frequencies():
    mix = duet().sum(axis=0)
    source = separate(mix, SR, marks={"tone": [(0.5, 1.5, 350, 550)]}).sources[0]
    power = np.abs(np.fft.rfft(source)) ** 2
    hertz = np.fft.rfftfreq(len(source), 1 / SR)
    assert power[(hertz > 320) & (hertz < 580)].sum() > 0.999 * power.sum() > 0


def test_two_sounds_that_are_never_alone():
    _, (bass, drums, flute, _), sr = sample("mix")
    marks = {"flute": [(0, 2.5), (5, 10)], "bass": [(2.5, 10)]}
    truth = np.array(
        [flute * inside(marks["flute"], len(bass), sr), bass * inside(marks["bass"], len(bass), sr), drums]
    )
    sources = separate(truth.sum(axis=0), sr, marks=marks).sources
    assert min(map(si_sdr, truth, sources, strict=True)) > 6


def test_marks_name_the_directions_of_a_panned_mix():
    _, (bass, guitar, trumpet), sr = sample("stereo")
    trumpet = trumpet * inside([(2, 6)], trumpet.shape[-1], sr)
    result = separate(bass + guitar + trumpet, sr, marks={"trumpet": [(2, 6)]})
    assert result.model.places.kind == "panned"
    assert not result.sources[0, :, : int(1.9 * sr)].any()
    assert si_sdr(trumpet, result.sources[0]) > 18


TURNS = {"Ann": [(0, 2.5), (4.5, 6.5)], "Bo": [(2, 5)]}


@cache
def conversation():
    first, sr = audiosep.load(SAMPLES / "examples/voice.flac")
    second = audiosep.load(SAMPLES / "speech/voice.flac")[0][sr // 2 :]
    voices = soxr.resample(first, sr, SR), soxr.resample(second, sr * 0.75, SR)
    length = int(6.5 * SR)
    return np.array([v[:length] / v.std() * inside(t, length, SR) for v, t in zip(voices, TURNS.values(), strict=True)])


def test_talkers_keep_their_speech_from_the_rest():
    result = separate(conversation().sum(axis=0), SR, marks=TURNS)
    assert result.energy_shares[-1] < 0.02
    assert min(map(si_sdr, conversation(), result.sources[:2], strict=True)) > 7


def test_microphones_part_talkers_where_they_overlap():
    taps = SR // 4
    responses = np.random.default_rng(0).standard_normal((2, 2, taps)) * 1e-3 ** np.linspace(0, 1, taps) * 0.03
    responses[[0, 0, 1, 1], [0, 1, 0, 1], [0, 4, 3, 0]] = 1
    truth = fftconvolve(conversation()[:, None], responses, axes=-1)[..., :-taps]
    mix = truth.sum(axis=0)
    result = separate(mix, SR, marks=TURNS)
    from_one = separate(mix[0], SR, marks=TURNS).sources
    assert result.model.places.kind == "room"
    assert not result.sources[1][:, ~inside(TURNS["Bo"], mix.shape[1], SR, margin=0.12)].any()
    assert si_sdr(truth[1, 0], result.sources[1, 0]) > si_sdr(truth[1, 0], from_one[1]) + 3


@pytest.mark.parametrize(
    ("options", "names"),
    [
        ({"k": 3}, ["tone", "rest_1", "rest_2"]),
        ({"stems": ["drums"]}, ["drums", "tone", "rest"]),
        ({"dictionaries": "bursts"}, ["bursts", "tone", "rest"]),
        ({"dictionaries": "Tone"}, ["Tone", "rest"]),
        ({"rank": 6}, ["tone", "rest"]),
    ],
)
def test_marks_combine(options, names):
    tone, bursts = duet(3)
    tone *= inside([(1, 2)], len(tone), SR)
    if name := options.get("dictionaries"):
        options = {"dictionaries": {name: audiosep.learn(duet(seed=1)[int(name == "bursts")], SR)}}
    result = separate(tone + bursts, SR, marks={"tone": [(1, 2)]}, **options)
    found = result.sources[[name.lower() for name in names].index("tone")]
    assert result.names == names
    assert_adds_up(result, tone + bursts, len(names))
    assert not found[: int(0.9 * SR)].any()
    assert si_sdr(tone, found) > 10


def test_level_and_threads_change_nothing():
    mix = duet(3).sum(axis=0)
    options = {"marks": {"tone": [(0.1, 0.6)]}, "everywhere": True}
    assert_array_equal(separate(mix / 64, SR, threads=2, **options).sources * 64, separate(mix, SR, **options).sources)


@pytest.mark.parametrize("everywhere", [False, True])
@pytest.mark.parametrize("mix", [np.zeros(SR), duet(0.01).sum(axis=0), duet(1).sum(axis=0)], ids=len)
@pytest.mark.parametrize("span", [(0, 1e-4), (0, 0.5)])
def test_awkward_marks_still_add_up(mix, span, everywhere):
    assert_adds_up(separate(mix, SR, marks={"a": [span], "rest": [span]}, everywhere=everywhere), mix, 3)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"marks": {"a": [(1, 3)]}}, r"marks\['a'\]\[0\]: the mark ends at 3 s, but the recording at 2 s"),
        ({"marks": {"a": [(0, 1, 5000, 6000)]}}, "lies above 5000 Hz"),
        ({"marks": {"a": [(0, 1)], "b": [(0, 1)]}, "k": 2}, "give a k from 3"),
        ({"everywhere": True}, "everywhere needs marks"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(InputError, match=message):
        separate(duet().sum(axis=0), SR, **options)
