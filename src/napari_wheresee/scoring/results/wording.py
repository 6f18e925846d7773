"""A result's figures in words, the same in the dock, on the command line and in the report."""

from decimal import Decimal

from napari_wheresee.assays import ASSAYS, Assay
from napari_wheresee.scoring.results.cautions import Caution, CodedWarning
from napari_wheresee.scoring.results.count import Count, SampledCount
from napari_wheresee.scoring.results.decided import Focus, Patch, SlideResult, TileResult, Verdict

_WITH_A_DECIMAL, _LEAST_SHOWN = 0.15, 0.001


def as_percent(share: float) -> str:
    """Write a share as a percentage, with a decimal near nothing and the guidelines' cut-offs."""
    return f"{share:.1%}" if 0 < share < _WITH_A_DECIMAL else f"{share:.0%}"


def cells_found(count: Count, assay: Assay | None = None) -> str:
    which = " that were counted" * isinstance(count, SampledCount)
    found = f"{count.tumour:,} of {count.total:,} cells{which} are tumour."
    more = assay.more_figures(count.at_least) if assay and count.tumour else ""
    return f"{found} {more}".strip()


def percent_text(percent: float | None, assay: Assay | None) -> str | None:
    """Return the percentage, if the assay reports its result as one."""
    return assay.percent_text(percent / 100) if assay and percent is not None else None


def headline(marker: str, name: str, percent: float | None, assay: Assay | None) -> str:
    """Return the marker with its percentage (the category is shown beside it), or else `name`."""
    return f"{marker} {percent_text(percent, assay) or name}"


def with_percent(score: str | None, count: Count | None, assay: Assay | None) -> str | None:
    """Return the score, with the percentage that a nuclear marker's must always have."""
    percent = percent_text(count.percent if count else None, assay)
    return f"{score}, {percent}" if score and percent else score


def score_range(verdict: Verdict, assay: Assay | None) -> str | None:
    """Return the best score and then the other plausible ones, as in "2+, or 1+"."""
    name = score_name(verdict.score, verdict.ultralow, assay)
    others = [each for each in verdict.plausible if each != verdict.score]
    if assay and assay.ultralow_name and verdict.warns_of(Caution.MAY_BE_ULTRALOW):
        others.insert(0, assay.ultralow_name)
    if not (name and others):
        return name
    return f"{name}, or {f'{others[0]} to {others[-1]}' if others[2:] else ' or '.join(others)}"


def score_name(score: str | None, ultralow: bool | None, assay: Assay | None) -> str | None:
    """Return the score as it is reported: a 0 with some stained cells is 0+."""
    return (assay and ultralow and assay.ultralow_name) or score


def explain_count(count: Count, assay: Assay) -> str:
    """Return one sentence that explains the score of a count that has tumour cells."""
    reached = count.at_least
    grade, remark = assay.grounds(count.reach)
    of = "Of 1 tumour cell" if count.tumour == 1 else f"Of {count.tumour:,} tumour cells"
    if isinstance(count, SampledCount):
        of = f"By a sample of {count.tumour:,} tumour cells"
    if not reached[grade]:
        return f"{of}, none is stained."
    if (share := assay.percent_text(count.positive)) and (ends := count.positive_interval):
        low, high = (f"{100 * end:.{int(reached[grade] < _WITH_A_DECIMAL)}f}" for end in ends)
        return f"{of}, {share} have a stained nucleus (95% interval {low}–{high}%)."
    stronger = " or stronger" * bool(reached[grade + 1 :].any())
    share = _as_small_percent(reached[grade])
    return f"{of}, {share} have {assay.stainings[grade]}{stronger}{remark and ', '}{remark}."


def of_sample(result: SlideResult) -> list[CodedWarning]:
    """Return what a reader must know of a result that rests on some of the tiles."""
    sample, assay = result.sample, ASSAYS.get(result.assay or "")
    if not (sample and assay and result.cells):
        return []
    low, high, counted = sample.lowest, sample.highest, as_percent(result.cells.counted)
    found = [Caution.SAMPLE(f"{sample.tiles:,}", f"{sample.of_tiles:,}", counted)]
    if not sample.settled:
        one = f"give {low}, but more tiles must be read to settle it"
        found.append(
            Caution.SAMPLE_UNSETTLED(one if low == high else f"allow anything from {low} to {high}")
        )
    elif result.score and low != high:
        found.append(Caution.SCORE_UNSETTLED(low, high))
    elif result.score == assay.scores[0] and assay.ultralow_name:
        found.append(Caution.ULTRALOW_UNSETTLED(assay.ultralow_name))
    return found


def explanation(result: SlideResult, beside_another: bool = False) -> str | None:
    """Return what the count found. Beside another score, it names the count's own."""
    assay, count = ASSAYS.get(result.assay or ""), result.cells
    if not (assay and count and count.tumour and result.score):
        return None
    name = score_name(result.count_score, result.ultralow and assay.is_ultralow(count.reach), assay)
    is_named = beside_another or result.score != result.count_score
    return f"The count gives {name}. " * is_named + explain_count(count, assay)


def cell_shares(count: Count) -> dict[str, tuple[str, str]]:
    """Return each class's share of the tumour cells and the interval of that share, as text."""
    intervals = count.intervals or {}
    return {
        name: (as_percent(share), "{:.0f}–{:.0f}%".format(*(100 * end for end in intervals[name])))
        for name, share in (count.shares or {}).items()
    }


def each_readers_score(result: SlideResult | TileResult) -> str | None:
    # A nuclear marker's score is no class of cells, and mostly has no agent beside it.
    classes = result.cells.by_class if result.cells else ()
    if result.agent_score is None and result.count_score not in classes:
        return None
    return f"Agent: {result.agent_score or 'none'}. Count: {result.count_score or 'no tumour'}."


def by_each_rule(result: SlideResult) -> tuple[str, str]:
    assay = ASSAYS.get(result.assay or "")
    rule = assay.rule_name if assay else "Guideline"
    return f"{rule}: {result.guideline_score}", f"Largest area: {result.dominant_score or 'none'}"


def as_area(mm2: float) -> str:
    return f"{mm2:.2f} mm²" if mm2 >= 0.1 else f"{Decimal(f'{mm2:.2g}'):f} mm²"


def size_of(patch: Patch) -> str:
    """Return the size of a piece or a focus, as in "21 cells, 0.4% of tumour, 0.005 mm²"."""
    area = as_area(patch.area_mm2)
    if not isinstance(patch, Focus):
        return area
    share = patch.share and f"{_as_small_percent(patch.share)} of "
    if patch.cells is None:
        return f"{area}, {share}tissue" if share else f"no counted cell, in {area} of tissue"
    cells = f"{patch.cells.total:,} cell{'s' * (patch.cells.total > 1)}"
    return f"{cells}, {share}tumour, {area}" if share else f"{cells} outside the tumour, {area}"


def _as_small_percent(share: float) -> str:
    return "under 0.1%" if share < _LEAST_SHOWN else as_percent(share)


def hot_spot(result: SlideResult) -> str | None:
    count = result.hot_spot.cells if result.hot_spot else None
    if count is None:
        return None
    return (
        f"Hot spot: {as_percent(count.positive or 0)} of {count.tumour} neighbouring tumour cells. "
        "The global figure is the result."
    )
