"""A result's figures in words, the same in the dock, on the command line and in the report."""

from napari_wheresee.assays import ASSAYS, Assay
from napari_wheresee.assays.nuclear import Nuclear
from napari_wheresee.scoring.count import Count, SampledCount
from napari_wheresee.scoring.results import Sample, SlideResult, TileResult

_WITH_A_DECIMAL, _LEAST_SHOWN = 0.15, 0.001


def as_percent(share: float) -> str:
    """With a decimal where it matters: near nothing, and near the guidelines' cut-offs."""
    return f"{share:.1%}" if 0 < share < _WITH_A_DECIMAL else f"{share:.0%}"


def percent_stained(share: float, assay: Nuclear) -> str:
    """With as many decimals as keep it on its own side of every cut-off."""
    for decimals in range(int(0 < share < _WITH_A_DECIMAL), 5):
        rounded = round(share, decimals + 2)
        if assay.grade_at(rounded) == assay.grade_at(share) and bool(rounded) == bool(share):
            break
    return f"{share:.{decimals}%}"


def cells_found(count: Count, assay: Assay | None = None) -> str:
    which = " that were counted" * isinstance(count, SampledCount)
    found = f"{count.tumour:,} of {count.total:,} cells{which} are tumour."
    if not count.tumour:
        return found
    if not (assay and assay.is_nuclear):
        return f"{found} H-score {count.h_score}."
    if count.mean_intensity:
        found += f" Mean intensity {count.mean_intensity:.1f} of 3."
    if allred := assay.allred(count.at_least):
        found += f" H-score {count.h_score}. Allred {allred[0]} + {allred[1]} = {sum(allred)}."
    return found


def headline(marker: str, name: str, percent: float | None, assay: Assay | None) -> str:
    """A nuclear marker's category is shown beside it."""
    if isinstance(assay, Nuclear) and percent is not None:
        name = percent_stained(percent / 100, assay)
    return f"{marker} {name}"


def with_percent(score: str | None, count: Count | None, assay: Assay | None) -> str | None:
    """A nuclear marker's score is never given without its percentage."""
    if score and count and count.positive is not None and isinstance(assay, Nuclear):
        return f"{score}, {percent_stained(count.positive, assay)}"
    return score


def score_name(score: str | None, ultralow: bool | None, assay: Assay | None) -> str | None:
    """As it is reported: a 0 with some stained cells is 0+."""
    return (assay and ultralow and assay.ultralow_name) or score


def why(count: Count, assay: Assay) -> str:
    """The reason for the score of a count that has tumour cells, in one sentence."""
    reached = count.at_least
    grade, remark = assay.grounds(reached, count.clustered)
    of = "Of 1 tumour cell" if count.tumour == 1 else f"Of {count.tumour:,} tumour cells"
    if isinstance(count, SampledCount):
        of = f"By a sample of {count.tumour:,} tumour cells"
    if not reached[grade]:
        return f"{of}, none is stained."
    if isinstance(assay, Nuclear) and (ends := count.positive_interval):
        low, high = (f"{100 * end:.{int(reached[grade] < _WITH_A_DECIMAL)}f}" for end in ends)
        share = percent_stained(float(reached[grade]), assay)
        return f"{of}, {share} have a stained nucleus (95% interval {low}–{high}%)."
    stronger = " or stronger" * bool(reached[grade + 1 :].any())
    share = "under 0.1%" if reached[grade] < _LEAST_SHOWN else as_percent(reached[grade])
    return f"{of}, {share} have {assay.stainings[grade]}{stronger}{remark and ', '}{remark}."


def of_sample(result: SlideResult) -> list[str]:
    """What a reader must know of a result that rests on some of the tiles."""
    sample, assay = result.sample, ASSAYS.get(result.assay or "")
    if not (sample and assay and result.cells):
        return []
    read = (
        f"This is a sample: {sample.tiles:,} of {sample.of_tiles:,} tiles were read, and "
        f"{as_percent(result.cells.counted)} of the tissue was counted."
    )
    if not sample.settled:
        return [read, _unsettled(sample)]
    if result.score and sample.lowest != sample.highest:
        return [read, f"It settles the category, but not {sample.lowest} against {sample.highest}."]
    is_open = result.score == assay.scores[0] and assay.ultralow_name
    return [
        read,
        *[f"Only reading all the tumour tells 0 from {assay.ultralow_name}."] * bool(is_open),
    ]


def _unsettled(sample: Sample) -> str:
    if sample.lowest == sample.highest:
        return f"The cells so far give {sample.lowest}, but more tiles must be read to settle it."
    return f"The cells so far allow anything from {sample.lowest} to {sample.highest}."


def explanation(result: SlideResult, beside_another: bool = False) -> str | None:
    """Only where the score rests on the count. Beside another score, it names the count's."""
    assay, count = ASSAYS.get(result.assay or ""), result.cells
    is_raised = result.score != result.count_score
    if not (assay and count and result.score) or (is_raised and result.rule == "dominant"):
        return None
    raised = f"The image is coarse, so the agent's {result.score} is taken. " * is_raised
    name = score_name(result.count_score, result.ultralow, assay)
    return raised + f"The count gives {name}. " * (beside_another or is_raised) + why(count, assay)


def cell_shares(count: Count) -> dict[str, tuple[str, str]]:
    """For each class, its share of the tumour cells and the interval of that share."""
    intervals = count.intervals or {}
    return {
        name: (as_percent(share), "{:.0f}–{:.0f}%".format(*(100 * end for end in intervals[name])))
        for name, share in (count.shares or {}).items()
    }


def readers(result: SlideResult | TileResult) -> str | None:
    # A nuclear marker's score is no class of cells, and mostly has no agent beside it.
    classes = result.cells.by_class if result.cells else ()
    if result.agent_score is None and result.count_score not in classes:
        return None
    return f"Agent: {result.agent_score or 'none'}. Count: {result.count_score or 'no tumour'}."


def by_each_rule(result: SlideResult) -> tuple[str, str]:
    assay = ASSAYS.get(result.assay or "")
    rule = assay.rule_name if assay else "Guideline"
    return f"{rule}: {result.guideline_score}", f"Largest area: {result.dominant_score or 'none'}"


def hot_spot(result: SlideResult) -> str | None:
    count = result.hot_spot.cells if result.hot_spot else None
    if count is None:
        return None
    return (
        f"Hot spot: {as_percent(count.positive or 0)} of {count.tumour} neighbouring tumour cells. "
        "The global figure is the result."
    )
