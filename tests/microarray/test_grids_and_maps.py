import re
from itertools import accumulate

import openpyxl
import pytest

from napari_wheresee import WhereSeeError, open_slide
from napari_wheresee.geometry.boxes import Box
from napari_wheresee.microarray.case_map import read_case_maps
from napari_wheresee.microarray.cores import CaseMap, Core, Microarray
from napari_wheresee.microarray.finding import find_cores
from napari_wheresee.microarray.matching import UNORIENTED, with_map, with_map_from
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


def grid(*rows):
    """An x is a core, a dot a missing one, and a space or a dash half a step of glass."""
    cores, lines = [], [(y, row) for y, row in zip(offsets(rows), rows, strict=True) if row != "-"]
    for r, (y, row) in enumerate(lines):
        marks = [(x, mark) for x, mark in zip(offsets(row), row, strict=True) if mark != " "]
        for c, (x, mark) in enumerate(marks):
            cores.append(Core(len(cores) + 1, Box(x, y, 80, 80), (r, c), mark == "."))
    return Microarray.of(cores)


def offsets(marks):
    return accumulate(50 if each in (" ", "-") else 100 for each in marks)


def read_case_map(path):
    (found,) = read_case_maps(path).values()
    return found


def mapped(array, text, tmp_path):
    """A small letter stands for a case, and a slash ends a row."""
    (tmp_path / "map.csv").write_text(re.sub(r"\b([a-z])\b", r"p\1", text).replace("/", "\n"))
    return with_map_from(array, tmp_path / "map.csv", "a.tif")


def cases(array):
    return "".join(array.case_of(core)[-1] for core in array.present)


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
    with pytest.raises(ValueError, match=r"map has 2 × 4 .* grid 2 × 3"):
        with_map(array, CaseMap(2, 4, CASES | {"B4": "p5"}))
    with pytest.raises(ValueError, match="Turn the grid"):
        with_map(array.turned(), CaseMap(2, 3, CASES))


def test_no_core_keeps_a_case_once_the_grid_no_longer_fits(array):
    mapped = with_map(array, CaseMap(2, 3, CASES))
    assert mapped.case_of(mapped.cores[2]) == "007"
    assert "empty where there is a core (B2)" in mapped.warnings[-1]
    grown = mapped.added(-60, 40)
    assert {grown.case_of(core) for core in grown.cores} == {None}
    assert "No core has a case" in grown.warnings[-1]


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
        "Core,Case ID\n2-3,=p4\n1-1,p1\n1-2,p1\n1-3,007\n2-1,Müller\n",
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
    assert [*read_case_maps(tmp_path / "two.xlsx")] == ["Sheet", "old"]
    book["old"].sheet_state = "hidden"
    book.save(tmp_path / "map.xlsx")
    assert read_case_map(tmp_path / "map.xlsx") == CaseMap(2, 3, CASES)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "names no case"),
        ("core,case\nA1,p1\nA1,p2\n", "gives A1 to both p1 and p2"),
        ("core,case\nA1,p1\n17,p2\n", "row 3 names no core"),
        ("core,case\n1,p1\n2,p2\n", "does not say in which order"),
        ("x\n" * 300, "too large for a grid"),
    ],
)
def test_a_bad_map_is_refused(tmp_path, text, cause):
    (tmp_path / "map.csv").write_text(text)
    with pytest.raises(WhereSeeError, match=cause):
        read_case_map(tmp_path / "map.csv")


@pytest.mark.parametrize(
    ("order", "expected"),
    [
        ("rows", "abcdef"),
        ("columns", "acebdf"),
        ("snake rows", "abcfed"),
        ("Snake columns", "adebcf"),
    ],
)
def test_numbered_cores_are_mapped_once_the_order_is_stated(array, tmp_path, order, expected):
    text = f"core,case,order/1,a,{order}/2,b/3,c/4,d/5,e/6,f"
    assert cases(mapped(array, text, tmp_path)) == expected
    with pytest.raises(WhereSeeError, match="numbers 7 places"):
        mapped(array, text + "/7,g", tmp_path)


@pytest.mark.parametrize("gap", [" ", "  ", "     "])
@pytest.mark.parametrize(
    ("text", "last"),
    [
        ("a,b,,c/d,e,,f", "B3"),
        ("a,b,,,,c/d,e,,,,f", "B3"),
        ("a,b,c/d,e,f", "B3"),
        (",1,2,3,4,5/A,a,b,,,c/B,d,e,,,f", "B5"),
        ("a,b,-,c/d,e,-,f", "B4"),
    ],
)
def test_sectors_are_matched_however_wide_the_gaps(tmp_path, gap, text, last):
    found = mapped(grid(f"xx{gap}x", f"xx{gap}x"), text, tmp_path)
    assert (cases(found), found.present[-1].name) == ("abcdef", last)


def test_a_gap_stands_for_a_lost_row_only_once_the_map_says_so(tmp_path):
    array = grid("xx", "xx", "-", "-", "xx", "x.")
    with pytest.raises(WhereSeeError, match="leave it empty in the map"):
        mapped(array, ",1,2/A,a,b/B,c,d/C,e,f/D,g,h/E,i,", tmp_path)
    found = mapped(array, ",1,2/A,a,b/B,c,d/C,,/D,g,h/E,i,", tmp_path)
    assert (cases(found), found.present[-1].name) == ("abcdghi", "E1")


def test_sectors_that_lie_otherwise_are_refused(tmp_path):
    with pytest.raises(WhereSeeError, match="sectors do not match"):
        mapped(grid("xxx xxx"), "a,b,,c,d,e,f", tmp_path)
    with pytest.raises(WhereSeeError, match="fit better if the grid is"):
        mapped(grid("xxxx xx"), "a,b,,c,d,e,f", tmp_path)


def test_of_the_eight_orientations_only_the_right_one_is_taken(tmp_path):
    right, text = grid("x.x", "xx.", "xx."), "a,,b/c,d,e/f,g,"
    assert (cases(found := mapped(right, text, tmp_path)), found.warnings) == ("abcdfg", ())
    wrong = [each := right.flipped(), *(each := each.turned() for _ in range(3))]
    wrong += [each := right.turned(), *(each := each.turned() for _ in range(2))]
    for each in wrong:
        with pytest.raises(WhereSeeError, match="fit better if the grid is"):
            mapped(each, text, tmp_path)
    with pytest.raises(WhereSeeError, match="grid is turned clockwise twice"):
        mapped(right.turned().turned(), text, tmp_path)


def test_a_map_without_empty_places_cannot_tell(array, tmp_path):
    assert mapped(array, "a,b,c/d,e,f", tmp_path).warnings == (UNORIENTED,)
    assert mapped(array, "a,a,a/a,a,a", tmp_path).warnings == ()


def test_the_sheet_that_fits_is_taken_and_two_are_told_apart_by_the_slides_name(array, tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "map.xlsx"
    book.active.append(["Cut in May"])
    for title, rows in (("Block 1", ("abc", "def")), ("Block 2", ("ghi", "jkl"))):
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append([f"p{each}" for each in row])
        book.save(path)
        assert cases(with_map_from(array, path, "block 2.tif")) == "".join(rows)
    with pytest.raises(WhereSeeError, match=r"several sheets fit the grid \(Block 1, Block 2\)"):
        with_map_from(array, path, "a.tif")


def test_the_shared_sectors_get_their_cases(data):
    folder = data / "faults/open"
    with open_slide(folder / "sectors-half-step.jpg", 1) as slide:
        array = with_map_from(find_cores(slide), folder / "map-sectors.xlsx", slide.name)
    assert (len(array.present), array.warnings, array.case_of(array.present[-1])) == (33, (), "112")
