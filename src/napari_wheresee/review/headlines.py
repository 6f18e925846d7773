"""The headline of a tile or a slide, with the one sentence that says why."""

from typing import NamedTuple

from napari_wheresee.review.conclusion import Conclusion
from napari_wheresee.review.entry import Entry
from napari_wheresee.review.findings import Findings
from napari_wheresee.review.record import Controls, Review, SignOff
from napari_wheresee.scoring.results import wording
from napari_wheresee.scoring.results.reasons import Code


class Headline(NamedTuple):
    title: str
    # Its category, and whose it is.
    beside: str = ""
    why: str = ""
    # Details that are shown on request.
    more: str = ""


def of_tile(entry: Entry, step: int | None = None) -> Headline:
    """Return a tile's headline. `step` is how many glimpses have been stepped through."""
    tile, basis, assay = entry.shown, entry.basis, entry.basis.assay
    count = tile.cells if tile.is_counted else None
    name = entry.score if entry.is_rescored else wording.score_range(tile, assay)
    if entry.is_excluded:
        title = "Excluded"
    elif name:
        title = wording.headline(basis.marker, name, count.percent if count else None, assay)
    else:
        title = "No tumour found" if tile.lacks_score_for(Code.NO_TUMOUR) else "No score"
    states = dict.fromkeys(
        (entry.state, "guided" * bool(entry.guided), "a control" * entry.in_control)
    )
    if entry.decision and entry.decision.place.id != entry.id:
        states["carried over"] = None
    which = ", ".join(
        filter(None, (f"Tile {entry.number}" if entry.number else "Not kept", *states))
    )
    category = (tile.category or "").partition(":")[0]
    below = f"machine alone: {entry.machine.score or 'none'}" if entry.is_changed else category
    why = tile.reason or (
        wording.explain_count(count, assay) if count and count.tumour and assay else ""
    )
    if step is not None:
        why = _describe_step(entry, step)
    more = (
        wording.each_readers_score(tile),
        count and wording.cells_found(count, assay),
        tile.to_settle,
    )
    return Headline(title, _join_lines(which, below), why, _join_sentences(*more))


def _describe_step(entry: Entry, step: int) -> str:
    glimpses = entry.shown.glimpses
    if not step:
        return "Before its first glimpse, the agent wants to look where the slide is green."
    seen = f"After glimpse {step} of {len(glimpses)}"
    if not (entry.shown.score and (chances := glimpses[step - 1].chances)):
        return f"{seen}."
    best = entry.basis.model.classes[chances.index(max(chances))]
    return f"{seen}, the agent gives {best} a chance of {max(chances):.0%}."


def of_slide(findings: Findings) -> Headline:
    """Return the slide's headline. Once it is signed, the person's result leads."""
    result, review = findings.reviewed, findings.review
    basis, assay = findings.basis, findings.assay
    if basis is None or review.array:
        return Headline("Microarray" * bool(review.array), why=result.reason or "")
    counted = Conclusion.given(result.score, result.ultralow, review.controls, assay)
    shown = findings.conclusion if review.signed else counted
    is_open, count, machine = shown.score and not review.signed, result.cells, findings.machine
    if shown.score:
        percent = findings.stained_percent if review.signed else count.percent if count else None
        name = wording.score_range(result, assay) if is_open else None
        title = wording.headline(basis.marker, name or shown.name, percent, assay)
    elif review.signed or review.controls is Controls.INADEQUATE:
        title = shown.name.capitalize()
    elif result.sample and not result.sample.settled:
        title = "Not settled"
    elif result.possible_controls:
        title = "Is there a control?"
    else:
        title = "No tumour found" if result.lacks_score_for(Code.NO_TUMOUR) else "No score"
    own = wording.with_percent(wording.score_range(machine, assay), machine.cells, assay)
    beside = _join_lines(
        with_ish(result.category if is_open else shown.category, review),
        result.sample
        and count
        and f"a sample of {wording.as_percent(count.counted)} of the tissue",
        (findings.is_reviewed or review.signed) and f"machine alone: {own or 'none'}",
    )
    differs = wording.score_name(result.score, result.ultralow, assay) != shown.name
    # The headline has asked the question already.
    reason = result.reason and (
        result.reason.details[0] if result.possible_controls else result.reason
    )
    why = wording.explanation(result, differs) or reason or result.caption or ""
    more = (
        wording.each_readers_score(result),
        count and wording.cells_found(count, assay),
        result.profile and f"Profile: {result.profile}.",
        is_open and result.to_settle,
        shown.comment,
    )
    return Headline(title, beside, why, _join_sentences(*more))


def with_ish(category: str | None, review: Review) -> str | None:
    """Return the category, which no longer asks for ISH once that is signed."""
    return (
        f"{category.partition(':')[0]}: see the case's ISH" if category and review.ish else category
    )


def in_brief(findings: Findings) -> str:
    """Return where the slide stands in a word or two. It is quick even on a large slide."""
    review = findings.review
    if review.signed:
        return f"{findings.conclusion.name}, signed"
    if review.array or not review.score_map:
        return ""
    if findings.is_unfinished:
        return "unfinished"
    if review.controls is Controls.INADEQUATE:
        return findings.conclusion.name
    brief, assay = findings.brief, findings.assay
    percent = brief.score and brief.cells and wording.percent_text(brief.cells.percent, assay)
    return percent or wording.score_range(brief, assay) or "no score"


def _join_lines(*parts: object) -> str:
    return "\n".join(str(each) for each in parts if each)


def _join_sentences(*parts: object) -> str:
    return " ".join(str(each) for each in parts if each)


def of_sign_off(signed: SignOff, findings: Findings) -> str:
    name = Conclusion.signed_as(signed, findings.conclusion.assay).name
    who = f"by {signed.by}, {signed.at:%Y-%m-%d %H:%M}"
    if signed.reopened_at:
        return f"It is being amended. It was signed as {name} {who}."
    return f"Signed off {who}. Controls {signed.controls}. {signed.comment}".strip()
