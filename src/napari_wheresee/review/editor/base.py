"""A review that is open: loading it, and making, saving and undoing its commands."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.review.findings import Findings
from napari_wheresee.review.history import Command, History
from napari_wheresee.review.record import Review
from napari_wheresee.review.reviewer import SHARED, Reader
from napari_wheresee.review.signing import check_signed_cores
from napari_wheresee.review.stamp import SlideStamp
from napari_wheresee.review.storage.file import read_review
from napari_wheresee.review.storage.places import find_review
from napari_wheresee.review.storage.saving import Saving
from napari_wheresee.scoring.results.basis import Basis
from napari_wheresee.scoring.results.reasons import Code
from napari_wheresee.scoring.slide.score_map import ScoreMap
from napari_wheresee.slides import Slide

LOCKED = "This slide is signed off. Press Amend to change it."

log = logging.getLogger(__name__)


class OpenReview:
    """A review being edited. Without access to its file, tiles are scored but not decided."""

    def __init__(self, slide: Slide, reader: Reader = SHARED) -> None:
        self._path, self._stamp, self.reader = slide.path, SlideStamp.of(slide), reader
        self.saving = Saving(slide, self._stamp, reader.name)
        self.findings = Findings(Review(slide=self._stamp, reader=reader.name), slide.name)
        self.history = History()
        # An answer that is shown after each slide would train a blind reader for the next.
        self.is_tray_read = False
        # The latest map of each basis, so that nothing is scored twice after an undo.
        self._maps: list[ScoreMap] = []
        self._saves_at_once = True
        self.reload()

    @property
    def review(self) -> Review:
        return self.findings.review

    @property
    def obstacle(self) -> str | None:
        """The reason why nothing can be decided, if there is one."""
        return self.saving.problem or (LOCKED if self.review.signed else None)

    @property
    def is_hidden(self) -> bool:
        """Whether the machine's answers and the other readers' must not be shown."""
        return self.reader.is_blind and not self.is_tray_read

    def check_open(self) -> None:
        if self.obstacle:
            raise WhereSeeError(self.obstacle)

    def reload(self) -> None:
        if stored := self.saving.load():
            self.findings, self.history = Findings(stored, self.findings.name), History()
        if self.reader.name and self._path and (path := find_review(self._path, self._stamp)):
            try:
                shared = read_review(path, self._stamp).review
            except WhereSeeError as error:
                self.saving.warning = str(error)
            else:
                self.findings = Findings(self.review.following(shared), self.findings.name)

    def start_afresh(self) -> None:
        if aside := self.saving.set_aside():
            self.reload()
            self.saving.warning = f"The old file was kept as {aside.name}."

    def save(self) -> None:
        self.saving.save(self.review)

    def check_saved(self) -> None:
        """Save any unsaved change or raise, before the review is left or read from its file."""
        if self.saving.is_behind:
            self.save()
        if self.saving.is_behind:
            raise WhereSeeError(f"The review of {self.findings.name} is not saved yet.")

    def close(self) -> None:
        self.saving.close(self.review)

    def undo(self) -> Command:
        self.check_open()
        command, review = self.history.undo(self.review)
        log.info("%s: undid %s.", self.findings.name, command.name)
        self._become(review)
        return command

    def redo(self) -> Command:
        """Make the last undone command again. On a signed slide that can only be Amend."""
        self.saving.check_access()
        command, review = self.history.redo(self.review)
        log.info("%s: redid %s.", self.findings.name, command.name)
        self._become(review)
        return command

    def _basis(self) -> Basis:
        if self.findings.basis is None:
            raise WhereSeeError(Code.NOTHING_SCORED())
        return self.findings.basis

    def _check_unsigned(self) -> None:
        if self.review.signed:
            raise WhereSeeError(LOCKED)

    def _edit(self, command: Command, **changes: Any) -> None:
        self.check_open()
        if (changed := replace(self.review, **changes)) != self.review:
            check_signed_cores(self.findings, changed)
            self._do(command, **changes)

    def _do(self, command: Command, **changes: Any) -> None:
        """Apply and record a command even if nothing changes, so Undo never skips an action."""
        log.info("%s: %s.", self.findings.name, command.name)
        self.history.record(command, self.review)
        self._become(replace(self.review, **changes))

    @contextmanager
    def _as_one_change(self) -> Iterator[None]:
        """Save some commands together, or take them all back if one is refused."""
        findings, history = self.findings, self.history
        self.history, self._saves_at_once = History(), False
        try:
            yield
        except BaseException:
            self.findings, self.history = findings, history
            raise
        finally:
            self._saves_at_once = True
        self.save()

    def _become(self, review: Review) -> None:
        if is_new := review != self.review:
            self.findings = Findings(review, self.findings.name, self.findings)
        if self._saves_at_once and (is_new or self.saving.is_behind or self.saving.is_put_off):
            self.save()
