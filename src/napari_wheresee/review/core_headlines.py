"""What is said of a core. In a blind read it gives away nothing that is still hidden."""

from typing import NamedTuple

from napari_wheresee.drawing.palette import score_colour
from napari_wheresee.microarray.cores import Core
from napari_wheresee.review.conclusion import Conclusion
from napari_wheresee.review.editor import Editor
from napari_wheresee.scoring.results import wording
from napari_wheresee.scoring.results.decided import CaseResult
from napari_wheresee.scoring.results.reasons import Code


class Square(NamedTuple):
    core: Core
    # The text under its picture, and the colour behind that.
    label: str = ""
    colour: str | None = None
    is_signed: bool = False
    is_discordant: bool = False
    tip: str = ""


def square_of(core: Core, editor: Editor) -> Square:
    findings, title = editor.findings, title_of(core, editor)
    result, signed, assay = findings.result_of(core), findings.signed_core(core), findings.assay
    if core.is_missing or (editor.is_hidden and not signed):
        return Square(core, tip=title)
    shown = Conclusion(result.score, result.ultralow, assay)
    percent = result.cells.percent if result.cells else None
    if signed:
        shown, percent = Conclusion.signed_as(signed, assay), signed.stained_percent
    if shown.score:
        label = wording.percent_text(percent, assay) or shown.name[:3]
    else:
        label = "…" if result.lacks_score_for(Code.UNFINISHED) else "–"
    colour = score_colour(shown.score, findings.basis.scores if findings.basis else None)
    case = _case_of(core, editor)
    tip = f"{title}. {result_in_words(core, editor)}"
    return Square(core, label, colour, bool(signed), bool(case and case.discordant), tip)


def title_of(core: Core, editor: Editor) -> str:
    case = editor.findings.result_of(core).case
    return f"{core.name}, case {case}" if case else core.name


def result_in_words(core: Core, editor: Editor) -> str:
    result, assay = editor.findings.result_of(core), editor.findings.assay
    if editor.is_hidden and not core.is_missing:
        return "The machine's answer is hidden until you have read the whole tray."
    if result.score is None:
        return result.reason or ""
    parts = [f"Machine: {wording.score_range(result, assay)}.", wording.explanation(result)]
    if result.cells and result.cells.tumour and assay:
        parts.append(assay.more_figures(result.cells.at_least))
    return " ".join(filter(None, parts))


def case_in_words(core: Core, editor: Editor) -> str | None:
    case, assay = _case_of(core, editor), editor.findings.assay
    if not (case and case.highest and case.cores[1:]):
        return None
    name = wording.score_range(case, assay)
    pooled = wording.with_percent(name, case.cells, assay) or "no score"
    told = f"As counted, {', '.join(case.cores)} pooled: {pooled}. "
    told += f"Highest: {case.highest_core}, {case.highest}."
    return told + " The cores are discordant." * case.discordant


def _case_of(core: Core, editor: Editor) -> CaseResult | None:
    if editor.is_hidden:
        return None
    return next((each for each in editor.findings.reviewed.cases if core.name in each.cores), None)
