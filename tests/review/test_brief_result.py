"""The score above the pages is worked out from merged tiles, and must be the slide's."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from made_up import basis_for, count, measured

from napari_wheresee.review.merging import merge_tiles
from napari_wheresee.scoring.decision.groups import Scope
from napari_wheresee.scoring.decision.summary import summarise
from napari_wheresee.scoring.decision.tiles import decide_tile
from napari_wheresee.scoring.results.reasons import Code


@st.composite
def tiles(draw):
    cells = draw(st.sampled_from([(0, 0, 0, 0), (300, 3, 0, 0), (20, 5, 0, 6), (0, 9, 40, 1)]))
    refusal = draw(st.sampled_from([None] * 6 + [Code.BLURRED(), Code.TOO_SMALL()]))
    tile = measured(
        count(*cells, other=9, counted=float(refusal != Code.BLURRED())),
        None if refusal else draw(st.integers(0, 3)),
        island=draw(st.integers(0, 2)),
        tissue=draw(st.integers(1, 64)) / 64,
        refusal=refusal,
    )
    return decide_tile(tile, basis_for())


@settings(max_examples=150)
@given(st.lists(tiles(), min_size=1, max_size=40))
def test_merged_tiles_come_to_the_same_result(some):
    whole, brief = (
        summarise(each, Scope(basis_for(), brief=True)) for each in (some, merge_tiles(some))
    )
    for name in ("score", "agent_score", "count_score", "reason_code", "ultralow", "plausible"):
        assert getattr(brief, name) == getattr(whole, name)
    assert (brief.shares, brief.unscored) == (whole.shares, pytest.approx(whole.unscored))
