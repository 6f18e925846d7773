"""What is known of the other slides: those of the tray, or those around a slide that is in none."""

from collections import deque
from collections.abc import Callable
from functools import partial
from pathlib import Path

from psygnal import Signal

from napari_wheresee.cases.case_files import StoredCase
from napari_wheresee.cases.patient_case import PatientCase, case_of
from napari_wheresee.cases.sections import (
    Section,
    listed_section,
    read_section,
    section_of,
    tray_around,
)
from napari_wheresee.cohort.index import Expected
from napari_wheresee.cohort.worklist import SlideState, Worklist
from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.common.progress import Progress
from napari_wheresee.plugin.jobs import Job
from napari_wheresee.plugin.session import SlideSession
from napari_wheresee.review.reviewer import Reader


class Survey:
    """Reads every slide of a list in the background."""

    progressed, failed = Signal(), Signal(str)

    def __init__(self, job: Job) -> None:
        self._job, self.is_done = job, False
        self.tray: Worklist | None = None
        self.sections: dict[Path, Section] = {}
        # The slides noted since the survey began, whose changes may not be saved yet.
        self._noted: set[Path] = set()

    def use(self, tray: Worklist | None) -> None:
        self._job.cancel()
        self.tray, self.is_done, self._noted = tray, False, set()
        self.sections = {path: listed_section(tray, path) for path in tray.slides} if tray else {}

    @property
    def is_begun(self) -> bool:
        return self.is_done or self._job.busy

    def start(self, reader: Reader, tray: Worklist | None = None) -> None:
        """Begin to read the slides of `tray`, or to read those of the present tray afresh."""
        if (tray := tray or self.tray) is None:
            return
        found = deque[Section]()

        def work(progress: Progress) -> None:
            for done, path in enumerate(tray.slides, 1):
                found.append(read_section(tray, path, reader))
                progress("Listing", done, len(tray.slides))

        def take(*_: object) -> None:
            while found:
                if (section := found.popleft()).path not in self._noted:
                    self.sections[section.path] = section
            self.is_done = not self._job.busy
            self.progressed.emit()

        self.use(tray)
        self._job.start(work, take, self.failed.emit, take)

    def note(self, section: Section) -> None:
        self.sections[section.path] = section
        self._noted.add(section.path)

    def read(self, path: Path, reader: Reader) -> Section:
        """Return a slide's section at once, even if the survey has not reached it."""
        if self.tray and self.sections[path].standing.state is SlideState.UNKNOWN:
            self.sections[path] = read_section(self.tray, path, reader)
        return self.sections[path]


class CaseBook:
    # The sheet has been found or changed for the slide on show.
    listed = Signal()
    # More is known of other slides.
    progressed = Signal()
    failed = Signal(str)

    def __init__(self, job: Callable[[str], Job]) -> None:
        self.of_tray, self._near = Survey(job("list the tray")), Survey(job("list the case"))
        self._finding = job("find the case")
        self._session: SlideSession | None = None
        self._path: Path | None = None
        for each in (self.of_tray, self._near):
            each.progressed.connect(self.progressed.emit)
            each.failed.connect(self.failed.emit)

    @property
    def survey(self) -> Survey:
        """The tray's survey if it has the slide on show, or else that of the slides around it."""
        return self.of_tray if self._path in self.of_tray.sections else self._near

    @property
    def row(self) -> Expected | None:
        """What a sheet says of the slide on show."""
        return self.survey.tray.results.row_of(self._path) if self.survey.tray else None

    @property
    def section(self) -> Section | None:
        return self.survey.sections.get(self._path) if self._path else None

    @property
    def case(self) -> PatientCase | None:
        survey, own = self.survey, self.section
        return case_of(own, survey.sections.values(), survey.tray) if own and survey.tray else None

    def use(self, session: SlideSession | None) -> None:
        self._session, self._path = session, session.slide.path if session else None
        self._finding.cancel()
        if self._path not in self.survey.sections:
            self._near.use(None)
            if path := self._path:
                self._finding.start(
                    lambda _: tray_around(path), self._use_found_tray, self.failed.emit
                )

    def _use_found_tray(self, tray: Worklist) -> None:
        self._near.use(tray)
        self.listed.emit()

    def note_current(self) -> None:
        survey, session = self.survey, self._session
        if not (session and survey.tray and self._path):
            return
        editor = session.editor
        # A slide that is in no case has no need of its neighbours.
        if editor.review.case.accession and not survey.is_begun:
            survey.start(editor.reader)
        survey.note(section_of(survey.tray, self._path, editor.findings, editor.is_hidden))

    def read_afresh(self, reader: Reader) -> None:
        self.of_tray.start(reader)
        self._near.use(self._near.tray)

    def read_again(self, path: Path, reader: Reader) -> None:
        if tray := self.survey.tray:
            self.survey.note(read_section(tray, path, reader))

    def reading(self) -> Callable[[], StoredCase]:
        """Return a function that reads the current slide's case from its files, on any thread."""
        session, tray, case = self._session, self.survey.tray, self.case
        if not (session and self._path):
            raise WhereSeeError("Only a slide that has a file of its own can be in a case.")
        if not (tray and case and (self.survey.is_done or not case.name)):
            raise WhereSeeError("The other slides are still being listed. Try again in a moment.")
        session.editor.check_saved()
        paths = [each.path for each in self.survey.sections.values() if each.may_be_of(case.name)]
        return partial(StoredCase.read, tray, self._path, paths, session.editor.reader)
