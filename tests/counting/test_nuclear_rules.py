import numpy as np
import pytest
from made_up import tile_result

from napari_wheresee import WhereSeeError
from napari_wheresee.assays import ASSAYS, assay_named
from napari_wheresee.assays.cut_offs import Profile
from napari_wheresee.cells.nuclear_stain import counterstain_hue
from napari_wheresee.cells.table import no_cells
from napari_wheresee.scoring.results.count import Count

ER, PR, KI67 = (ASSAYS[name] for name in ("er", "pr", "ki67"))


def count(weak=0, moderate=0, strong=0, of=3000, **more):
    by_class = dict(
        zip(ER.classes, (of - weak - moderate - strong, weak, moderate, strong), strict=True)
    )
    return Count(of + more.get("strays", 0), by_class, (of,) * 4, (False,) * 4, **more)


def decided(cells, assay):
    return tile_result(cells, None, assay.name)


@pytest.mark.parametrize(
    ("assay", "stained", "category"),
    [
        (ER, 0, "Negative"),
        (ER, 29, "Negative"),
        (ER, 30, "ER low positive"),
        (ER, 300, "ER low positive"),
        (ER, 301, "Positive"),
        (PR, 29, "Negative"),
        (PR, 30, "Positive"),
        (PR, 300, "Positive"),
        (KI67, 150, "Low"),
        (KI67, 151, "Intermediate"),
        (KI67, 899, "Intermediate"),
        (KI67, 900, "High"),
    ],
)
def test_each_category_on_both_sides_of_its_cut_off(assay, stained, category):
    for counted in (count(weak=stained), count(strong=stained)):
        assert assay.category(decided(counted, assay).score) == category


@pytest.mark.parametrize(
    ("stained", "proportion"),
    [(3, 1), (29, 1), (30, 2), (300, 2), (301, 3), (1000, 3), (1001, 4), (2000, 4), (2001, 5)],
)
def test_allreds_proportion(stained, proportion):
    assert ER.allred(count(moderate=stained).at_least) == (proportion, 2)


@pytest.mark.parametrize(
    ("cells", "intensity"), [((51, 49, 0), 1), ((50, 50, 0), 2), ((0, 51, 49), 2), ((0, 50, 50), 3)]
)
def test_allreds_intensity_is_the_rounded_mean(cells, intensity):
    assert PR.allred(count(*cells).at_least) == (2, intensity)


def test_the_figures_of_a_count():
    figures = count(300, 600, 900).as_json(ER)
    assert (figures["h_score"], figures["allred"]) == (140, 4 + 2)
    assert (figures["positive"], figures["mean_intensity"]) == pytest.approx((0.6, 7 / 3))
    assert figures["positive_interval"] == pytest.approx((0.5824, 0.6174), abs=1e-4)
    assert count().as_json(ER)["allred"] == 0
    assert count(300).as_json(KI67)["allred"] is None


@pytest.mark.parametrize(
    ("nucleus", "around", "grade"),
    [
        *((0.099, 0, 0), (0.1, 0, 1), (0.399, 0, 1), (0.4, 0, 2), (0.599, 0, 2), (0.6, 0, 3)),
        *((2.4, 0.3, 3), (0.5, 0.41, 0), (0.5, 0.39, 2)),
    ],
)
def test_the_class_of_a_nucleus(nucleus, around, grade):
    cell = no_cells(1)
    cell["nucleus"], cell["cytoplasm"] = nucleus, around
    assert KI67.cell_grades(cell) == [grade]


def test_a_profile_moves_the_cut_offs_of_its_own_marker_only():
    cell, profile = no_cells(1), Profile("", "ER", {"weak": 0.3})
    cell["nucleus"] = 0.2
    assert [each.with_profile(profile).cell_grades(cell)[0] for each in (ER, PR)] == [0, 1]


@pytest.mark.parametrize(("assay", "enough"), [(KI67, 500), (ER, 100)])
def test_too_few_cells_get_a_warning(assay, enough):
    assert decided(count(of=enough), assay).warnings == ()
    assert f"at least {enough}" in decided(count(of=enough - 1), assay).warnings[0]


def test_a_share_near_a_cut_off_leaves_both_categories_plausible():
    near = decided(count(weak=27), ER)
    assert (near.plausible, near.category) == (ER.scores[:2], "Negative or ER low positive")
    assert near.warnings == ("Near the 1% cut-off: 0.9% of the nuclei are stained.",)
    assert [decided(count(weak=each), ER).category for each in (0, 1500)] == [
        "Negative",
        "Positive",
    ]


def test_a_stray_nucleus_gives_no_allred_score():
    assert count(strong=1, of=10_000).allred(ER) == 0
    assert "Under 1% is negative" in ER.more_figures(count(strong=15).at_least)


def test_stained_nuclei_that_would_raise_the_result_are_pointed_out():
    assert "200 stained nuclei were not taken" in decided(count(strays=200), ER).warnings[0]
    assert decided(count(of=300, strays=200), ER).plausible == ER.scores
    assert decided(count(strong=2000, strays=200), ER).warnings == ()
    assert "200 stained nuclei" in decided(count(of=0, strays=200), ER).warnings[0]


@pytest.mark.parametrize(
    ("stained", "elsewhere", "refused"),
    [(0, 59, False), (0, 60, True), (500, 249, False), (500, 250, True)],
)
def test_brown_outside_the_nuclei(stained, elsewhere, refused):
    answer = decided(count(strong=stained, elsewhere=elsewhere), ER)
    assert (answer.score is None) == refused == ("check the assay" in (answer.reason or ""))


@pytest.mark.parametrize(
    ("assay", "share", "shown"),
    [
        *((ER, 0.00996, "0.996%"), (ER, 0.1004, "10.04%"), (KI67, 0.298, "29.8%")),
        *((ER, 0.0002, "0.02%"), (ER, 0, "0%"), (ER, 0.874, "87%")),
    ],
)
def test_rounding_never_crosses_a_cut_off(assay, share, shown):
    assert assay.percent_text(share) == shown


@pytest.mark.parametrize("own", [0.35, 0.75])
def test_the_counterstain_is_known_though_most_nuclei_are_faintly_brown(own):
    hues = np.repeat([own, own + 0.4], [60, 940]) + np.random.default_rng(0).normal(0, 0.03, 1000)
    assert counterstain_hue(np.full(1000, 0.3), 0.3 * hues) == pytest.approx(own, abs=0.03)


def test_assays_are_known_as_people_write_them():
    written = ("Ki-67", "KI 67", "MIB1", "PgR", "er", "HER-2", "HER2, gastric biopsy")
    names = ["ki67"] * 3 + ["pr", "er", "her2-breast", "her2-gastric-biopsy"]
    assert [assay_named(each).name for each in written] == names
    with pytest.raises(WhereSeeError, match="no assay 'p53'"):
        assay_named("p53")
