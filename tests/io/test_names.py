import ntpath
import os
import unicodedata

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from audiosep import InputError
from audiosep.io.names import check_names, file_stems, with_ending

AWKWARD = st.sampled_from(
    ["a", "A", "a_2", "?", "_", "", ".", "..", "NUL", "com1 .x", "é", "e\u0301", "鳥" * 99, "\udce9"]
)


@given(st.lists(AWKWARD | st.text(), min_size=1, max_size=12))
@example(["鳥" * 99, "鳥" * 100, "é", "e\u0301", "NUL", "com1 .x", "../up", "\udce9"])
def test_any_labels_become_distinct_names_that_every_system_can_write(labels):
    stems = file_stems(labels)
    assert len({unicodedata.normalize("NFC", stem).lower() for stem in stems}) == len(labels)
    assert file_stems(stems) == stems
    for stem in stems:
        name = f"{stem}.flac"
        assert len(name.encode()) <= 255
        assert not name.startswith(".")
        assert not any(char in '<>:"/\\|?*' or char < " " for char in name)
        assert not ntpath.isreserved(name)


@given(st.lists(AWKWARD | st.text(), min_size=1, max_size=12))
@example(["x" * 300, "x" * 301])
def test_file_stems_can_name_sources(labels):
    assert check_names(file_stems(labels))


def test_good_labels_stay():
    labels = ["bass", "Wait...", "lead vocal", "鳥の声", "auxiliary", "take[1]"]
    assert file_stems(labels) == labels


@pytest.mark.parametrize("names", [[], ["a/b"], ["c:"], [""], [3], ["a", "A"], ["x" * 201]])
def test_what_cannot_name_a_source_is_refused(names):
    with pytest.raises(InputError):
        check_names(names)


@pytest.mark.parametrize("char", ["x", "鳥"])
def test_names_that_are_too_long_are_cut_and_stay_distinct(char):
    names = {with_ending(char * 260 + last, ".wav") for last in "ab"}
    assert len(names) == 2
    assert all(len(os.fsencode(name)) <= 255 and name.endswith(".wav") for name in names)
    assert with_ending("x" * 251, ".wav") == "x" * 251 + ".wav"
