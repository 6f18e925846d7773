import numpy as np
import pytest
from made_up import count, tile_result

from napari_wheresee.scoring.results.count import effective_cells, pool_counts
from napari_wheresee.scoring.results.reasons import Code


def test_the_figures_of_a_count():
    figures = pool_counts([count(31, 20, 0, 0, other=50), count(0, 24, 24, 1)], 1).as_json()
    assert figures.pop("shares") == {"0": 0.31, "1+": 0.44, "2+": 0.24, "3+": 0.01}
    assert all(low < high for low, high in figures.pop("intervals").values())
    assert figures == {"total": 150, "tumour": 100, "positive": 0.69, "h_score": 95, "counted": 1}


def test_intervals_hold_the_truth_though_the_cells_of_a_tile_are_alike():
    rng, held, held_if_independent = np.random.default_rng(0), [], []
    for _ in range(300):
        sizes = rng.integers(200, 900, 30)
        stained = rng.binomial(sizes, rng.beta(1, 3, 30))
        slide = pool_counts([count(n - k, 0, k, 0) for n, k in zip(sizes, stained, strict=True)], 1)
        for found, each in ((held, slide), (held_if_independent, count(*slide.by_class.values()))):
            low, high = each.intervals["2+"]
            found.append(low < 0.25 < high)
    assert 0.9 < np.mean(held) < 0.99
    assert np.mean(held_if_independent) < 0.3


def test_even_tiles_give_no_more_certainty_than_their_cells():
    assert effective_cells(np.array([[50, 50], [50, 50], [51, 49]])).tolist() == [300, 300]


@pytest.mark.parametrize(
    ("cells", "agent", "score", "words"),
    [
        (count(50, 0, 150, 0), 2, "2+", None),
        (count(50, 0, 150, 0), 1, "2+", "the agent reads 1+, and the count 2+"),
        (count(0, 0, 0, 100), 3, "3+", None),
        (count(0, 0, 0, 99), 3, "3+", "Only 99 tumour cells"),
        (count(200, 0, 0, 0, strays=3), 0, "0", "in 3 cells not taken for tumour"),
    ],
)
def test_doubts_are_named(cells, agent, score, words):
    answer = tile_result(cells, agent)
    assert (answer.score, answer.reason) == (score, None)
    assert words in " ".join(answer.warnings) if words else not answer.warnings


@pytest.mark.parametrize(
    ("cells", "agent", "reason"),
    [
        (count(200, 0, 0, 0), 2, Code.READERS_DISAGREE("2+", "0")),
        (count(0, 0, 0, 200), 1, Code.READERS_DISAGREE("1+", "3+")),
        (count(0, 0, 0, 0, other=1200), 3, Code.READERS_DISAGREE("3+", "finds no tumour")),
        (count(0, 0, 0, 0, other=1200), 0, Code.NO_TUMOUR("1,200")),
    ],
)
def test_no_score_is_given_without_tumour_or_between_distant_readers(cells, agent, reason):
    found = tile_result(cells, agent)
    assert (found.score, found.reason) == (None, reason)


@pytest.mark.parametrize(("faint", "ultralow"), [(0, False), (2, False), (40, True), (200, None)])
def test_a_few_stained_cells_make_a_zero_ultralow(faint, ultralow):
    assert tile_result(count(1000, faint, 0, 0), 0).ultralow is ultralow
