"""Moving the cut-offs of the stain, and choosing and saving a laboratory's profile."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from qtpy.QtCore import Qt
from qtpy.QtWidgets import QApplication, QWidget

from napari_wheresee.assays import Assay
from napari_wheresee.assays.cut_offs import CutOffs, Profile
from napari_wheresee.assays.profile_in_force import put_in_force
from napari_wheresee.assays.profiles import find_saved, load_profile, save_profile, saved_profiles
from napari_wheresee.cells.table import Cells
from napari_wheresee.plugin import dialogs
from napari_wheresee.plugin.cells.recounting import Recounting
from napari_wheresee.plugin.jobs import one_shot
from napari_wheresee.plugin.state import DockState
from napari_wheresee.plugin.widgets.forms import Form, choice
from napari_wheresee.plugin.widgets.layouts import button, column, on_click, row, toggle
from napari_wheresee.plugin.widgets.text import SMALL_STYLE, Text
from napari_wheresee.review.counted_cells import tumour_sample
from napari_wheresee.review.findings import Findings
from napari_wheresee.scoring.results.wording import as_percent

_DEFAULT, _MOVED, _FROM_FILE = "Default cut-offs", "Moved for this slide", "From a file…"
# The size of the sample for the estimate that follows a slider at once.
_SAMPLED_CELLS, _SAMPLED_TILES = 20_000, 100
# A slider that is let go has come to rest after this long.
_REST_MILLISECONDS = 300


@dataclass
class InForce:
    # A saved profile's name, or one of the words above.
    profile: str = choice("Profile")


class CutOffPanel(QWidget):
    def __init__(self, state: DockState) -> None:
        super().__init__()
        self._state, self._recounting = state, Recounting(state)
        self._sampling = state.job("sample the cells")
        self._sample: tuple[Findings | None, Cells | None] = (None, None)
        # Cut-offs that are on the screen, and not yet on their way into the review.
        self._tried: Profile | None = None
        self._at_rest = one_shot(self._settle_if_released)
        self.profiles, self.about = Form(InForce, ["profile"]), Text(style=SMALL_STYLE)
        self.sliders: Form | None = None
        self.save = button("Save…", "Keep these cut-offs as a profile of your laboratory.")
        self.advanced = toggle("Advanced", "Move single cut-offs by hand.")
        self._by_hand = QWidget()
        self._by_hand.setStyleSheet(SMALL_STYLE)
        self._layout = column(row(self.save, None))
        self._by_hand.setLayout(self._layout)
        self._by_hand.hide()
        self.setLayout(column(row((self.profiles, 1), self.advanced), self._by_hand, self.about))
        self.advanced.toggled.connect(self._by_hand.setVisible)
        self.profiles.changed.connect(self._use_chosen_profile)
        on_click(self.save, self._save)
        state.profile_chosen.connect(self._make_usual)
        state.leaving.connect(self._settle, priority=1)
        state.closing.connect(lambda: self._at_rest.stop())

    def refresh(self) -> None:
        session, assay = self._state.session, self._assay
        assert session is not None
        self.setVisible(assay is not None)
        if assay is None or session.cells.trial is not None:
            return
        profile, findings = self._profile, session.findings
        self._show_cut_offs(assay.with_profile(profile).cut_offs)
        own = profile.name or _MOVED if profile else _DEFAULT
        self.profiles.offer(
            "profile", {e: e for e in (_DEFAULT, *saved_profiles(), own, _FROM_FILE)}
        )
        self.profiles.show_values(profile=own)
        for each in (self._by_hand, self.profiles):
            each.setEnabled(not session.editor.obstacle)
        self.save.setEnabled(profile is not None)
        self.about.display(None)
        if self._sample[0] is not findings:
            self._sample = findings, None
            work = partial(tumour_sample, findings, _SAMPLED_CELLS, _SAMPLED_TILES)
            self._sampling.start(lambda _: work(), partial(self._keep_sample, findings))

    def _show_cut_offs(self, cut_offs: CutOffs) -> None:
        if self.sliders is None or self.sliders.model is not type(cut_offs):
            if self.sliders:
                self.sliders.hide()
                self.sliders.deleteLater()
            self.sliders = Form(type(cut_offs))
            self.sliders.changed.connect(self._try_cut_off)
            self._layout.insertWidget(0, self.sliders)
        self.sliders.show_values(**cut_offs.model_dump())

    @property
    def _assay(self) -> Assay | None:
        return self._state.session.findings.assay if self._state.session else None

    @property
    def _profile(self) -> Profile | None:
        """The profile on the screen, which may not be in the review yet."""
        session = self._state.session
        assert session is not None
        trial = session.cells.trial
        return (session.editor.review.corrections if trial is None else trial).profile

    def _keep_sample(self, findings: Findings, cells: Cells) -> None:
        self._sample = findings, cells

    def _try_cut_off(self, name: str) -> None:
        if not ((session := self._state.session) and (assay := self._assay) and self.sliders):
            return
        value = round(self.sliders.value_of(name), 2)
        cut_offs = assay.with_profile(self._profile).cut_offs.moved(name, value)
        self._recounting.cancel()
        self._tried = Profile("", assay.marker, cut_offs.model_dump())
        self._show_cut_offs(cut_offs)
        session.cells.trial = replace(session.editor.review.corrections, profile=self._tried)
        session.draw_cells()
        if (sample := self._sample[1]) is not None and len(sample):
            grades = assay.with_profile(self._tried).cell_grades(sample)
            shares = np.bincount(grades, minlength=len(assay.classes)) / len(sample)
            listed = (f"{k}: {as_percent(v)}" for k, v in zip(assay.classes, shares, strict=True))
            self.about.display(f"About {', '.join(listed)}.")
        self._at_rest.start(_REST_MILLISECONDS)

    def _settle_if_released(self) -> None:
        if QApplication.mouseButtons() == Qt.MouseButton.NoButton:
            self._settle()
        else:
            self._at_rest.start(_REST_MILLISECONDS)

    def _settle(self) -> None:
        self._at_rest.stop()
        if (tried := self._tried) and (assay := self._assay):
            is_default = tried.cut_offs == assay.cut_offs.model_dump()
            self._use("Move a cut-off", None if is_default else tried)

    def _use(self, action: str, profile: Profile | None) -> None:
        self._tried = None
        if session := self._state.session:
            change = partial(replace, profile=profile)
            session.cells.trial = change(session.editor.review.corrections)
            self._recounting.start(action, change, self._advance)

    def _make_usual(self, profile: Profile | None, file: Path | None = None) -> None:
        """Use a profile for this slide, and for those opened for the first time from now on."""
        state = self._state
        if assay := self._assay or state.model.assay:
            put_in_force(assay, profile, file or "")
        state.usual = replace(state.usual, profile=profile)
        if state.session and not state.session.editor.obstacle and self._assay:
            self._use(f"Use {profile.title if profile else 'the default cut-offs'}", profile)

    def _advance(self, stage: str, done: int, total: int, _figures: object = None) -> None:
        if done:
            self.about.display(f"{stage}: {done} of {total}.")

    def _use_chosen_profile(self, _field: str) -> None:
        name = self.profiles.value.profile
        with self._state.acting():
            if name == _DEFAULT:
                self._make_usual(None)
            elif name not in (_MOVED, _FROM_FILE) and find_saved(name):
                self._make_usual(load_profile(name, self._assay))
            elif name == _FROM_FILE and (path := dialogs.ask_for_file(self, "Profile", "*.json")):
                self._make_usual(load_profile(path, self._assay), path)

    def _save(self) -> None:
        self._state.leaving.emit()
        profile, question = self._profile, "Name this profile, for example after the antibody:"
        with self._state.acting():
            if not profile or (name := dialogs.ask_for_name(self, question, profile.name)) is None:
                return
            question = f"Replace the profile {name}?"
            if find_saved(name) and not dialogs.ask_to_confirm(self, question):
                return
            path = save_profile(named := replace(profile, name=name))
            self._make_usual(named)
            self._state.leaving.emit()
            self._state.show_news(f"Saved as {path}.")
