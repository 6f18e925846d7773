"""The score above the pages is worked out from merged tiles, and must be the slide's."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from napari_wheresee import load_model
from napari_wheresee.assays.her2 import CLASSES
from napari_wheresee.scoring.count import Count
from napari_wheresee.scoring.merging import merged
from napari_wheresee.scoring.reasons import Code
from napari_wheresee.scoring.results import TileResult
from napari_wheresee.scoring.summary import summarise

REASONS = (Code.BLURRED(), Code.NO_TUMOUR(9), Code.READERS_DISAGREE("0", "3+"), Code.TOO_SMALL())


@st.composite
def tiles(draw):
    score, by_class = (
        draw(st.sampled_from([*CLASSES, None])),
        draw(st.sampled_from([(0, 0, 0, 0), (300, 3, 0, 0), (20, 5, 0, 6), (0, 9, 40, 1)])),
    )
    clustered = tuple(sum(by_class[grade:]) > 5 for grade in range(4))
    counted = bool(score) or draw(st.booleans())
    count = Count(500, dict(zip(CLASSES, by_class, strict=True)), (1,) * 4, clustered, 0, counted)
    return TileResult(
        *(0, 0, 9, 9, score, None if score else draw(st.sampled_from(REASONS))),
        tissue=draw(st.integers(1, 64)) / 64,
        cells=count,
        agent_score=draw(st.sampled_from(CLASSES[1:3])) if score else "3+",
    )


@settings(max_examples=150)
@given(st.lists(tiles(), min_size=1, max_size=40))
def test_merged_tiles_come_to_the_same_result(some):
    whole, brief = (
        summarise("", each, load_model().config, brief=True) for each in (some, merged(some))
    )
    for name in ("score", "agent_score", "count_score", "reason_code", "ultralow"):
        assert getattr(brief, name) == getattr(whole, name)
    assert (brief.shares, brief.unscored) == (whole.shares, pytest.approx(whole.unscored))
