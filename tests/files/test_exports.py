import csv
import json
import re
import uuid
from dataclasses import replace
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
import shapely
import vendor_files
from images import stained
from reviews import region, score_into
from shapely.geometry import shape
from typer.testing import CliRunner

from napari_wheresee import open_slide, read_regions
from napari_wheresee.cli import app
from napari_wheresee.exporting.export import FORMATS, export
from napari_wheresee.exporting.layers.overlay_file import read_overlays
from napari_wheresee.geometry.regions import area_of, regions_from
from napari_wheresee.review.editor import Editor
from napari_wheresee.review.findings import Findings

HOSTILE = '=HYPERLINK("x") <script>alert(1)</script> ]]> & é'
OFFSET = (1280, 1024)


@pytest.fixture(scope="module")
def reviewed(tmp_path_factory):
    """A slide whose scanned area starts at an offset, with a holed region and a signed review."""
    folder = tmp_path_factory.mktemp("reviewed")
    path = vendor_files.leica(folder, stained("3+", 1024), offset=OFFSET)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WHERESEE_HOME", str(folder / "home"))
        with open_slide(path.rename(folder / "patient-4711.scn")) as slide:
            editor = Editor(slide)
            holed = shapely.box(1300.5, 1050, 2290, 2030) - shapely.Point(1700, 1500).buffer(90)
            left_out = region(2100, 1800, 2290, 2030, include=False)
            editor.set_regions([*regions_from(holed, name=HOSTILE + "\x07"), left_out])
            entry = score_into(editor, slide).findings.entries[0]
            editor.give_score(entry, "2+")
            editor.give_reason(editor.findings.entries[0], HOSTILE)
            editor.set_comment(HOSTILE)
            editor.set_final("2+")
            editor.sign_off("<i>Name</i>")
            editor.close()
            yield editor.findings, slide


@pytest.mark.parametrize("suffix", [".geojson", ".xml"])
def test_regions_come_back_in_place(reviewed, tmp_path, suffix):
    findings, slide = reviewed
    (path,) = export(tmp_path / f"a{suffix}", findings, slide)
    back = area_of(read_regions(path, slide), slide.bounds)
    assert (back ^ findings.tiles.area).area < 1e-3
    assert shapely.get_num_interior_rings(back) == 1


def test_asap_counts_from_the_image_and_keeps_text(reviewed, tmp_path):
    findings, slide = reviewed
    root = ElementTree.parse(*export(tmp_path / "a.xml", findings, slide)).getroot()
    by_name = {each.get("Name"): each for each in root.iter("Annotation")}
    corners = [(float(c.get("X")), float(c.get("Y"))) for c in by_name["Tile 1, glimpse 1"][0]]
    assert corners == findings.entries[0].machine.glimpses[0].boxes[0].corners
    assert HOSTILE + "?" in by_name
    assert {each.get("PartOfGroup") for each in by_name.values()} <= {
        group.get("Name") for group in root.iter("Group")
    }


def test_geojson_passes_qupaths_rules(reviewed, tmp_path):
    findings, slide = reviewed
    features = json.loads(export(tmp_path / "a.geojson", findings, slide)[0].read_bytes())[
        "features"
    ]
    assert len({uuid.UUID(each["id"]) for each in features}) == len(features)
    for each in features:
        about, geometry = each["properties"], each["geometry"]
        assert shape(geometry).is_valid
        polygons = geometry["coordinates"]
        for rings in polygons if geometry["type"] == "MultiPolygon" else [polygons]:
            assert all(ring[0] == ring[-1] for ring in rings)
        assert set(about) <= {"objectType", "name", "classification", "measurements", "metadata"}
        assert about["objectType"] in ("annotation", "detection", "tile")
        assert isinstance(about["name"], str)
        assert [type(value) for value in about["classification"]["color"]] == [int] * 3
        assert all(type(value) in (int, float) for value in about.get("measurements", {}).values())
        assert all(type(value) is str for value in about.get("metadata", {}).values())
    tile, glimpse = features[0]["properties"], findings.entries[0].machine.glimpses[0]
    assert (tile["classification"]["name"], tile["metadata"]["machine_score"]) == ("2+", "3+")
    centre = shape(features[1]["geometry"]).centroid
    assert (centre.x + OFFSET[0], centre.y + OFFSET[1]) == pytest.approx(
        (glimpse.x, glimpse.y), abs=1
    )


def test_tables_hold_tiles_and_glimpses_and_no_formula(reviewed, tmp_path):
    findings, slide = reviewed
    tiles, glimpses = (
        list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))
        for path in export(tmp_path / "a.csv", findings, slide)
    )
    assert [tiles[0][name] for name in ("score", "machine_score", "review")] == [
        "2+",
        "3+",
        "overridden",
    ]
    assert tiles[0]["review_reason"] == "'" + HOSTILE
    assert [(int(row["x"]), int(row["y"])) for row in glimpses] == [
        (each.x, each.y) for entry in findings.entries for each in entry.shown.glimpses
    ]
    assert int(tiles[0]["x"]) == findings.entries[0].box.x


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def test_the_report_stands_alone_and_can_leave_out_the_name(reviewed, tmp_path):
    findings, slide = reviewed
    page = Page(*export(tmp_path / "a.html", findings, slide))
    text = re.sub(r"\s+", " ", page.text)
    for words in ("HER2 2+", "needs in-situ hybridisation", "Machine score3+", "patient-4711"):
        assert words in text
    assert (text.count(HOSTILE), "<i>Name</i>" in text, "script" in page.tags) == (3, True, False)
    assert findings.basis.model_hash[:16] in text
    assert len(page.links) >= 9
    assert all(link.startswith("data:image/jpeg") for link in page.links)
    (nameless,) = export(tmp_path / "b.html", findings, slide, anonymous=True)
    assert "patient-4711" not in nameless.read_text("utf-8")


def test_the_command_writes_every_format_from_the_stored_review(reviewed, tmp_path):
    findings, slide = reviewed
    targets = [str(tmp_path / f"a{suffix}") for suffix in FORMATS]
    done = CliRunner().invoke(app, ["export", str(slide.path), *targets], catch_exceptions=False)
    assert len(done.stdout.splitlines()) == len(list(tmp_path.glob("a.*"))) == 9
    score_map, *_, points, _, _ = read_overlays(tmp_path / "a.wheresee").layers
    assert {score_map.names[code - 1] for code in score_map.cells.flat if code} == {
        entry.score for entry in findings.entries
    }
    assert len(points.items) == 6 * len(findings.entries)


@pytest.mark.parametrize("suffix", [".geojson", ".xml"])
def test_regions_that_are_set_aside_are_not_exported(reviewed, tmp_path, suffix):
    findings, slide = reviewed
    aside = Findings(replace(findings.review, whole_slide=True), "a")
    (path,) = export(tmp_path / f"a{suffix}", aside, slide)
    assert [each.include for each in read_regions(path, slide)] == [False]


@pytest.mark.parametrize(("name", "cause"), [("a.pdf", "must end in"), ("a.html", "has no review")])
def test_the_command_says_what_it_lacks(sample, tmp_path, name, cause):
    done = CliRunner().invoke(app, ["export", str(sample.path), str(tmp_path / name)])
    assert done.exit_code == 1
    assert cause in f"{done.exception} {done.stderr}"


def test_the_command_does_not_replace_another_programs_annotations(reviewed, tmp_path):
    (theirs := tmp_path / "a.xml").write_text("<Annotations/>")
    done = CliRunner().invoke(app, ["export", str(reviewed[1].path), str(theirs)])
    assert ("of your own" in done.stderr, theirs.read_text()) == (True, "<Annotations/>")
