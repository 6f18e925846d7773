"""Nothing is left out of training in silence."""

import logging
from dataclasses import replace

import numpy as np
import openpyxl
import pytest
from images import stained, write_pyramid

from napari_wheresee import WhereSeeError
from napari_wheresee.common.progress import unreported
from napari_wheresee.geometry.boxes import Box
from napari_wheresee.training.agent.run import prepare
from napari_wheresee.training.config import TrainingConfig
from napari_wheresee.training.data import splits
from napari_wheresee.training.data.batches import batches_for
from napari_wheresee.training.data.labels import OFF_TARGET, LabelledImage, read_labels


@pytest.fixture(autouse=True)
def _only_warnings(caplog):
    caplog.set_level(logging.WARNING, "napari_wheresee")


def assert_warned(caplog, *parts):
    assert len(caplog.messages) == len(parts), caplog.text
    assert all(part in line for part, line in zip(parts, caplog.messages, strict=True)), caplog.text


def test_sound_labels_give_no_warning(images, caplog):
    assert len(splits.held_out(read_labels(images).images, 0.5, 0).test) == 4
    assert_warned(caplog)


def test_what_lies_unused_among_the_folders_of_scores(tmp_path, caplog):
    for name in ("0/10.png", "0/2.png", "0/a.gif", "0/b.gif", "1+/c.czi", "loose.png"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert [image.path.name for image in read_labels(tmp_path).images] == [
        "10.png",
        "2.png",
        "c.czi",
    ]
    assert_warned(caplog, "2 files, such as", "loose.png: only images in")


def test_rows_and_sheets_that_are_not_used(tmp_path, caplog):
    (tmp_path / "a.png").touch()
    book = openpyxl.Workbook()
    for row in (["path", "score", "note"], ["a.png", 1], [], ["", "", "b.png: 3+"], ["a.png", 1]):
        book.active.append(row)
    book.create_sheet("Notes").append(["Read me"])
    book.create_sheet("More").append(["path", "score"])
    book.save(tmp_path / "a.xlsx")
    assert len(read_labels(tmp_path / "a.xlsx").images) == 1
    assert_warned(
        caplog, "the row 4 of sheet Sheet", "the sheet Notes", "a.png: an earlier row says the same"
    )


def test_an_unforeseen_error_in_a_table_keeps_its_traceback(tmp_path, caplog, monkeypatch):
    openpyxl.Workbook().save(tmp_path / "a.xlsx")
    monkeypatch.setattr(openpyxl, "load_workbook", lambda *_, **__: None)
    with pytest.raises(WhereSeeError, match=r"a\.xlsx: an unexpected error"):
        read_labels(tmp_path / "a.xlsx")
    assert "Traceback" in caplog.text


@pytest.mark.parametrize(("mpp", "warnings"), [(0.25, 1), (0.464, 1), (0.461, 0), (None, 0)])
def test_an_overridden_pixel_size_is_named_once(images, caplog, mpp, warnings):
    assert {image.mpp for image in read_labels(images, mpp=mpp).images} == {mpp}
    assert_warned(caplog, *["such as 0.46 µm in"] * warnings)


def test_a_tables_own_pixel_size_is_not_blamed_on_the_option(images, tmp_path, caplog):
    (tmp_path / "a.csv").write_text("path,score,mpp\nclass_0/a.tif,0,0.25\n")
    assert read_labels(tmp_path / "a.csv", images, mpp=0.3).images[0].mpp == 0.25
    assert_warned(caplog)


def test_images_that_a_split_uses_on_neither_side(caplog):
    images = [LabelledImage(f"{n}.png", str(n % 2), case=str(n)) for n in range(4)]
    extra = [replace(image, path=f"extra {image.path}", use="train") for image in images]
    splits.held_out([*images, *extra, LabelledImage("kept.png", "0", use="test")], 0.5, 0)
    assert_warned(caplog, "kept.png: the use `test`", "2 images, such as extra")


def test_images_that_are_not_tested(caplog):
    images = [LabelledImage("a", "0", use="train"), LabelledImage("b", OFF_TARGET)]
    splits.warn_of_untested([*images, LabelledImage("c", "0")])
    assert_warned(caplog, "image a: the use `train`", "image b: off-target")


@pytest.mark.parametrize("workers", [0, 1])
def test_unstained_tiles_and_cut_regions_are_counted_wherever_they_are_found(
    tmp_path, small, caplog, workers
):
    pixels = np.hstack([stained("3+", 1024), stained("0", 1024), stained("0", 1024)])
    write_pyramid(tmp_path / "a.tif", pixels, 0.23)
    image = LabelledImage(tmp_path / "a.tif", "3+", region=Box(0, 0, 4000, 1024))
    config = TrainingConfig.of(small)
    with batches_for(config, workers) as batches:
        prepare([image], config, batches, unreported)
    assert_warned(caplog, "cut at the image's edge: 1", "Left out 3 of 5 tiles")
