import threading
from dataclasses import replace

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from images import AREAS, damage_tile, pattern
from made_up import basis_for, row, slide_result
from PIL import Image
from reviews import TILE, region, write_patchwork
from threadpoolctl import threadpool_info

from napari_wheresee import WhereSeeError, load_model, open_slide, score_slide
from napari_wheresee.geometry.boxes import Box
from napari_wheresee.geometry.regions import as_one_path, enclosed_by, rectangle, regions_from
from napari_wheresee.models.method import AGENT_ALONE
from napari_wheresee.scoring.decision.groups import Scope
from napari_wheresee.scoring.decision.tiles import decide_tile
from napari_wheresee.scoring.results.reasons import Code
from napari_wheresee.scoring.slide import grid, threads
from napari_wheresee.scoring.slide.filling import fill, start_map
from napari_wheresee.scoring.tile.guided import Guide
from napari_wheresee.scoring.tile.reading import read_tiles
from napari_wheresee.slides.resampling import resample


@pytest.fixture(scope="module")
def with_control(tmp_path_factory):
    """A specimen that is mostly 0, and a 3+ control core across the glass."""
    rows = ("000..", "011..", ".....", "....3")
    return write_patchwork(tmp_path_factory.mktemp("slide") / "a.tif", *rows)


def counting(scored):
    def run(slide, tasks, model):
        scored.extend(task.tile for task in tasks)
        return threads.on_threads(slide, tasks, model)

    return run


def test_a_control_core_is_seen_for_what_it_is_and_can_be_left_out(with_control):
    with open_slide(with_control) as slide:
        result = score_slide(slide, rule="dominant", no_control=True)
        without = score_slide(slide, regions=[region(4000, 3000, 5200, 4200, include=False)])
    assert (result.score, result.dominant_score, result.guideline_score) == ("0", "0", "3+")
    (focus,) = result.foci
    assert (focus.score, focus.box) == ("3+", (4 * TILE, 3 * TILE, TILE, TILE))
    control = next(piece for piece in result.pieces if piece.score == "3+")
    assert control.box.clipped(focus.box) == control.box
    assert sum(piece.area_mm2 for piece in result.pieces) == pytest.approx(result.area_mm2)
    assert (without.score, without.foci, without.shares["3+"]) == ("1+", (), 0)
    assert "provisional" in without.warning_codes


def test_glass_is_skipped_and_no_tissue_with_it(with_control, monkeypatch):
    with open_slide(with_control) as slide:
        searched, quick = start_map(slide, load_model()).grid, score_slide(slide)
        monkeypatch.setattr(grid, "FEW_TILES", 99)
        assert [tile.box for tile in score_slide(slide).tiles] == [t.box for t in quick.tiles]
    assert len(searched) == len(quick.tiles) == 7


def test_a_damaged_tile_is_reported_and_not_taken_for_glass(tmp_path):
    path = write_patchwork(tmp_path / "a.tif", "3....", *["....."] * 3)
    for index in (line * 20 + column for line in range(4) for column in range(4)):
        damage_tile(path, index)
    with open_slide(path) as slide:
        result = score_slide(slide)
    assert result.score is None
    assert "is damaged" in result.reason


def test_a_cut_tile_is_judged_and_weighted_by_its_part(sample):
    # The 3+ area lies in the hole, and the frame runs through all four tiles.
    frame = shapely.box(1200, 1200, 4090, 4090) - shapely.box(2040, 2040, 4100, 4100)
    holed = frame - shapely.Point(1600, 1600).buffer(150)
    result, whole = (
        score_slide(sample, regions=each, cells=False) for each in (regions_from(holed), ())
    )
    assert [tile.score for tile in result.tiles] == ["0", "1+", "2+"]
    assert (result.provisional, result.warning_codes[-1]) == (False, "of_area")
    for tile, uncut in zip(result.tiles, whole.tiles, strict=False):
        inside = (holed & rectangle(tile.box)).area / 2048**2
        assert tile.tissue < uncut.tissue
        assert 0.5 * inside < tile.tissue <= inside
        assert len(tile.glimpses) == 6
        assert all(holed.buffer(2).covers(rectangle(each.boxes[0])) for each in tile.glimpses)


def test_stain_just_outside_a_region_does_not_reach_the_agent(tmp_path):
    with open_slide(write_patchwork(tmp_path / "a.tif", "03")) as slide:
        wide = score_slide(slide, regions=[region(0, 0, TILE, TILE)])
    assert [tile.score for tile in wide.tiles] == ["0"]


def test_changing_regions_rescores_only_what_changed(sample):
    model, scored = load_model(), []
    whole = fill(start_map(sample, model), sample, model, [])
    corner = [region(3000, 3000, 5000, 5000, include=False)]
    cut = fill(whole, sample, model, corner, run=counting(scored))
    assert scored == [(2048, 2048, 2048, 2048)]
    more = [*corner, region(0, 0, 500, 500, include=False)]
    both = fill(cut, sample, model, more, run=counting(scored))
    fill(both, sample, model, [], run=counting(scored))
    assert scored[1:] == [(0, 0, 2048, 2048)]
    assert start_map(sample, replace(model, hash="other"), both).tiles == ()


@pytest.mark.parametrize(
    ("regions", "reason", "warned"),
    [
        ([region(9000, 0, 9900, 900)], Code.NOTHING_LEFT(), "1 region lies outside"),
        ([region(-9, -9, 5000, 5000, False)], Code.NOTHING_LEFT(), "partly outside"),
        ([region(3000, 3000, 3090, 3090)], Code.TOO_SMALL(), None),
    ],
)
def test_regions_that_leave_nothing_to_score_say_so(sample, regions, reason, warned):
    result = score_slide(sample, regions=regions)
    assert (result.score, result.reason) == (None, reason)
    assert warned in result.warnings[0] if warned else not result.warnings


def test_an_unfinished_map_gives_shares_but_no_score(sample):
    whole = fill(start_map(sample, load_model()), sample, load_model(), [])
    begun = replace(whole, tiles=whole.tiles[:3])
    result = begun.result(Scope(whole.basis), (), begun.coverage(()))
    assert (result.score, result.guideline_score) == (None, None)
    assert result.reason == "Only 3 of 4 tiles have been scored."
    assert result.shares["2+"] > 0


def by_agent(**counts):
    grades = {"zero": 0, "one": 1, "two": 2, "three": 3}
    tiles = row(*((tiles, None, grades[name]) for name, tiles in counts.items()))
    return slide_result(tiles, basis_for(cells=False))


def test_the_figures_of_a_slide():
    result = by_agent(zero=50, one=38, two=9, three=3)
    assert (result.score, result.dominant_score) == ("2+", "0")
    assert result.complete_membrane == pytest.approx(0.12)
    assert result.heterogeneity == pytest.approx(1 - (0.25 + 0.38**2 + 0.09**2 + 0.03**2))
    assert result.area_mm2 == pytest.approx(100 * 0.47104**2)
    assert [(focus.score, focus.box) for focus in result.foci] == [
        ("3+", (97 * 1024, 0, 3 * 1024, 1024))
    ]


@pytest.mark.parametrize(
    ("counts", "near"),
    [
        ({"zero": 88, "three": 12}, "12.0% of the scored area reaches 3+"),
        ({"one": 92, "two": 8}, "8.0% of the scored area reaches 2+"),
        ({"zero": 70, "three": 30}, None),
        ({"zero": 90, "two": 9, "three": 1}, None),
    ],
)
def test_a_share_is_warned_of_only_if_a_small_change_would_alter_the_score(counts, near):
    warnings = by_agent(**counts).warnings
    assert [each for each in warnings if "cut-off" in each] == (
        [f"Near the 10% cut-off: {near}."] if near else []
    )


def test_results_do_not_depend_on_the_number_of_threads(with_control, monkeypatch):
    results, before = [], (threadpool_info(), threading.active_count())
    for count in "13":
        monkeypatch.setenv("WHERESEE_THREADS", count)
        with open_slide(with_control) as slide:
            results.append(score_slide(slide))
    assert results[0] == results[1]
    assert (threadpool_info(), threading.active_count()) == before


@settings(max_examples=40)
@given(st.floats(0, 40), st.floats(9, 250), st.integers(1, 130), st.integers(1, 130))
def test_resampling_gives_pillows_pixels(start, length, width, height):
    pixels, box = pattern(300, 300), (start, start / 2, start + length, start / 2 + length)
    theirs = Image.fromarray(pixels).resize((width, height), Image.Resampling.BILINEAR, box)
    assert np.abs(resample(pixels, box, (width, height)) - np.asarray(theirs, int)).max() <= 1


@settings(max_examples=40)
@given(st.lists(st.tuples(st.integers(0, 99), st.integers(0, 99), st.integers(2, 12)), max_size=6))
def test_a_path_through_the_holes_encloses_the_same_area(holes):
    horseshoe = shapely.box(0, 0, 99, 99) - shapely.box(30, -1, 60, 70)
    shape = horseshoe - shapely.union_all([shapely.Point(x, y).buffer(r, 3) for x, y, r in holes])
    for each in regions_from(shape):
        assert (enclosed_by(as_one_path(each.shape)) ^ each.shape).area < 1e-6


def test_guiding_follows_the_glimpses_that_it_is_given(tmp_path):
    with open_slide(write_patchwork(tmp_path / "a.tif", "03")) as slide:
        model = load_model().choosing(AGENT_ALONE)
        (tile,) = read_tiles(slide, [grid.Task(Box.around(800, 512, TILE, TILE))], model)
        result = decide_tile(tile, basis_for(cells=False))
        assert result.score == "3+"
        assert tile.glimpses[-1].chances == tuple(result.probabilities.values())
        maps = Guide(slide, tile, None, model).maps()
        for chances, glimpse in zip(maps, tile.glimpses, strict=False):
            row, column = np.unravel_index(chances.argmax(), chances.shape)
            assert glimpse.boxes[0].holds(tile.x + 32 * column + 16, tile.y + 32 * row + 16)
        assert maps.shape == (7, 32, 32)

        for x in (400, 500, 600):
            tile = Guide(slide, tile, None, model).look_at(x, 512)
        assert (tile.glimpses[-1].x, tile.glimpses[-1].y) == (600, 512)
        with pytest.raises(WhereSeeError, match="strike one out"):
            Guide(slide, tile, None, model).look_at(400, 400)
        for _ in range(6):
            tile = Guide(slide, tile, None, model).strike_out(0)
        assert (tile.agent.grade, len(tile.glimpses)) == (0, 3)
        with pytest.raises(WhereSeeError, match="outside this tile"):
            Guide(slide, tile, None, model).look_at(*AREAS["3+"])
