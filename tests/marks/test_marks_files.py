import math
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from audiosep import InputError
from audiosep.marks import MAX_MARKS, Marks, as_audacity_labels, find_marks_file, given_marks, read_marks

SPANS = {"robin": [(1.5, 3), (61.25, 62)], "wren": [(2, 4)]}
BOXES = {"robin": [(1.5, 3, 2000, 8000), (61.25, 62)], "wren": [(2, 4)]}
RAVEN = (
    "Selection\tView\tChannel\tBegin Time (s)\tEnd Time (s)\tLow Freq (Hz)\tHigh Freq (Hz)\tAnnotation\n"
    "1\tWaveform 1\t1\t1.5\t3.0\t0.0\t22050.0\trobin\n"
    "1\tSpectrogram 1\t1\t1.5\t3.0\t2000.0\t8000.0\trobin\n"
    "2\tWaveform 1\t1\t2\t4\t\t\twren\n"
    "3\tSpectrogram 1\t1\t61.25\t62\t\t\trobin\n"
)
RTTM = (
    "SPKR-INFO dawn 1 <NA> <NA> <NA> unknown robin <NA> <NA>\n"
    "SPEAKER dawn 1 1.50 1.50 <NA> <NA> robin <NA> <NA>\n"
    "SPEAKER dawn 1 2 2 <NA> <NA> wren <NA> <NA>\n"
    "SPEAKER dawn 1 61.25 0.75 <NA> <NA> robin <NA> <NA>\n"
)


@pytest.fixture
def read(tmp_path):
    def call(text, encoding="utf-8", recording=None):
        path = tmp_path / "marks.txt"
        path.write_bytes(text.encode(encoding))
        return read_marks(path, recording).to_numbers()

    return call


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1.5\t3\trobin\n\\\t2000\t8000\n2\t4\twren\n61.25\t62\trobin\n", BOXES),
        ("1,5\t3,0\trobin\n\\\t2000,0\t8000,0\n2,0\t4,0\twren\n\\\t-1\t-1\n61,25\t62\trobin", BOXES),
        (RAVEN, BOXES),
        (RTTM, SPANS),
        (
            "Begin Time (s)\tEnd Time (s)\tDelta Time (s)\tDelta Freq (Hz)\tAnnotation\tSpecies\n1\t2\t1\t500\t\towl\n",
            {"owl": [(1, 2)]},
        ),
        ("start,end,low,high\nms,ms,kHz,kHz\n1500,\uff13000,2,8\n", {"marked": [(1.5, 3, 2000, 8000)]}),
        ("label,end,start\nrobin,3,1.5\nwren,4,2\nrobin,62,61.25\n", SPANS),
        ("Dawn walk;;\n\n START ;End;Label\n1,5;3; robin \n;;\n2;4;wren\n1:01,25;1:02;ROBIN\n", SPANS),
        ("robin,0:01.5,0:03\nwren,0:02,0:04\nrobin,0:01:01.25,1:02\n", SPANS),
        ("onset (ms),duration (ms),species\n1500,1500,robin\n2000,2000,wren\n61250,750,robin\n", SPANS),
        ("1\t2\n3\t4\t\n", {"marked": [(1, 2), (3, 4)]}),
        ("1\t2\t7\n", {"7": [(1, 2)]}),
        ('start,end,label\n1,2,"コマドリ, ♂"\n', {"コマドリ, ♂": [(1, 2)]}),
    ],
)
@pytest.mark.parametrize(("ending", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-8-sig"), ("\r\n", "utf-16")])
def test_every_kind_of_file_as_it_is_saved(read, text, expected, ending, encoding):
    assert read(text.replace("\n", ending), encoding) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1\t2\ta\n\n5\t4\ta\n", "line 3: the mark ends at 4 s, before"),
        ("1\t2\ta\n3\t3\ta\n", "line 2: the mark is a point"),
        ("1\t2\ta\n\\\t900\t100\n", "line 2: the mark runs from 900 to 100 Hz"),
        ("start,end\n1,2\nsoon,4\n", "line 3: 'soon' is not a time"),
        ("start,end\n1,2\n#REF!,4\n", "line 3: '#REF!' is not a time"),
        ("start,end,label\n1,5,2,5,a\n", "line 2: it has more than 3 cells"),
        ("start,end,who,what\n1,2,a,b\n", "line 1: both 'who' and 'what'"),
        ("start (samples),end (samples)\n100,200\n", "line 1: the times are not in seconds"),
        ('start,end,label\n1,2,"a\n3,4,b\n', "line 2: a quote is opened"),
        ("", "no marks were found"),
        ("".join(f"1\t2\t{label}\n" for label in range(64)), "line 64: there are over 63 labels"),
    ],
)
def test_a_mistake_names_its_line(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_the_limit_on_marks():
    assert len(given_marks({"a": [(second, second + 1) for second in range(MAX_MARKS)]})["a"]) == MAX_MARKS
    with pytest.raises(InputError, match=f"over {MAX_MARKS} marks"):
        given_marks({"a": [(1, 2)] * (MAX_MARKS + 1)})


@pytest.mark.parametrize(
    "marks", [{}, [(1, 2)], {"a": []}, {"a": (1, 2)}, {"a": [(1, 2, 3)]}, {1: [(1, 2)]}, {"a": [(0, math.nan)]}]
)
def test_bad_marks_from_python(marks):
    with pytest.raises(InputError, match="marks"):
        given_marks(marks)


def test_a_table_of_several_recordings_gives_each_its_own(read):
    text = RTTM + "SPEAKER dusk 1 7 1 <NA> <NA> owl <NA> <NA>\n"
    assert read(text, recording=Path("tapes/Dusk.wav")) == {"owl": [(7, 8)]}
    with pytest.raises(InputError, match="line 5: the file has several"):
        read(text)


def test_a_folder_gives_the_file_with_the_recordings_name(tmp_path):
    for name in ("a.txt", "a2.txt", "B.Table.1.selections.txt", "c.csv", "c.rttm", "may/a.csv"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert find_marks_file(tmp_path, Path("april/a.wav")) == tmp_path / "a.txt"
    assert find_marks_file(tmp_path, Path("may/a.wav")) == tmp_path / "may/a.csv"
    assert find_marks_file(tmp_path, Path("b.flac")) == tmp_path / "B.Table.1.selections.txt"
    for name, message in (("c.wav", "both"), ("d.wav", "has no marks for")):
        with pytest.raises(InputError, match=message):
            find_marks_file(tmp_path, Path(name))


spans = st.tuples(st.floats(0, 4000), st.floats(0.01, 100)).map(lambda pair: (pair[0], sum(pair)))
ranges = st.sampled_from([(), (0, 300), (2000.5, 8000), (500, math.inf)])
labels = st.text("aB é鳥\"',;#<$1", min_size=1, max_size=6)


@given(st.dictionaries(labels, st.lists(st.builds(tuple.__add__, spans, ranges), min_size=1, max_size=3), min_size=1))
def test_written_labels_read_back(tmp_path_factory, numbers):
    marks = Marks.from_numbers(numbers)
    path = tmp_path_factory.mktemp("labels") / "found.txt"
    path.write_text(as_audacity_labels(marks), encoding="utf-8")
    assert list(read_marks(path).items()) == list(marks.items())
