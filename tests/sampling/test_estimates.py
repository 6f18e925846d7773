"""Slides of made-up tiles, so that thousands can be sampled without reading a pixel."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from made_up import reading
from reviews import profile

from napari_wheresee import load_model
from napari_wheresee.geometry.boxes import Box
from napari_wheresee.models.method import Choice
from napari_wheresee.scoring.decision.cases import case_result
from napari_wheresee.scoring.decision.corrections import Corrections
from napari_wheresee.scoring.decision.groups import Scope
from napari_wheresee.scoring.decision.tiles import decide_tile
from napari_wheresee.scoring.results.basis import Basis
from napari_wheresee.scoring.results.count import Count
from napari_wheresee.scoring.results.measured import MeasuredTile, TilePiece
from napari_wheresee.scoring.results.reasons import Code
from napari_wheresee.scoring.sampling.overview import TileOverview
from napari_wheresee.scoring.score import Request, score_map
from napari_wheresee.scoring.slide.score_map import ScoreMap

BOUNDS, PALE, BROWN = Box(0, 0, 10**6, 10**6), 0.03, 0.5
# The tumour cells of each class, and the DAB at low power.
NONE, STROMA = ((600, 0, 0, 0), PALE), ((0, 0, 0, 0), PALE)
FAINT, WEAK = ((300, 300, 0, 0), PALE), ((0, 0, 600, 0), 0.1)
STRONG, FOCUS = ((0, 0, 0, 600), BROWN), ((590, 0, 0, 10), 0.16)


class MadeUp:
    """Another seed lays the tiles elsewhere, which gives them other turns."""

    def __init__(self, kinds, seed=0, assay=None, guess=1.0, mpp=0.46):
        self.model = model = load_model().choosing(Choice(assay))
        rng, tiles, overviews = np.random.default_rng(seed), [], []
        listed = (kind for kind, count in kinds.items() for _ in range(count))
        for place, (cells, dab, *agent) in enumerate(listed):
            box = Box(
                1024 * (place % 40), 1024 * (place // 40 + 30 * (seed % 30)) + seed, 1024, 1024
            )
            varied = [round(each * rng.uniform(0.3, 1.3)) for each in cells]
            tiles.append(self._tile(box, varied, *agent))
            overviews.append(TileOverview(guess * sum(cells) * rng.uniform(0.5, 1.5), 1, dab))
        basis = Basis(model.config, model.hash, (mpp, mpp), None, model.method)
        self.tiles = {tile.box: decide_tile(tile, basis) for tile in tiles}
        pieces = (TilePiece(),) * len(tiles)
        self.start = ScoreMap(basis, BOUNDS, (*self.tiles,), (), None, pieces, None, (*overviews,))
        self.corrections = Corrections()

    def _tile(self, box, cells, agent=None):
        assay = self.model.assay
        clustered = tuple(sum(cells[grade:]) >= 3 for grade in range(4))
        count = Count(
            sum(cells) + 200, dict(zip(assay.classes, cells, strict=True)), (50.0,) * 4, clustered
        )
        agent = agent or (reading(assay.grade(count.reach)) if assay.is_graded else None)
        return MeasuredTile(*box, tissue=1, cells=count, agent=agent)

    @property
    def in_order(self):
        order = self.start.sampler(self.model.assay).order([t.id for t in self.start.tasks])
        return [self.tiles[self.start.grid[place]] for place in order]

    def after(self, tiles):
        filled, scope = self.start.with_tiles(tiles), Scope(self.start.basis, brief=True)
        return filled.result(scope, (), filled.coverage(()), filled.sampler(self.model.assay))

    def quick(self):
        def run(_slide, tasks, _model):
            yield from ([self.tiles[task.tile]] for task in tasks)

        slide, request = (
            SimpleNamespace(name="a", path=None),
            Request((), None, self.corrections, quick=True),
        )
        return score_map(self.start, slide, self.model, request, run=run)[1]


def test_brown_and_tumour_come_first_and_every_tile_has_a_turn():
    slide = MadeUp({STROMA: 100, NONE: 100, FOCUS: 3})
    order = slide.in_order
    assert len({tile.box for tile in order}) == 203
    assert [tile.score for tile in order[:6:2]] == ["2+"] * 3
    assert 80 < sum(bool(tile.score) for tile in order[:100]) < 100


def test_weights_undo_the_favour_that_is_shown_to_brown_tiles():
    weighted, plain, truth = [], [], []
    for seed in range(60):
        slide = MadeUp({NONE: 150, STROMA: 100, STRONG: 40}, seed)
        first = slide.in_order[:30]
        weighted.append(slide.after(first).cells.shares["3+"])
        plain.append(np.mean([tile.score == "3+" for tile in first]))
        truth.append(slide.after(slide.in_order).cells.shares["3+"])
    assert np.mean(weighted) == pytest.approx(np.mean(truth), abs=0.01)
    assert np.mean(plain) > 2 * np.mean(truth)


@pytest.mark.parametrize("guess", [1, 0], ids=["foreseen", "missed at low power"])
def test_the_interval_holds_at_every_look_and_narrows(guess):
    always = []
    for seed in range(20):
        slide = MadeUp({NONE: 110, WEAK: 15, STROMA: 60}, seed, guess=guess)
        order = slide.in_order
        truth = slide.after(order).cells.shares["2+"]
        ends = [slide.after(order[:count]).cells.intervals["2+"] for count in range(12, 185, 18)]
        always.append(all(low <= truth <= high for low, high in ends))
        assert np.ptp(ends[-1]) < np.ptp(ends[1])
    assert np.mean(always) >= 0.95


@pytest.mark.parametrize(
    ("kinds", "score", "most"),
    [
        ({NONE: 400, STROMA: 200}, "0", 70),
        ({FAINT: 400, STROMA: 200}, "1+", 70),
        ({STRONG: 300, NONE: 300}, "3+", 36),
        ({NONE: 597, FOCUS: 3}, "2+", 30),
    ],
)
def test_a_plain_slide_is_settled_early(kinds, score, most):
    result = MadeUp(kinds).quick()
    assert (result.score, result.sample.settled, result.sample.of_tiles) == (score, True, 600)
    assert result.sample.tiles <= most
    assert result.cells.counted == pytest.approx(result.sample.tiles / 600, abs=1e-3)
    assert result.cells.tumour == sum(tile.cells.tumour for tile in result.tiles)
    assert result.area_mm2 == pytest.approx(600 * 0.47104**2, rel=0.35)
    assert result.warnings[0].startswith("This is a sample: ")
    assert len(result.foci) == (score == "2+")


def test_it_reads_on_near_a_cut_off():
    slide = MadeUp({NONE: 268, WEAK: 32})
    result = slide.quick()
    assert len(result.tiles) > 240
    assert result.score == slide.after(slide.in_order).score


def test_every_tile_that_could_hold_a_focus_is_read_even_once_the_category_is_plain():
    result = MadeUp({WEAK: 300, FOCUS: 60}).quick()
    assert sum(tile.cells.clustered[3] for tile in result.tiles) == 60
    assert result.sample.tiles < 120


def test_a_laboratory_with_paler_cut_offs_has_paler_tiles_searched():
    slide = MadeUp({NONE: 300, WEAK: 150})
    slide.corrections = Corrections(profile("pale", weak=0.1, moderate=0.2, intense=0.3))
    assert sum(tile.score == "2+" for tile in slide.quick().tiles) == 150


def test_0_against_ultralow_needs_all_the_tumour():
    slide = MadeUp({NONE: 300, FAINT: 20})
    assert slide.after(slide.in_order).ultralow is True
    result = slide.quick()
    assert (result.score, result.ultralow, result.comment) == ("0", None, None)


def test_a_score_that_is_open_within_its_category_says_so():
    result = MadeUp({NONE: 480, FAINT: 120}).quick()
    assert (result.category, result.comment) == ("Negative", None)
    assert "It settles the category, but not 0 against 1+." in result.warnings


@pytest.mark.parametrize(
    ("kinds", "assay"),
    [({STROMA: 120}, None), ({NONE: 120}, "her2-gastric-biopsy"), ({NONE: 120}, "er")],
    ids=["no tumour", "one cluster would decide", "under 1%"],
)
def test_absence_is_not_concluded_from_a_small_sample(kinds, assay):
    assert len(MadeUp(kinds, assay=assay).quick().tiles) > 110


def test_a_nuclear_marker_gets_its_percentage_with_an_interval_and_no_hot_spot():
    result = MadeUp({FAINT: 300, STROMA: 100}, assay="ki67").quick()
    low, high = result.cells.positive_interval
    assert (result.category, result.hot_spot, result.sample.tiles < 80) == ("High", None, True)
    assert 0.3 <= low < 0.5 < high


def test_tumour_that_could_not_be_judged_is_not_left_to_the_rest():
    slide = MadeUp({NONE: 300})
    for box, tile in [*slide.tiles.items()][:200]:
        lost = replace(tile.cells, counted=0.0)
        slide.tiles[box] = replace(tile, refusal=Code.BLURRED(), agent=None, cells=lost)
    result = slide.quick()
    assert (result.reason_code, result.sample.tiles < 150) == ("mostly_unscored", True)


def test_an_unsettled_sample_has_an_estimate_but_no_score():
    slide = MadeUp({NONE: 300})
    result = slide.after(slide.in_order[:12])
    assert (result.score, result.category, result.reason_code) == (None, None, "unfinished")
    assert (result.sample.lowest, result.sample.highest) == ("0", "2+")
    assert result.cells.shares["0"] == 1


def test_tiles_that_were_read_for_a_region_are_no_sample_of_the_slide():
    slide = MadeUp({WEAK: 60, NONE: 940})
    region = [*slide.tiles.values()][:60]
    assert slide.after(region).score is None
    later = slide.after({t.box: t for t in (*region, *slide.in_order[:200])}.values())
    assert later.cells.shares["2+"] == pytest.approx(0.06, abs=0.035)


def test_a_case_pools_what_its_samples_stand_for():
    large, small = MadeUp({NONE: 900}).quick(), MadeUp({WEAK: 14})
    parts = {"large": large, "small": small.after(small.in_order)}
    case = case_result("1", parts, small.start.basis)
    low, high = case.cells.intervals["2+"]
    assert low < case.cells.shares["2+"] == pytest.approx(14 / 914, abs=0.005)
    assert high > 14 / 914


@pytest.mark.parametrize("share", [0.13, 0.6])
def test_a_sample_heeds_the_agent_as_the_whole_slide_does(share):
    higher = round(400 * share)
    for seed in range(6):
        slide = MadeUp({FAINT: 400 - higher, (*FAINT, reading(2)): higher}, seed, mpp=0.92)
        whole, sample = slide.after(slide.in_order), slide.quick()
        assert sample.score == whole.score == ("2+" if share > 0.5 else "1+")
        assert "2+" in whole.plausible


def test_a_settled_sample_agrees_with_the_whole_as_often_as_it_promises():
    rng, agreed = np.random.default_rng(0), []
    for seed in range(30):
        weak, higher = rng.integers(0, 60, 2)
        kinds = {FAINT: 200 - weak - higher, WEAK: weak, (*FAINT, reading(2)): higher}
        slide = MadeUp(kinds, seed)
        if (result := slide.quick()).sample:
            agreed.append(result.score == slide.after(slide.in_order).score)
    assert len(agreed) >= 20
    assert np.mean(agreed) >= 0.95
