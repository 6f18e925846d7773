import json
import shutil
from dataclasses import replace

import cv2
import numpy as np
import pytest
import tifffile
import vendor_files
import zarr
from images import distance, pattern, stained, whole, write_ome_zarr
from typer.testing import CliRunner

from napari_wheresee import WhereSeeError, open_slide, score_cohort
from napari_wheresee.cases.sections import read_section
from napari_wheresee.cli import app
from napari_wheresee.cohort.worklist import Worklist
from napari_wheresee.review.editor import Editor
from napari_wheresee.review.stamp import SlideStamp
from napari_wheresee.slides.finding import slides_at
from napari_wheresee.slides.remembered import remember_mpp
from napari_wheresee.training.data.labels import read_labels

SCENES = [pattern(300, 200, 0), pattern(400, 300, 1), pattern(400, 300, 2)]


def ome_tiff(folder, scenes, sizes=(0.23, 0.23, 0.46)):
    with tifffile.TiffWriter(folder / "a.ome.tif") as tiff:
        for scene, mpp in zip(scenes, sizes, strict=False):
            tiff.write(
                scene, tile=(128, 128), metadata={"PhysicalSizeX": mpp, "PhysicalSizeY": mpp}
            )
        tiff.write(vendor_files.LABEL, metadata={"Name": "label image"})
    return folder / "a.ome.tif"


def plain_tiff(folder, scenes):
    with tifffile.TiffWriter(folder / "a.tif") as tiff:
        for scene in scenes:
            tiff.write(scene, metadata=None)
    return folder / "a.tif"


def ome_zarr(folder, scenes):
    zarr.open_group(folder / "a.zarr", mode="w").attrs["ome"] = {"bioformats2raw.layout": 3}
    for name, scene in zip(("0", "2", "10"), scenes, strict=False):
        write_ome_zarr(folder / "a.zarr" / name, scene, 0.23)
    return folder / "a.zarr"


def czi(folder, scenes):
    return vendor_files.czi(folder, *scenes)


@pytest.mark.parametrize("write", [ome_tiff, plain_tiff, ome_zarr, czi])
def test_every_scene_is_listed_in_order_and_is_a_slide_of_its_own(tmp_path, write):
    file = write(tmp_path, SCENES)
    marks = ["#1", "#2" * (write is czi), "#3"]
    assert slides_at(tmp_path) == slides_at(file) == [file.with_name(file.name + m) for m in marks]
    stamps = set()
    for number, (path, scene) in enumerate(zip(slides_at(file), SCENES, strict=True), 1):
        with open_slide(f"{file}#{number}") as slide:
            assert (slide.path, distance(whole(slide), scene)) == (path, 0)
            assert f"image {number} of 3" in slide.warnings[0]
            stamps.add(SlideStamp.of(slide).content)
    assert len(stamps) == 3
    listed = json.loads(CliRunner().invoke(app, ["info", str(file), "--json"]).stdout)["scenes"]
    assert [(each["path"][-2:] == "#1", each["width"]) for each in listed] == [
        (True, 300),
        (False, 400),
        (False, 400),
    ]
    with pytest.raises(WhereSeeError, match="no image 4, only 3"):
        open_slide(f"{file}#4")


def test_each_scene_has_its_own_pixel_size(tmp_path):
    first, *_ = paths = slides_at(ome_tiff(tmp_path, SCENES))
    remember_mpp(first, 0.3)
    assert [open_slide(path).mpp for path in paths] == [0.3, 0.23, 0.46]


def test_a_file_that_is_named_like_a_scene_is_that_file(tmp_path):
    shutil.copy(plain_tiff(tmp_path, SCENES[2:]), tmp_path / "a.tif#1")
    plain_tiff(tmp_path, SCENES[:2])
    with open_slide(tmp_path / "a.tif#1") as slide:
        assert distance(whole(slide), SCENES[2]) == 0


def test_scenes_are_scored_reviewed_and_exported_apart(tmp_path):
    (folder := tmp_path / "slides").mkdir()
    file = ome_tiff(folder, [stained("3+", 900), stained("0", 1000)])
    outcomes = score_cohort(file, folder / "out")
    assert [(each.path.name, each.result.score) for each in outcomes] == [
        ("a.ome.tif#1", "3+"),
        ("a.ome.tif", "0"),
    ]
    assert all(each.reused for each in score_cohort(folder, folder / "out"))
    with open_slide(outcomes[0].path) as slide:
        editor = Editor(slide)
        editor.adopt(Worklist(folder).findings(slide.path).review)
        editor.sign_off("A")
        editor.close()
    assert (folder / "a.ome.tif#1.review.json").exists()
    tray = Worklist(folder)
    assert [read_section(tray, path).standing[:2] for path in tray.slides] == [
        ("signed off", "3+"),
        ("scored", "0"),
    ]
    for target in ("NAME.html", "one.html"):
        command = ["export", str(file), str(tmp_path / target), "--results", str(folder / "out")]
        assert CliRunner().invoke(app, command).exit_code == 0
    assert sorted(each.name for each in tmp_path.glob("*.html")) == [
        "a.ome#1.html",
        "a.ome.html",
        "one.html",
    ]
    assert "image 2 of 2" in (tmp_path / "one.html").read_text("utf-8")


@pytest.mark.parametrize("write", [ome_tiff, ome_zarr])
def test_a_review_of_the_first_release_stays_with_the_largest_scene(tmp_path, write):
    file = write(tmp_path, SCENES)
    with open_slide(file) as slide:
        stamp = vars(replace(SlideStamp.of(slide), content=""))
    stored = {"format_version": 1, "slide": stamp, "comment": "Mine"}
    (review := file.with_name(f"{file.name}.review.json")).write_text(json.dumps(stored))

    def opened():
        editors = [Editor(open_slide(path)) for path in slides_at(file)]
        for editor in editors:
            editor.close()
        return [editor.review.comment for editor in editors], editors[1].saving.warning

    comments, warning = opened()
    assert (comments, "any one of this Zarr" in (warning or "")) == (
        ["", "Mine", ""],
        write is ome_zarr,
    )
    review.rename(file.with_name(f"{file.name}#3.review.json"))
    assert opened()[0] == ["", "", "Mine"]


def test_a_label_is_for_the_scene_that_it_names(tmp_path, caplog):
    (tmp_path / "0").mkdir()
    ome_tiff(tmp_path / "0", SCENES)
    images = read_labels(tmp_path).images
    assert (len(images), len({each.case for each in images})) == (3, 1)
    (tmp_path / "a.csv").write_text("path,score\n0/a.ome.tif,0\n0/a.ome.tif#1,3+\n")
    assert [each.path.name for each in read_labels(tmp_path / "a.csv").images] == [
        "a.ome.tif",
        "a.ome.tif#1",
    ]
    assert "a.ome.tif#3: a file's row is for its largest image" in caplog.text


@pytest.mark.parametrize("layout", ["ZYXS", "ZCYX", "CZYX", "zarr"])
def test_the_sharpest_focal_plane_is_read_and_named(tmp_path, layout):
    sharp, rng = stained("2+", 600), np.random.default_rng(0)
    blurred = [
        cv2.GaussianBlur(sharp, (0, 0), sigma) + rng.normal(0, 4, sharp.shape)
        for sigma in (6, 3, 1.5)
    ]
    stack = np.stack([*blurred[:2], sharp, blurred[2]]).clip(0, 255).astype(np.uint8)
    if layout == "zarr":
        group = zarr.open_group(path := tmp_path / "a.zarr", mode="w")
        group["0"] = np.moveaxis(stack, 3, 0)
        group.attrs["multiscales"] = [{"axes": [*"czyx"], "datasets": [{"path": "0"}]}]
    else:
        pixels = np.transpose(stack, ["ZYXS".index(axis) for axis in layout.replace("C", "S")])
        colours = "rgb" if "S" in layout else "minisblack"
        tifffile.imwrite(
            path := tmp_path / "a.ome.tif", pixels, photometric=colours, metadata={"axes": layout}
        )
    with open_slide(path) as slide:
        assert distance(whole(slide), sharp) == 0
        assert slide.warnings == ("Of 4 focal planes the sharpest, plane 3, is used.",)


def test_dicom_series_whose_numbers_start_alike_are_two_slides(tmp_path):
    vendor_files.dicom(tmp_path, SCENES[1], "a", "1.2.3.1")
    folder = vendor_files.dicom(tmp_path, SCENES[2], "b", "1.2.3.10")
    with pytest.raises(WhereSeeError, match="more than one slide"):
        open_slide(folder)
    for path, scene in zip(slides_at(tmp_path), SCENES[1:], strict=True):
        assert distance(whole(open_slide(path)), scene) == 0
