"""The slides that can be shown beside the current one, or lend it their regions."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from qtpy.QtWidgets import QWidget

from napari_wheresee.cohort.worklist import SlideState
from napari_wheresee.common.case_names import case_key
from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.plugin import dialogs
from napari_wheresee.plugin.state import DockState
from napari_wheresee.plugin.widgets.menus import Item


def other_slides(
    state: DockState, parent: QWidget, choose: Callable[[Path], object]
) -> Iterator[Item]:
    """Yield menu items for the case's other slides, any others that are open, and a file dialog."""
    own, case = state.session.slide.path if state.session else None, state.cases.case
    sections = case.sections if case else ()
    paths = [each.path for each in sections if each.standing.state is not SlideState.UNREADABLE]
    others = (each for each in (*paths, *state.slides.paths) if each and each != own)
    for path in dict.fromkeys(others):
        yield Item(title_of(state, path), partial(choose, path))

    def ask() -> None:
        if path := dialogs.ask_for_file(parent, "Another section", "", own and own.parent):
            choose(path)

    yield Item("Another file…", ask)


def title_of(state: DockState, path: Path) -> str:
    if (section := state.cases.survey.sections.get(path)) is None or not section.stain:
        return path.name
    block = section.details.block
    return f"{section.title}, block {block}" if block else section.title


def check_same_block(state: DockState, path: Path | None) -> None:
    """Refuse slides of different blocks or cases, which no likeness or clicking may align."""
    own, other = state.cases.section, state.cases.survey.sections.get(path) if path else None
    if own and other:
        cases = {case_key(each.details.accession) for each in (own, other)} - {""}
        if len(cases) > 1 or not own.shares_block_with(other):
            which = "cases" if len(cases) > 1 else "blocks"
            raise WhereSeeError(f"These slides are of different {which}, and so are not aligned.")
