import pytest

from napari_wheresee import WhereSeeError
from napari_wheresee.training.labels import read_labels


@pytest.fixture
def table(tmp_path):
    (tmp_path / "é.png").touch()

    def write(text, encoding="utf-8"):
        (tmp_path / "labels.csv").write_bytes(text.encode(encoding))
        return tmp_path / "labels.csv"

    return write


@pytest.mark.parametrize(
    "text",
    [
        "path,score,mpp\né.png,2+,0.25\n",
        "\ufeffPath;Score;MPP\r\né.png;2;0,25\r\n;;\r\n\r\n",
        "note\tscore\tpath\tmpp\nx\tScore 2+\t é.png \t0.25",
        "path,score,mpp\né.png,2.0,0.25,\n",
    ],
)
def test_tables_as_people_save_them(table, text):
    (image,) = read_labels(table(text))
    assert (image.path.name, image.label, image.mpp) == ("é.png", "2+", 0.25)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("path,score\né.png,1\n\nb.png,1\n", r"row 4 .* no file .*b\.png"),
        ("path,score\né.png,4+\n", r"row 2 .* '4\+' is none of"),
        ("path,score,mpp\né.png,1,fine\n", "row 2 .* not a number"),
        ("path,score,region\né.png,1,1 2\n", "row 2 .* four whole numbers"),
        ("file,grade\né.png,1\n", "a path and a score column"),
        ("path,score\n", "lists no images"),
        ("", "labels.csv"),
    ],
)
def test_faults_are_named_with_their_row(table, text, cause):
    with pytest.raises(WhereSeeError, match=cause):
        read_labels(table(text))
