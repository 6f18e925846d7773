import csv
import gzip
import json
from collections import Counter
from xml.etree import ElementTree

import pytest
import shapely
from reviews import over_tile, profile, tile
from shapely.geometry import shape

from napari_wheresee import WhereSeeError
from napari_wheresee.exporting.export import FORMATS, export
from napari_wheresee.exporting.layers.cell_layers import CELL_LAYER, OUTLINE_LAYER
from napari_wheresee.exporting.layers.overlay_file import read_overlays
from napari_wheresee.review.record import Case, Controls
from napari_wheresee.scoring.decision.corrections import Corrections


@pytest.fixture
def signed(editor):
    """Without the tumour of its 3+ tile, and without its first tile."""
    editor.correct("Use", Corrections(profile("=A <b>", faint=0.05)))
    editor.brush(over_tile(1, 1, False))
    editor.exclude(tile(editor, 1))
    editor.set_final("0", ultralow=True)
    editor.set_case(Case("S26-4711", "B2", "4B5 <i>", "24 h"))
    editor.sign_off("Name")
    return editor.findings


def rows_of(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def json_of(path):
    return json.loads(
        gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    )


def test_the_three_exports_of_cells_hold_the_reviewed_count(signed, slide, tmp_path):
    count = signed.reviewed.cells
    expected = +Counter(count.by_class | {"other": count.total - count.tumour})
    rows = rows_of(export(tmp_path / "a.csv.gz", signed, slide)[0])
    assert Counter(row["class"] if row["tumour"] == "1" else "other" for row in rows) == expected
    assert {row["tile"] for row in rows} == {"2", "3", "4"}

    features = json_of(*export(tmp_path / "a.geojson.gz", signed, slide))["features"]
    cells = [each for each in features if each["properties"]["objectType"] == "detection"]
    names = {"Tumor: Negative": "0", "Other": "other"}
    kinds = (each["properties"]["classification"]["name"] for each in cells)
    assert Counter(names.get(kind, kind.removeprefix("Tumor: ")) for kind in kinds) == expected
    assert len({each["id"] for each in features}) == len(features)
    for row, cell in zip(rows[::50], cells[::50], strict=True):
        ring, centre = cell["geometry"]["coordinates"][0], shape(cell["geometry"]).centroid
        assert ring[0] == ring[-1]
        assert (centre.x, centre.y) == pytest.approx((float(row["x"]), float(row["y"])), abs=0.2)
        assert cell["properties"]["measurements"]["Darkness"] == float(row["darkness"])

    layers = {
        x.name: x for x in read_overlays(*export(tmp_path / "a.wheresee", signed, slide)).layers
    }
    classes, tumour = (layers[CELL_LAYER].features[name] for name in ("class", "tumour"))
    assert Counter(c if t else "other" for c, t in zip(classes, tumour, strict=True)) == expected
    assert layers[OUTLINE_LAYER].items


def test_the_outline_holds_the_tumour_cells_and_leaves_out_what_was_brushed(
    signed, slide, tmp_path
):
    cells, vertices = map(rows_of, export(tmp_path / "a.csv.gz", signed, slide))
    features = json_of(*export(tmp_path / "a.geojson.gz", signed, slide))["features"]
    outlines = [shape(f["geometry"]) for f in features if "metadata" in f["properties"]]
    assert len(vertices) == len(shapely.get_coordinates(outlines))
    tumour = shapely.union_all(outlines)
    places = [(float(row["x"]), float(row["y"])) for row in cells if row["tumour"] == "1"]
    assert shapely.intersects_xy(tumour, places).mean() > 0.95
    assert not tumour.intersects(shapely.box(1100, 1100, 2048, 2048))


def test_every_export_carries_the_assay_and_the_signed_result(signed, slide, tmp_path):
    expected = {"assay": "her2-breast", "final_result": "0+", "signed_by": "Name"}
    for suffix in FORMATS.keys() - {".html"}:
        for path in export(tmp_path / f"a{suffix}", signed, slide):
            if ".csv" in path.suffixes:
                said = rows_of(path)[0]
                assert said["profile"] == "'=A <b>"
            elif suffix == ".xml":
                said = ElementTree.parse(path).getroot().attrib
            else:
                said = read_overlays(path).result if suffix == ".wheresee" else json_of(path)
            assert expected.items() <= said.items(), path.name


def test_the_report_leads_with_the_signed_result_and_keeps_the_case_as_text(
    signed, slide, tmp_path
):
    page = export(tmp_path / "a.html", signed, slide)[0].read_text("utf-8")
    assert '<p class="final">HER2 0+</p>' in page
    for words in ("S26-4711", "4B5 &lt;i&gt;", "the profile =A &lt;b&gt;", "A cell of class"):
        assert words in page
    assert "rovisional" not in page
    nameless = export(tmp_path / "b.html", signed, slide, anonymous=True)[0].read_text("utf-8")
    assert ("S26-4711" in nameless, "HER2 0+" in nameless) == (False, True)


def test_the_report_of_inadequate_controls_is_not_positive(editor, slide, tmp_path):
    editor.set_controls(Controls.INADEQUATE)
    editor.sign_off("Name")
    page = export(tmp_path / "a.html", editor.findings, slide)[0].read_text("utf-8")
    assert ("HER2 indeterminate" in page, "ositive" in page) == (True, False)


@pytest.mark.parametrize("name", ["a.csv.gz", "a.tumour.csv"])
def test_cells_replace_no_file_of_another_program(signed, slide, tmp_path, name):
    theirs = gzip.compress(b"x,y\n1,2\n") if name.endswith(".gz") else b"x,y\n1,2\n"
    (tmp_path / name).write_bytes(theirs)
    with pytest.raises(WhereSeeError, match="would be lost"):
        export(tmp_path / "a.csv.gz", signed, slide)
    assert (tmp_path / name).read_bytes() == theirs
