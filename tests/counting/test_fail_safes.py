from dataclasses import replace

import numpy as np
import pytest
from drawn_cells import GLASS, as_slide, stroma
from images import reduced, stained
from PIL import Image
from reviews import MPP, TILE, region

from napari_wheresee import WhereSeeError, load_model, open_slide, score_slide, score_tile
from napari_wheresee.cells.finding import CellFinder
from napari_wheresee.review.editor import Editor
from napari_wheresee.scoring.decision.deciding import decide
from napari_wheresee.scoring.results.cautions import Caution
from napari_wheresee.scoring.results.reasons import Code
from napari_wheresee.scoring.slide.filling import fill, start_map


@pytest.fixture(scope="module")
def plain():
    return stroma()


def give_every_cell(logit, monkeypatch):
    maps = CellFinder.maps_and_features

    def with_that_chance(*given):
        found, features = maps(*given)
        return found._replace(tumour=np.full_like(found.tumour, logit)), features

    monkeypatch.setattr(CellFinder, "maps_and_features", with_that_chance)


@pytest.fixture
def blind(monkeypatch):
    """The finder takes no cell for tumour."""
    give_every_cell(-9, monkeypatch)


def field(score, side=2048):
    return reduced(stained(score, side), 2)


def set_in(background, piece, x, y):
    whole = background.copy()
    whole[y : y + len(piece), x : x + piece.shape[1]] = piece
    return as_slide(whole, MPP)


def test_tissue_without_tumour_gets_no_score_and_no_category(plain):
    result = score_slide(as_slide(plain, MPP))
    assert (result.score, result.category, result.ultralow) == (None, None, None)
    assert (result.reason_code, result.reason_kind) == ("no_tumour", "not_applicable")
    assert result.reason.startswith("No tumour found")
    assert result.cells.total > 100
    assert score_slide(as_slide(plain, MPP), cells=False).score == "0"


@pytest.mark.parametrize("corner", [(TILE, TILE), (1777, 1830)])
@pytest.mark.parametrize("score", ["2+", "3+"])
def test_a_tumour_keeps_its_score_in_much_stroma(plain, score, corner):
    slide = set_in(np.tile(plain, (3, 3, 1)), field(score, 1100), *corner)
    assert score_slide(slide).score == score


@pytest.mark.parametrize(("side", "logit", "which"), [(800, -4, "them all"), (1800, 0.5, "")])
def test_unsure_cells_count_in_a_single_field_only_and_with_a_warning(
    monkeypatch, side, logit, which
):
    small = as_slide(field("0", side), MPP)
    assert "unsure_of_tumour" not in score_slide(small).warning_codes
    give_every_cell(logit, monkeypatch)
    for result in (score_slide(small), score_tile(small, 100, 100)):
        assert result.score == "0"
        assert f"which cells are tumour, and has counted {which}" in " ".join(result.warnings)
    large = as_slide(np.tile(field("0", 800), (1, 3, 1)), MPP)
    assert score_slide(large).reason_code == "no_tumour"


@pytest.mark.parametrize(
    ("by_chance", "plausible"),
    [((800, 0, 0, 0), ("0",)), ((300, 200, 0, 0), ("0", "1+"))],
)
def test_a_share_that_hangs_on_unsure_cells_widens_what_is_plausible(by_chance, plausible):
    result = score_slide(as_slide(field("0"), MPP))
    count = replace(result.cells, by_chance=by_chance)
    verdict = decide(result.evidence, count, result.origin.basis)
    assert (verdict.score, verdict.plausible) == ("0", plausible)
    assert verdict.warns_of(Caution.DEPENDS_ON_TUMOUR) == (len(plausible) > 1)


@pytest.mark.parametrize(("stated", "is_named"), [(1, False), (0.5, True)])
def test_nuclei_that_do_not_fit_the_pixel_size_are_named(stated, is_named):
    result = score_slide(as_slide(field("0", 1200), MPP * stated), assay="er")
    assert ("nuclear_size" in result.warning_codes) == is_named


def test_strong_membranes_count_though_the_finder_misses_them(blind):
    assert score_slide(as_slide(field("3+"), MPP)).score == "3+"


def test_a_few_strong_cells_outside_the_tumour_are_a_focus(blind, plain):
    result = score_slide(set_in(plain, field("3+", 110), 500, 500))
    assert result.score not in ("0", "1+")
    assert result.score or [focus.box.holds(520, 520) for focus in result.foci] == [True]


def test_a_persons_region_overrules_the_finder(blind):
    slide, half = as_slide(field("1+"), MPP), region(0, 0, 512, TILE)
    assert score_slide(slide, regions=[half]).reason_code == "no_tumour"
    counted = score_slide(slide, regions=[replace(half, every_cell=True)])
    assert (counted.score, counted.provisional) == ("1+", False)
    assert counted.cells.tumour == counted.cells.total
    assert counted.tiles[0].cell_table["x"].max() < 512
    whole = score_slide(slide, every_cell=True)
    assert (whole.cells.tumour > counted.cells.tumour, whole.provisional) == (True, True)
    with pytest.raises(WhereSeeError, match="needs the count"):
        score_slide(slide, every_cell=True, cells=False)


@pytest.mark.parametrize("gap_at", [700, TILE - 50])
def test_a_negative_piece_50_microns_from_a_positive_one_stays_negative(gap_at):
    gap = round(50 / MPP)
    pixels = np.full((700, 2 * TILE, 3), GLASS, np.uint8)
    pixels[:, gap_at - 600 : gap_at] = field("0", 1400)[:, :600]
    pixels[:, gap_at + gap : gap_at + gap + 600] = field("3+", 1400)[:, :600]
    slide = as_slide(pixels, MPP)
    result = score_slide(slide)
    assert [piece.score for piece in sorted(result.pieces, key=lambda p: p.x)] == ["0", "3+"]
    alone = score_tile(slide, gap_at - 100, 350)
    assert alone.score == "0"
    for tile in (*result.tiles, alone):
        places = [*tile.cell_table["x"], *(glimpse.x for glimpse in tile.glimpses)]
        assert not min(places) < gap_at <= gap_at + gap < max(places)


def reviewed(slide):
    editor, model = Editor(slide), load_model()
    editor.keep_map(fill(start_map(slide, model), slide, model, ()))
    return editor


def test_a_persons_score_counts_for_a_tile_whose_tumour_was_missed(blind):
    editor = reviewed(as_slide(field("0"), MPP))
    (entry,) = editor.findings.entries
    assert entry.machine.lacks_score_for(Code.NO_TUMOUR)
    editor.give_score(entry, "2+")
    assert (editor.findings.machine.score, editor.findings.reviewed.score) == (None, "2+")


@pytest.mark.parametrize("score", ["0", "1+", "2+", "3+"])
def test_a_persons_score_for_the_only_tile_is_the_slides(score):
    editor = reviewed(as_slide(field("2+"), MPP))
    editor.give_score(editor.findings.entries[0], score)
    assert editor.findings.reviewed.score == score


def test_the_real_positive_core(data):
    with open_slide(data / "her2-cores/core-a1f1510c.jpg", 0.25) as slide:
        result = score_slide(slide, assay="her2-gastric-resection")
    assert (result.score, result.category) == ("3+", "Positive")
    assert result.cells.tumour > 3000


def test_a_small_real_focus_is_equivocal(data):
    with open_slide(data / "faults/focus-200um.jpg", 0.5) as slide:
        result = score_slide(slide)
    assert result.score == "2+"
    assert 0 < result.cells.shares["3+"] < 0.1


def test_real_muscle_is_no_tumour(data):
    pixels = np.asarray(Image.open(data / "her2-cores/core-ac717549.jpg"))
    assert score_slide(as_slide(pixels[2400:4200, 2000:3800], 0.25)).reason_code == "no_tumour"


def test_real_brown_cytoplasm_gets_no_positive_score(data):
    with open_slide(data / "other-ihc/duodenum-cytoplasmic-40x.tiff") as slide:
        result = score_slide(slide, regions=[region(8000, 4500, 13500, 8000)])
    assert result.score not in ("2+", "3+")
