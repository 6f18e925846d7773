"""The slides and cores on which the readers disagree, and recording what they settle on."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from qtpy.QtWidgets import QWidget

from napari_wheresee.cohort.results import Results
from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.plugin.state import DockState
from napari_wheresee.plugin.widgets.layouts import column
from napari_wheresee.plugin.widgets.sign_form import SignForm
from napari_wheresee.plugin.widgets.tables import Column, Table
from napari_wheresee.plugin.widgets.text import SMALL_STYLE, Text
from napari_wheresee.review.editor import Editor
from napari_wheresee.study.consensus import record_consensus
from napari_wheresee.study.specimens import Specimen

_COLUMNS = (
    Column("Slide and core", lambda each: each.name),
    Column("Readers", lambda s: " / ".join(map(s.in_words, s.standing.values())), width=130),
    Column("Consensus", lambda e: e.in_words(e.consensus) if e.consensus else "", width=80),
)


class ConsensusPanel(QWidget):
    def __init__(self, state: DockState, results: Callable[[], Results]) -> None:
        super().__init__()
        self._state, self._results = state, results
        self._listed: list[Specimen] | None = None
        self._picked: Specimen | None = None
        self.count = Text(style=SMALL_STYLE)
        self.table = Table(_COLUMNS, Specimen.answers_in_words, 0)
        self.about = Text(style=SMALL_STYLE)
        self.form = SignForm("Record consensus", "It becomes the final result, under both names.")
        self.form.show_only(controls=False, name=False)
        self.setLayout(column(self.count, (self.table, 1), self.about, self.form))
        self.table.picked.connect(self._pick)
        self.form.entered.connect(lambda _: self._record())
        state.reader_changed.connect(self._forget)
        state.folder_chosen.connect(lambda _: self._forget())

    def list_among(self, specimens: Sequence[Specimen]) -> None:
        self._listed = [each for each in specimens if each.readers_differ]
        self._picked = None
        self.refresh()

    def refresh(self) -> None:
        if self._state.is_hidden:
            self._forget()
        listed, picked = self._listed or [], self._picked
        self.setVisible(self._listed is not None)
        waiting = sum(not each.consensus for each in listed)
        counts = f"Disagreements: {len(listed)}. Without a consensus: {waiting}."
        self.count.display(
            counts if listed else "The readers disagree on nothing that two have signed."
        )
        self.table.fill(listed, lambda each: each is picked)
        self.about.display(picked.answers_in_words() if picked else None)
        self.form.setVisible(picked is not None)
        if picked and picked.basis:
            self.form.start(picked.name, picked.basis, None)

    def _forget(self) -> None:
        self._listed = self._picked = None

    def _pick(self, specimen: Specimen) -> None:
        self._picked = specimen
        self._state.slide_wanted.emit(specimen.path)
        session = self._state.session
        if specimen.core and session and session.slide.path == specimen.path:
            self._state.core_wanted.emit(specimen.core)
        self.refresh()

    def _record(self) -> None:
        state, picked = self._state, self._picked
        if not (picked and self._listed):
            return
        state.leaving.emit()
        with state.acting():
            if not (session := state.session) or session.slide.path != picked.path:
                raise WhereSeeError(f"{picked.slide} is not on show; click its row again.")
            own = session.editor
            shared = Editor(session.slide) if own.reader.name else own
            try:
                signed = record_consensus(shared, picked, self.form.verdict(), self._results())
            finally:
                if shared is not own:
                    shared.close()
            self._picked = settled = replace(picked, signed=signed)
            self._listed = [settled if each is picked else each for each in self._listed]
