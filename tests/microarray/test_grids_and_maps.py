import openpyxl
import pytest

from napari_wheresee import WhereSeeError
from napari_wheresee.geometry import Box
from napari_wheresee.microarray.case_map import read_case_map
from napari_wheresee.microarray.cores import CaseMap, Core, Microarray
from napari_wheresee.microarray.names import name_of, place_of

CASES = {"A1": "p1", "A2": "p1", "A3": "007", "B1": "Müller", "B3": "=p4"}


@pytest.fixture
def array():
    """Two rows of three, numbered row by row."""
    places = [(row, column) for row in range(2) for column in range(3)]
    return Microarray.of(
        Core(number, Box(100 * column, 100 * row, 80, 80), (row, column))
        for number, (row, column) in enumerate(places, 1)
    )


def numbers(array):
    return {core.name: core.number for core in array.present}


def test_names():
    assert [name_of(each) for each in ((0, 0), (25, 11), (26, 0))] == ["A1", "Z12", "AA1"]
    assert {place_of(each) for each in ("B3", "b03", " B-3", "B_3")} == {(1, 2)}
    assert {place_of(each) for each in ("B0", "3", "B", "B3a", "B1000")} == {None}


def test_turning_and_flipping(array):
    assert numbers(array.turned()) == {"A1": 4, "A2": 1, "B1": 5, "B2": 2, "C1": 6, "C2": 3}
    assert [*numbers(array.flipped()).values()] == [3, 2, 1, 6, 5, 4]
    assert array.turned().turned().turned().turned() == array


def test_removing_a_core_changes_no_other_name_until_its_line_is_dropped(array):
    less = array.removed(array.cores[0]).removed(array.cores[3])
    assert numbers(less) == {"A2": 2, "A3": 3, "B2": 5, "B3": 6}
    assert numbers(less.without_empty_lines()) == {"A1": 2, "A2": 3, "B1": 5, "B2": 6}
    assert numbers(less.added(45, 38))["A1"] == 1


def test_adding_a_core_beyond_the_grid(array):
    assert numbers(array.added(140, 240))["C2"] == 7
    assert numbers(array.added(-60, 40)).items() >= {"A1": 7, "A2": 1}.items()
    assert numbers(array.turned().added(140, 240))["B1"] == 7
    with pytest.raises(WhereSeeError, match="A1 lies there"):
        array.added(40, 40)
    with pytest.raises(WhereSeeError, match="too far"):
        array.added(1e6, 40)


def test_renaming_exchanges_two_names(array):
    assert numbers(array.renamed(array.cores[0], "b3")).items() >= {"A1": 6, "B3": 1}.items()
    with pytest.raises(WhereSeeError, match="such as B3"):
        array.renamed(array.cores[0], "liver")


def test_a_map_that_does_not_fit_is_refused_with_both_sizes(array):
    with pytest.raises(WhereSeeError, match=r"map has 2 × 4 .* grid 2 × 3"):
        array.with_map(CaseMap(2, 4, CASES), "map.csv")
    with pytest.raises(WhereSeeError, match="Turn the grid"):
        array.with_map(CaseMap(3, 2, CASES), "map.csv")


def test_no_core_keeps_a_case_once_the_grid_no_longer_fits(array):
    mapped = array.with_map(CaseMap(2, 3, CASES), "")
    assert mapped.case_of(mapped.cores[2]) == "007"
    assert "empty where there is a core (B2)" in mapped.warnings[0]
    grown = mapped.added(-60, 40)
    assert {grown.case_of(core) for core in grown.cores} == {None}
    assert "No core has a case" in grown.warnings[0]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        "p1,p1,007\nMüller,,=p4\n",
        "p1;p1;007;;\r\nMüller;-;=p4;;\r\n;;;;\r\n",
        "Block 12\n\n\tp1\tp1\t007\n\tMüller\tempty\t=p4\n",
        ",1,2,3\nA,p1,p1,007\nB,Müller,,=p4\n",
        "Block 12,,,\nRow,1,2,3\nA,p1,p1,007\nB,Müller,,=p4\n\nCut in May,,,\n",
        ",1,2,,3\n\nA,p1,p1,,007\n ,,,,\nB,Müller,,,=p4\n",
        "A,p1,p1,007\n\nB,Müller,,=p4\n",
        ",3,2,1\nB,=p4,,Müller\nA,007,p1,p1\n",
        ",A,B,C\n1,p1,p1,007\n2,Müller,,=p4\n",
        "A,p1,p1,007\nB,Müller,,=p4\n",
        "Core,Case ID\nB3,=p4\nA-1,p1\na2,p1\nA03,007\nB1,Müller\n",
        "row;column;patient\nA;1;p1\nA;2;p1\n1;3;007\nB;1;Müller\nB;2;\nB;3;=p4\n",
    ],
)
def test_a_map_as_people_save_it(tmp_path, text, encoding):
    (tmp_path / "map.csv").write_bytes(text.encode(encoding))
    assert read_case_map(tmp_path / "map.csv") == CaseMap(2, 3, CASES)


def test_cases_that_are_numbers_are_no_headings(tmp_path):
    for text in ("1,2,3\n4,5,6\n", "1,1,2\n2,3,3\n", ",1,2,3\n1,1,2,3\n2,4,5,6\n"):
        (tmp_path / "map.csv").write_text(text)
        found = read_case_map(tmp_path / "map.csv")
        assert (found.rows, found.columns, found.cases["A1"]) == (2, 3, "1")


def test_a_workbook_with_merged_cells_and_padded_numbers(tmp_path):
    book = openpyxl.Workbook()
    for row in (["Block 12"], [], ["p1", None, 7], ["Müller", None, "=p4"]):
        book.active.append(row)
    for merged in ("A1:C1", "A3:B3"):
        book.active.merge_cells(merged)
    book.active["C3"].number_format, book.active["C4"].data_type = "000", "s"
    book.create_sheet("old").append(["x"])
    book.save(tmp_path / "two.xlsx")
    with pytest.raises(WhereSeeError, match="several sheets"):
        read_case_map(tmp_path / "two.xlsx")
    book["old"].sheet_state = "hidden"
    book.save(tmp_path / "map.xlsx")
    assert read_case_map(tmp_path / "map.xlsx") == CaseMap(2, 3, CASES)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "names no case"),
        ("core,case\nA1,p1\nA1,p2\n", "gives A1 to both p1 and p2"),
        ("core,case\nA1,p1\n17,p2\n", "row 3 names no core"),
        ("x\n" * 300, "too large for a grid"),
    ],
)
def test_a_bad_map_is_refused(tmp_path, text, cause):
    (tmp_path / "map.csv").write_text(text)
    with pytest.raises(WhereSeeError, match=cause):
        read_case_map(tmp_path / "map.csv")
