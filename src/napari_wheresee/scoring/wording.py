"""A result's figures in words, the same in the dock, on the command line and in the report."""

from napari_wheresee.assays import ASSAYS, Assay
from napari_wheresee.scoring.count import Count
from napari_wheresee.scoring.results import SlideResult, TileResult

_WITH_A_DECIMAL, _LEAST_SHOWN = 0.15, 0.001


def as_percent(share: float) -> str:
    """With a decimal where it matters: near nothing, and near the guidelines' cut-offs."""
    return f"{share:.1%}" if 0 < share < _WITH_A_DECIMAL else f"{share:.0%}"


def cells_found(count: Count) -> str:
    found = f"{count.tumour:,} of {count.total:,} cells are tumour."
    return f"{found} H-score {count.h_score}." if count.tumour else found


def score_name(score: str | None, ultralow: bool | None, assay: Assay | None) -> str | None:
    """As it is reported: a 0 with some stained cells is 0+."""
    return (assay and ultralow and assay.ultralow_name) or score


def why(count: Count, assay: Assay) -> str:
    """The reason for the score of a count that has tumour cells, in one sentence."""
    reached = count.at_least
    grade, remark = assay.grounds(reached, count.clustered)
    of = "Of 1 tumour cell" if count.tumour == 1 else f"Of {count.tumour:,} tumour cells"
    if not reached[grade]:
        return f"{of}, none is stained."
    stronger = " or stronger" * bool(reached[grade + 1 :].any())
    share = "under 0.1%" if reached[grade] < _LEAST_SHOWN else as_percent(reached[grade])
    return f"{of}, {share} have {assay.stainings[grade]}{stronger}{remark and ', '}{remark}."


def explanation(result: SlideResult) -> str | None:
    """Only where the count gave the score."""
    assay, count = ASSAYS.get(result.assay or ""), result.cells
    by_count = result.score and result.score == result.count_score
    return why(count, assay) if assay and count and by_count else None


def cell_shares(count: Count) -> dict[str, tuple[str, str]]:
    """For each class, its share of the tumour cells and the interval of that share."""
    intervals = count.intervals or {}
    return {
        name: (as_percent(share), "{:.0f}–{:.0f}%".format(*(100 * end for end in intervals[name])))
        for name, share in (count.shares or {}).items()
    }


def readers(result: SlideResult | TileResult) -> str | None:
    if not (result.agent_score or result.count_score):
        return None
    return f"Agent: {result.agent_score or 'none'}. Count: {result.count_score or 'no tumour'}."


def by_each_rule(result: SlideResult) -> tuple[str, str]:
    assay = ASSAYS.get(result.assay or "")
    rule = assay.rule_name if assay else "Guideline"
    return f"{rule}: {result.guideline_score}", f"Largest area: {result.dominant_score or 'none'}"
