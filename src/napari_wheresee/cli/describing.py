"""A published result in a few lines of text."""

from collections.abc import Iterator

from napari_wheresee.assays import ASSAYS, Assay
from napari_wheresee.scoring.results import wording
from napari_wheresee.scoring.results.decided import CaseResult, Patch, SlideResult, Verdict

_MOST_PRINTED = 5


def describe_result(result: SlideResult) -> str:
    assay = ASSAYS.get(result.assay or "")
    if result.cores:
        return "\n  ".join([*_array_lines(result, assay), *result.warnings, "Research use only."])
    if result.score:
        told = f"{wording.score_range(result, assay)} (probability {result.confidence:.0%})"
    elif result.category:
        told = _label(result, assay)
    else:
        told = f"cannot be determined. {result.reason}"
    reason = wording.explanation(result)
    lines = [
        f"{result.path}: {told}",
        result.to_settle,
        result.caption,
        None if reason == result.caption else reason,
    ]
    if result.category:
        lines.append(f"{result.category}, by {result.assay}. {result.comment or ''}".strip())
    if result.profile:
        lines.append(f"Cut-offs of the profile {result.profile}.")
    if (count := result.cells) and count.counted:
        readers = wording.each_readers_score(result) or ""
        lines.append(f"{readers} {wording.cells_found(count, assay)}".strip())
        by_class = [f"{name} {a} ({b})" for name, (a, b) in wording.cell_shares(count).items()]
        lines += [f"Tumour cells: {', '.join(by_class)}."] * bool(by_class)
    if spot := result.hot_spot:
        lines.append(
            "{} It lies at {:.0f},{:.0f}.".format(wording.hot_spot(result), *spot.box.centre)
        )
    if result.shares and result.dominant_score:
        shares = ", ".join(f"{name} {share:.1%}" for name, share in result.shares.items())
        lines.append(f"Scored area: {shares}.")
    if result.guideline_score:
        lines.append("{}. {}.".format(*wording.by_each_rule(result)))
    pieces = result.pieces if result.pieces[1:] else ()
    for title, patches in (("Focus", result.foci), ("Piece", pieces)):
        for patch in patches[:_MOST_PRINTED]:
            x, y = map(round, patch.box.centre)
            lines.append(f"{title} at {x},{y}: {_label(patch, assay)}, {wording.size_of(patch)}.")
        if patches[_MOST_PRINTED:]:
            lines.append(f"And {len(patches) - _MOST_PRINTED} more, which --json lists.")
    lines += [*result.warnings, (result.score or result.category) and "Research use only."]
    return "\n  ".join(filter(None, lines))


def _array_lines(result: SlideResult, assay: Assay | None) -> Iterator[str]:
    yield f"{result.path}: a microarray of {len(result.cores)} places, by {result.assay}."
    for core in result.cores:
        cells = f", {core.cells.tumour:,} tumour cells" if core.cells and not core.reason else ""
        case = f" ({core.case})" if core.case else ""
        line = f"{core.name}{case}: {core.reason or f'{_label(core, assay)}{cells}.'}"
        yield " ".join((line, *core.warnings))
    for each in result.cases:
        highest = f"; highest core {each.highest_core}, {each.highest}" * bool(each.highest)
        yield f"Case {each.case}: {_label(each, assay)}{highest}{'; discordant' * each.discordant}."


def _label(of: SlideResult | CaseResult | Patch, assay: Assay | None) -> str:
    name = wording.score_range(of, assay) if isinstance(of, Verdict) else of.score
    return wording.with_percent(name or of.category, of.cells, assay) or "no score"
