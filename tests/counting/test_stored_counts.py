import csv
import gzip
import json
import pickle
import shutil
from collections import Counter

import pytest
import shapely
from reviews import assert_as_then, stored, write_patchwork
from typer.testing import CliRunner

from napari_wheresee import WhereSeeError, score_cohort
from napari_wheresee.cli import app
from napari_wheresee.models import method
from napari_wheresee.review.findings import Findings
from napari_wheresee.scoring.results.reasons import Code
from napari_wheresee.scoring.slide import threads
from napari_wheresee.scoring.slide.publishing import as_json

GASTRIC = "her2-gastric-resection"


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return write_patchwork(tmp_path_factory.mktemp("slide") / "a.tif", "012")


@pytest.fixture
def slide(original, tmp_path):
    return shutil.copy(original, tmp_path)


@pytest.fixture
def scored(monkeypatch):
    """The tiles that have been scored."""
    seen, score = [], threads.read_tiles
    monkeypatch.setattr(threads, "read_tiles", lambda *a: seen.extend(a[1]) or score(*a))
    return seen


def printed(*arguments):
    done = CliRunner().invoke(app, ["score", *map(str, arguments)], catch_exceptions=False)
    assert done.exit_code == 0
    return json.loads(done.stdout) if "--json" in arguments else done.stdout


def cell_rows(out):
    with gzip.open(out / "a.cells.csv.gz", "rt", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_the_json_the_table_and_the_cells_file_agree(slide, tmp_path):
    result = printed(slide, "--assay", GASTRIC, "--json", "--out", tmp_path / "o")
    cells, rows = result["cells"], cell_rows(tmp_path / "o")
    assert (result["assay"], result["score"], result["category"][:9]) == (
        GASTRIC,
        "2+",
        "Equivocal",
    )
    assert list(cells) == [
        "total",
        "tumour",
        "shares",
        "positive",
        "h_score",
        "intervals",
        "counted",
    ]
    assert sum(tile["cells"]["total"] for tile in result["tiles"]) == cells["total"] == len(rows)
    assert [tile["ultralow"] for tile in result["tiles"]] == [False, None, None]
    assert list(rows[0])[:4] == ["x", "y", "tumour", "class"]
    by_class = Counter(row["class"] for row in rows if row["tumour"] == "1")
    assert {k: by_class[k] / cells["tumour"] for k in cells["shares"]} == cells["shares"]
    assert all(
        int(row["tile"]) == 1 + float(row["x"]) // 1024 for row in rows if float(row["x"]) % 1024
    )
    (row,) = csv.DictReader((tmp_path / "o/cohort.csv").read_text("utf-8-sig").splitlines())
    assert (row["assay"], int(row["tumour_cells"])) == (GASTRIC, cells["tumour"])
    assert float(row["cell_share_2+"]) == cells["shares"]["2+"]
    assert (tmp_path / "o/a.scores.json").stat().st_size < 30_000
    assert f"{cells['tumour']:,} of {cells['total']:,} cells are tumour" in printed(
        slide, "--assay", GASTRIC
    )


def test_the_agent_alone_leaves_no_cells_behind(slide, tmp_path):
    printed(slide, "--out", tmp_path / "o", "--tile", "512,512")
    assert cell_rows(tmp_path / "o")
    result = printed(slide, "--no-cells", "--json", "--out", tmp_path / "o")
    assert (result["score"], result["cells"], result["method"]["finder"]) == ("2+", None, None)
    assert not (tmp_path / "o/a.cells.csv.gz").exists()


def test_a_rerun_reuses_nothing_of_another_assay_or_method(slide, tmp_path, monkeypatch):
    def reused(**options):
        return score_cohort(slide, tmp_path / "o", **options)[0].reused

    assert [reused(), reused(), reused(assay=GASTRIC), reused(assay=GASTRIC)] == [False, True] * 2
    monkeypatch.setattr(method, "VERSION", method.VERSION + 1)
    assert not reused(assay=GASTRIC)


def test_changed_regions_rescore_one_tile_and_the_file_still_has_every_cell(
    slide, tmp_path, scored
):
    drawn = tmp_path / "drawn.geojson"
    drawn.write_text(shapely.to_geojson(shapely.box(1024, 0, 2600, 1024)))
    score_cohort(slide, tmp_path / "fresh", regions=drawn)
    score_cohort(slide, tmp_path / "o")
    scored.clear()
    score_cohort(slide, tmp_path / "o", regions=drawn)
    assert [task.tile.x for task in scored] == [2048]
    assert cell_rows(tmp_path / "o") == cell_rows(tmp_path / "fresh")


@pytest.mark.parametrize("spoil", [lambda data: data[: len(data) // 2], lambda _: b""])
def test_cells_that_cannot_be_read_back_are_counted_again(slide, tmp_path, spoil):
    out = tmp_path / "o"
    score_cohort(slide, out)
    rows, file = cell_rows(out), out / "a.scores.npz"
    file.write_bytes(spoil(file.read_bytes()))
    score_cohort(slide, out, rule="dominant")
    assert cell_rows(out) == rows


def test_a_region_of_the_class_every_cell_is_counted_whole_and_exported_so(slide, tmp_path):
    drawn, shape = tmp_path / "drawn.geojson", shapely.box(0, 0, 1024, 1024).__geo_interface__
    about = {"classification": {"name": "Every cell"}}
    drawn.write_text(json.dumps({"type": "Feature", "geometry": shape, "properties": about}))
    cells = printed(slide, "--regions", drawn, "--json", "--out", tmp_path / "o")["cells"]
    assert cells["tumour"] == cells["total"]
    assert printed(slide, "--regions", tmp_path / "o/a.geojson", "--json")["cells"] == cells


def test_refused_and_empty_tiles_of_format_1_get_their_codes(frozen):
    review = stored(frozen / "refused-v1.scores.json")
    assert [tile.refusal and tile.refusal.code.name.lower() for tile in review.score_map.tiles] == [
        *(None, "blurred", "eosin", "damaged", "no_tissue", "off_target", None, "too_small")
    ]
    then = json.loads((frozen / "refused-v1-result.json").read_text("utf-8"))
    now = json.loads(json.dumps(as_json(Findings(review, "a.tif").machine)))
    assert_as_then(now, then)


@pytest.mark.parametrize(
    ("old", "new"),
    [('"no_tumour"', '"no_such"'), ('"by_class":{"0"', '"by_class":{"9"'), (GASTRIC, "her9")],
)
def test_a_damaged_count_is_refused(frozen, tmp_path, old, new):
    text = (frozen / "review-v2.json").read_text("utf-8")
    (tmp_path / "a.json").write_text(text.replace(old, new), "utf-8")
    with pytest.raises(WhereSeeError, match="Cannot read"):
        stored(tmp_path / "a.json")


def test_a_reason_is_its_sentence_and_keeps_its_code_on_the_way_to_a_worker():
    reason = pickle.loads(pickle.dumps(Code.TOO_COARSE("{2}", 1.2)))
    assert reason.startswith("At {2} µm per pixel")
    assert (reason.code, reason.kind) == (Code.TOO_COARSE, "refused")
