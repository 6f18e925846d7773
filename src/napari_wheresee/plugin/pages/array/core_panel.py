"""The current core: what the machine and its case say, and signing it off."""

from qtpy.QtCore import Signal
from qtpy.QtWidgets import QWidget

from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.microarray.cores import Core
from napari_wheresee.plugin import keys
from napari_wheresee.plugin.session import SlideSession
from napari_wheresee.plugin.state import DockState
from napari_wheresee.plugin.widgets.layouts import button, column, on_click, row
from napari_wheresee.plugin.widgets.sign_form import SignForm
from napari_wheresee.plugin.widgets.text import SMALL_STYLE, WARNING_STYLE, Text
from napari_wheresee.review import core_headlines
from napari_wheresee.review.conclusion import Conclusion
from napari_wheresee.scoring.results.wording import hot_spot


class CorePanel(QWidget):
    signed = Signal(object)

    def __init__(self, state: DockState) -> None:
        super().__init__()
        self._state = state
        self.title, self.result = Text(style="font-weight: bold;"), Text(style=SMALL_STYLE)
        self.warnings = Text(style=WARNING_STYLE + SMALL_STYLE)
        self.form = SignForm(
            "Sign core", f"A digit chooses the result. Enter or {keys.ACCEPT} signs."
        )
        self.amend = button("Amend", "Unlock this core. What was signed stays on record.")
        self.hot_spot = button("Hot spot")
        heading = row((self.title, 1), self.hot_spot, self.amend)
        self.setLayout(column(heading, self.result, self.warnings, self.form))
        on_click(self.amend, self._amend)
        on_click(self.hot_spot, state.glide_to_hot_spot)
        self.form.entered.connect(lambda _: self.sign_core())
        self.form.controls_chosen.connect(lambda c: state.edit(lambda e: e.set_controls(c)))

    def show_core(self, core: Core, session: SlideSession) -> None:
        editor = session.editor
        findings, is_hidden = editor.findings, editor.is_hidden
        result, signed, basis = findings.result_of(core), findings.signed_core(core), findings.basis
        assert basis is not None
        title = core_headlines.title_of(core, editor)
        if signed:
            title += f": signed as {Conclusion.signed_as(signed, basis.assay).name} by {signed.by}"
        self.title.display(title)
        told = (
            core_headlines.result_in_words(core, editor),
            core_headlines.case_in_words(core, editor),
        )
        self.result.display("\n".join(filter(None, told)))
        self.warnings.display(None if is_hidden else " ".join(result.warnings))
        self.hot_spot.setVisible(session.hot_spot is not None)
        self.hot_spot.setToolTip(None if is_hidden else hot_spot(findings.with_hot_spot(core)))
        self.amend.setVisible(bool(signed))
        self.form.setVisible(not (signed or core.is_missing))
        counted = Conclusion(result.score, result.ultralow, basis.assay)
        proposal = counted if result.score and not is_hidden else None
        earlier, percent = findings.signatures_of(core), None
        # An amendment starts from the person's own result, and not from the machine's.
        for last in earlier[-1:]:
            if last.score != last.reviewed_score or last.ultralow != result.ultralow or last.blind:
                proposal = Conclusion.signed_as(last, basis.assay)
            # A signature does not say whose its percentage is, but a count's has more digits.
            own, count = last.stained_percent, result.cells and result.cells.percent
            percent = own if own is not None and count != own == round(own, 2) else None
        self.form.start((editor, core.number), basis, proposal, len(earlier), percent)
        self.form.show_signer(editor.review)

    def sign_core(self) -> None:
        if (session := self._state.session) is None or (core := session.core) is None:
            self._state.show_problem("Click a core in the grid first.")
            return
        self._state.leaving.emit()
        with self._state.acting():
            if session.preview:
                raise WhereSeeError("The map shows a preview. Apply or discard it first.")
            if session.editor.findings.signed_core(core) is None and not core.is_missing:
                session.editor.sign_core(core, self.form.value.name, self.form.verdict())
            self.signed.emit(core)

    def _amend(self) -> None:
        if self._state.session and (core := self._state.session.core):
            self._state.edit(lambda editor: editor.amend_core(core))
