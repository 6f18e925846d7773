"""The one decision, on made-up tiles: its doubt, its open questions and its properties."""

import pickle
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from made_up import CLASSES, basis_for, count, measured, reading, row, slide_result, tile_result

from napari_wheresee.assays import ASSAYS
from napari_wheresee.cells.table import no_cells
from napari_wheresee.scoring.decision.cases import case_result
from napari_wheresee.scoring.results.measured import Flaw
from napari_wheresee.scoring.results.wording import score_range

BREAST = ASSAYS["her2-breast"]
ZERO, ONE = (count(500, 0, 0, 0), 0), (count(100, 400, 0, 0), 1)
TWO, THREE = (count(0, 100, 400, 0), 2), (count(0, 0, 100, 400), 3)


@pytest.mark.parametrize(
    ("cells", "agent", "shown", "category"),
    [
        (*ZERO, "0", "Negative"),
        (*THREE, "3+", "Positive"),
        (*TWO, "2+", "Equivocal: needs in-situ hybridisation (ISH)"),
        (TWO[0], 1, "2+, or 1+", "Negative or equivocal"),
        (ONE[0], 2, "2+, or 1+", "Negative or equivocal"),
        (THREE[0], 2, "2+, or 3+", "Equivocal or positive"),
        (TWO[0], 3, "2+, or 3+", "Equivocal or positive"),
        (ONE[0], 0, "1+, or 0", "Negative"),
        (count(0, 0, 440, 60), 3, "3+, or 2+", "Equivocal or positive"),
        (count(0, 460, 40, 0), 1, "1+, or 2+", "Negative or equivocal"),
        (count(475, 25, 0, 0), 1, "0+, or 1+", "Negative"),
        (count(498, 2, 0, 0), 0, "0, or 0+", "Negative"),
    ],
)
def test_a_category_is_firm_only_if_every_plausible_score_has_it(cells, agent, shown, category):
    result = tile_result(cells, agent)
    assert (score_range(result, BREAST), result.category) == (shown, category)
    assert bool(result.to_settle) == ("or" in shown)
    chances = result.score_probabilities
    assert sum(chances.values()) == pytest.approx(1)
    assert result.confidence == chances[result.score] == max(chances.values())


@pytest.mark.parametrize(
    ("kind", "flaw", "code", "advice"),
    [
        (THREE, {"counterstain": 0.5}, "dark", "control from the same run"),
        (THREE, {"mpp": 0.9}, "coarse", "0.5 µm per pixel"),
        ((count(100, 390, 10, 0), 1), {"flaws": (Flaw.CLIPPED,)}, "clipped", "less light"),
    ],
)
def test_imaging_unlike_any_that_the_readers_know_widens_the_range(kind, flaw, code, advice):
    sound, flawed = tile_result(*kind), tile_result(*kind, **flaw)
    assert (sound.plausible, sound.warnings) == ((sound.score,), ())
    assert (flawed.score, "2+" in flawed.plausible) == (sound.score, True)
    assert flawed.warning_codes == [code]
    assert advice in flawed.to_settle


def test_few_cells_widen_the_range_but_many_tiles_do_not_narrow_it():
    assert tile_result(count(0, 0, 0, 4, clustered=3), 3).plausible == ("2+", "3+")
    near = count(0, 430, 70, 0), 2
    one, many = (slide_result(row((tiles, *near))) for tiles in (1, 300))
    assert one.plausible == many.plausible == ("1+", "2+")
    assert many.confidence == pytest.approx(one.confidence, abs=0.01)
    assert "near_cut_off" in many.warning_codes


def test_readers_far_apart_give_no_score_but_a_range():
    result = tile_result(ZERO[0], 3)
    assert (result.score, result.category, result.plausible) == (None, None, CLASSES)


def test_one_tile_does_not_withhold_the_score_of_a_thousand():
    result = slide_result(row((999, *ZERO), (1, TWO[0], 3)))
    assert (result.score, result.plausible) == ("0", ("0", "1+", "2+"))
    assert result.foci


def test_a_core_that_the_agent_raised_does_not_outweigh_one_that_is_half_2_plus():
    basis = basis_for(mpp=0.92)

    def case_with(cells, agent):
        cores = {"A1": row((1, cells, agent)), "A2": row((3, *ONE))}
        return case_result("a", {k: slide_result(v, basis) for k, v in cores.items()}, basis)

    raised, half = case_with(ONE[0], reading(2, 0.5)), case_with(count(0, 250, 250, 0), 2)
    assert (raised.highest, raised.score, half.score) == ("2+", "1+", "2+")
    assert raised.score_probabilities["2+"] < half.score_probabilities["2+"]


@pytest.mark.parametrize(("intense", "score"), [(90, "2+"), (20, "2+"), (4, "0")])
def test_scattered_intense_cells_are_equivocal_once_errors_do_not_explain_them(intense, score):
    result = tile_result(count(1000 - intense, 0, 0, intense, clustered=0), 0)
    assert (result.score, result.count_score) == (score, score)


@pytest.mark.parametrize(("darkness", "grade"), [(0.9, 2), (0.25, 1)])
def test_intense_lateral_staining_is_equivocal(darkness, grade):
    cell = no_cells(1)
    cell["darkness"], cell["completeness"], cell["width"] = darkness, 0.3, 3
    assert BREAST.cell_grades(cell) == [grade]


def test_nests_keep_the_lower_score_plausible_until_a_region_is_drawn():
    def with_map(squares):
        return [measured(count(200, 0, 20, 280), 3, tumour_map=squares.ljust(256, "0"))]

    nests, graded = (
        with_map("4" * 56 + "3" * 4 + "1" * 40),
        with_map("4" * 56 + "3" * 34 + "2" * 10),
    )
    result = slide_result(nests)
    assert (result.score, result.plausible) == ("3+", CLASSES)
    assert "invasive tumour" in result.to_settle
    assert slide_result(nests, has_region=True).category == "Positive"
    assert slide_result(graded).category == "Positive"


@pytest.mark.parametrize(
    ("patient", "other", "whole", "without"),
    [
        ((4, *ZERO), (2, *THREE), "3+", "0"),
        ((4, *TWO), (2, *THREE), "3+", "2+"),
        ((1, *THREE), (12, *ZERO), "2+", "3+"),
    ],
)
def test_a_piece_that_changes_the_category_raises_a_question(patient, other, whole, without):
    tiles = row((*patient, 1), (*other, 2))
    result = slide_result(tiles)
    assert (result.score, result.category, result.reason_code) == (None, None, "control_question")
    assert f"the result is {whole}." in result.reason
    assert f"it is {without}." in result.reason
    assert {whole, without} <= {*result.plausible}
    assert slide_result(tiles, no_control=True).score == whole
    assert slide_result(tiles, has_region=True).score == whole


@pytest.mark.parametrize(("first", "second"), [(THREE, THREE), (ZERO, ONE), (TWO, TWO)])
def test_pieces_that_agree_raise_no_question(first, second):
    result = slide_result(row((3, *first, 1), (2, *second, 2)))
    assert (result.score, result.possible_controls) == (CLASSES[second[1]], ())


def test_a_stained_piece_beside_more_tissue_without_tumour_raises_the_question():
    stroma = count(0, 0, 0, 0, other=300), 0
    assert slide_result(row((5, *stroma, 1), (1, *THREE, 2))).reason_code == "control_question"
    assert slide_result(row((1, *stroma, 1), (5, *THREE, 2))).category == "Positive"


def test_a_crumb_does_not_make_a_large_tumour_a_possible_control():
    assert slide_result(row((60, *THREE, 1), (1, *ZERO, 2))).category == "Positive"


def test_a_warning_keeps_its_code_between_processes():
    (warning,) = tile_result(TWO[0], 1).warnings
    assert pickle.loads(pickle.dumps(warning)).code is warning.code


cells = st.tuples(*[st.sampled_from([0, 0, 6, 40, 300])] * 4).filter(any)
tiles = st.lists(st.tuples(cells, st.integers(0, 3)), min_size=1, max_size=8)
assays = st.sampled_from([name for name in ASSAYS if name.startswith("her2")])


def decided(listed, assay, mpp=0.46):
    made = [measured(count(*own), agent, place) for place, (own, agent) in enumerate(listed)]
    return slide_result(made, basis_for(assay, mpp), brief=True)


@settings(max_examples=80)
@given(tiles, assays, st.randoms(use_true_random=False))
def test_the_order_and_the_split_of_tiles_change_nothing(listed, assay, random):
    whole = decided([([2 * each for each in own], agent) for own, agent in listed], assay)
    split = decided(random.sample(listed * 2, 2 * len(listed)), assay)
    assert (split.score, split.plausible) == (whole.score, whole.plausible)
    assert split.score_probabilities == pytest.approx(whole.score_probabilities)


@settings(max_examples=400)
@given(tiles, assays, st.sampled_from([0.25, 0.6, 1]), st.data())
def test_more_stain_never_lowers_a_score(listed, assay, mpp, data):
    at, grade = data.draw(st.integers(0, len(listed) - 1)), data.draw(st.integers(0, 2))
    own, agent = [*listed[at][0]], min(3, listed[at][1] + data.draw(st.integers(0, 1)))
    moved = min(own[grade], data.draw(st.sampled_from([6, 40, 300])))
    own[grade], own[grade + 1] = own[grade] - moved, own[grade + 1] + moved
    stronger = [*listed[:at], (own, agent), *listed[at + 1 :]]
    before, after = (decided(each, assay, mpp).score for each in (listed, stronger))
    assert None in (before, after) or CLASSES.index(after) >= CLASSES.index(before)


@pytest.mark.parametrize("mpp", [0.25, 0.6, 1])
@pytest.mark.parametrize("agent", range(4))
def test_staining_one_more_cell_never_lowers_a_tiles_score(agent, mpp):
    for grade in range(3):
        counts = (count(*[0] * grade, 200 - more, more, *[0] * (2 - grade)) for more in range(60))
        scores = [score for each in counts if (score := tile_result(each, agent, mpp=mpp).score)]
        assert scores == sorted(scores)


def test_a_stored_result_with_a_possible_control_keeps_its_score_but_not_its_certainty():
    made = row((4, *ZERO, 1), (2, *THREE, 2))
    result = slide_result([replace(t, recorded_score=CLASSES[t.agent.grade]) for t in made])
    assert (result.score, result.plausible) == ("3+", CLASSES)
    assert "control_question" in result.warning_codes


def test_stored_tiles_give_the_slide_their_recorded_score_though_the_rule_has_changed():
    scattered = row((2, count(480, 2, 4, 14), 0))
    assert slide_result(scattered).score == "2+"
    assert slide_result([replace(t, recorded_score="0") for t in scattered]).score == "0"
