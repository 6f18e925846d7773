import unicodedata

import openpyxl
import pytest

from napari_wheresee import WhereSeeError
from napari_wheresee.common.spreadsheets import Column, read_table
from napari_wheresee.training.data import splits
from napari_wheresee.training.data.labels import LabelledImage, read_labels


@pytest.fixture
def table(tmp_path):
    (tmp_path / "é.png").touch()

    def write(text, encoding="utf-8"):
        (tmp_path / "labels.csv").write_bytes(text.encode(encoding))
        return tmp_path / "labels.csv"

    return write


def files(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    return root


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("path,score,mpp\né.png,2+,0.25\n", "utf-8"),
        ("\ufeffPath;Score;MPP\r\né.png;2;0,25\r\n;;\r\n\r\n", "utf-8"),
        ("note\tscore\tpath\tmpp\nx\tScore 2+\t é.png \t0.25", "utf-16"),
        ("path,score,mpp\né.png,2.0,0.25,\n", "cp1252"),
        ("sep=;\nOur HER2 cases, 2026\n\nFile name;HER2 score;mpp\né;2 +;0.25\n", "utf-8"),
        (unicodedata.normalize("NFD", "path|score|mpp\rÉ.PNG|+2|0.25\r"), "utf-8"),
    ],
)
def test_tables_as_people_save_them(table, text, encoding):
    (image,) = read_labels(table(text, encoding)).images
    assert (image.path.name, image.label, image.mpp) == ("é.png", "2+", 0.25)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize(
    "name", ["é", "Müller", "señal_1", "côté gauche", "Åse Ørsted", "cœur – 20µm", "ÄÖÜ", "40×"]
)
@pytest.mark.parametrize("plain_rows", [0, 900])
def test_accented_names_are_read_as_written(table, name, encoding, plain_rows):
    text = "path;score\r\n" + "a_1.png;1\r\n" * plain_rows + f"{name}.png;2\r\n"
    assert read_table(table(text, encoding), [Column("path")])[-1].cells["path"] == f"{name}.png"


def test_text_in_another_script_must_be_unicode(table):
    text = "path,score\nопухоль молочной железы.png,2\nжелудок.png,1\n"  # noqa: RUF001
    assert read_table(table(text), [Column("path")])[1].cells["path"] == "желудок.png"
    with pytest.raises(WhereSeeError, match="UTF-8, UTF-16 or Windows-1252"):
        read_table(table(text, "cp1251"), [Column("path")])


def test_the_warwick_layout_in_a_workbook(tmp_path):
    files(tmp_path, "01_HER2.ndpi", "01_HE.ndpi", "slides/12_Her2.ndpi")
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet()
    for row in (["Training"], [], ["Case No", "HER2 Score", "PCMS"], [1, 3, 0.95], [12.0, 0, "0%"]):
        sheet.append(row)
    sheet["C4"].number_format = "0%"
    book.save(tmp_path / "truth.xlsx")
    found = [(i.path.name, i.label, i.percentage) for i in read_labels(tmp_path / "truth.xlsx")[0]]
    assert found == [("01_HER2.ndpi", "3+", 95), ("12_Her2.ndpi", "0", 0)]


def test_a_folder_is_the_label_and_otherwise_the_end_of_the_name(tmp_path):
    files(tmp_path, "00012_test_1+.png", "notes.txt")
    assert [image.label for image in read_labels(tmp_path).images] == ["1+"]
    files(tmp_path, "class_3+/x_score_2.png", "class_0/p7/a.tif")
    found = [(image.label, image.case) for image in read_labels(tmp_path).images]
    assert found == [("0", "p7"), ("3+", "class_3+/x_score_2.png")]


def test_classes_come_from_the_labels_or_are_named(tmp_path):
    files(tmp_path / "glo1", "3+/a.png", "1/b.png", "Score 2/c.png")
    assert read_labels(tmp_path / "glo1", classes=None).classes == ("1+", "2+", "3+")
    files(tmp_path / "words", "Strong/a.png", "weak/b.png")
    with pytest.raises(WhereSeeError, match="--classes"):
        read_labels(tmp_path / "words", classes=None)
    named = read_labels(tmp_path / "words", classes=("weak", "strong"))
    assert [image.label for image in named.images] == ["strong", "weak"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("path,score\né.png,1\n\nb.png,1\n", r"row 4 .* no file .*b\.png"),
        ("Title\npath,score\né.png,4+\n", r"row 3 .* '4\+' is none of"),
        ("path,score\né.png,1.5\n", r"'1\.5' is none of"),
        ("path,score\né.png,1\né.png,2\n", "row 3 .* an earlier row"),
        ("path,score,mpp\né.png,1,fine\n", "row 2 .* not a number"),
        ("path,score,mpp\né.png,1,250\n", "row 2 .* not between"),
        ("path,score,region\né.png,1,1 2\n", "row 2 .* four whole numbers"),
        ("path,score,score\né.png,1,2\n", "two columns"),
        ("path,score,case\né.png,1,7\né.png,1,\n", "row 3 .* no case"),
        ("case,score\n7,1\n", "row 2 .* case 7"),
        ("file,result\né.png,1\n", "the heading score"),
        ("path,score\n", "lists no images"),
        ("", "labels.csv"),
    ],
)
def test_faults_are_named_with_their_row(table, text, cause):
    with pytest.raises(WhereSeeError, match=cause):
        read_labels(table(text))


def cohort(cases):
    return [
        LabelledImage(f"{case}-{part}", str(case % 3), case=str(case))
        for case in range(cases)
        for part in "ab"
    ]


def test_folds_test_each_case_once_and_never_train_on_it():
    images = cohort(12)
    never_tested = LabelledImage("extra", "0", case="0", use="train")
    never_trained = LabelledImage("odd", "2", case="odd", use="test")
    folds = splits.folds_by_case([*images, never_tested, never_trained], 4, seed=0)
    assert sorted(i.path for _, test in folds for i in test) == sorted(
        i.path for i in [*images, never_trained]
    )
    for train, test in folds:
        assert not {i.case for i in train} & {i.case for i in test}
        assert {i.label for i in test} == {"0", "1", "2"}
        assert never_trained not in train
    assert sum(never_tested in train for train, _ in folds) == 3


def test_cases_are_held_out_only_where_every_score_can_spare_one():
    assert len(splits.held_out(cohort(15), 0.2, seed=0).test) == 6
    assert splits.held_out(cohort(14), 0.2, seed=0) == (cohort(14), [])
    with pytest.raises(WhereSeeError, match="5 folds of 3 cases"):
        splits.folds_by_case(cohort(3), 5, seed=0)


@pytest.mark.parametrize(
    ("present", "text"),
    [
        ("11/her2.tif", "path,score\n1/her2.tif,1"),
        ("5-2.tif", "case,score\n5,1"),
        ("B7.2.tif", "path,score\nB7,1"),
    ],
)
def test_a_name_that_only_resembles_a_file_is_reported(tmp_path, table, present, text):
    files(tmp_path, present)
    with pytest.raises(WhereSeeError, match=r"row 2 .*(no file|no image)"):
        read_labels(table(text))


def test_the_markers_own_column_is_the_truth_and_the_user_is_told(table, caplog):
    caplog.set_level("INFO", "napari_wheresee")
    (image,) = read_labels(
        table("File name,Region,Use,Grade,HER2\né.png,upper outer,study 2,3,1+")
    ).images
    assert (image.label, image.region, image.use) == ("1+", None, "both")
    told = [each.getMessage() for each in caplog.records if each.levelname != "INFO"]
    assert told[0].endswith("with path from 'File name', score from 'HER2'.")
    assert told[1] == "Left out the column Grade: the score is taken from HER2."


def test_every_visible_sheet_is_read_and_named(tmp_path, caplog):
    caplog.set_level("INFO", "napari_wheresee")
    book = openpyxl.Workbook()
    for name, score in (("Old", 0), ("First", 1), ("Second", 2)):
        files(tmp_path, f"{name}.png")
        for row in (["path", "score"], [f"{name}.png", score]):
            (book[name] if name in book else book.create_sheet(name)).append(row)
    book["Old"].sheet_state = "hidden"
    book.save(tmp_path / "a.xlsx")
    assert [image.label for image in read_labels(tmp_path / "a.xlsx").images] == ["1+", "2+"]
    assert [name in caplog.text for name in ("sheet Old", "sheet First", "sheet Second")] == [
        False,
        True,
        True,
    ]


def test_one_file_is_one_case_however_its_path_is_spelt(table):
    labels = table("path,score,region\né.png,0,0 0 9 9\n./é.png,1+,9 9 9 9\n")
    assert [each.case for each in read_labels(labels).images] == ["é.png", "é.png"]
