"""The form that exports the slide on show."""

from dataclasses import dataclass
from pathlib import Path

from napari_wheresee.cases import case_files
from napari_wheresee.exporting.export import FORMATS, export
from napari_wheresee.exporting.layers import overlay_file as overlays
from napari_wheresee.plugin import dialogs
from napari_wheresee.plugin.manifest.overlay_files import write_layers
from napari_wheresee.plugin.session import SlideSession
from napari_wheresee.plugin.state import DockState
from napari_wheresee.plugin.widgets.forms import Form, choice, form_field
from napari_wheresee.plugin.widgets.layouts import button, highlight, on_click
from napari_wheresee.slides.scenes import scene_mark

AS_SHOWN = "Overlays as they are on screen"
_SUFFIXES = {each.title: suffix for suffix, each in FORMATS.items()} | {AS_SHOWN: overlays.SUFFIX}
_SUFFIXES |= {title: suffix for suffix, title in case_files.TITLES.items()}


@dataclass
class Export:
    kind: str = choice("Format")
    is_anonymous: bool = form_field("Anonymous", "Leave out every name and all typed text.")


class ExportForm(Form):
    def __init__(self, state: DockState) -> None:
        save, cancel = button("Export…"), button("Cancel")
        super().__init__(Export, ["kind"], ["is_anonymous", cancel, save])
        self._state, self.save, self._job = state, save, state.job("export the case")
        self.offer("kind", {title: title for title in _SUFFIXES})
        highlight(save)
        on_click(save, self._save)
        on_click(cancel, self.hide)
        state.export_wanted.connect(lambda: self.show())
        state.case_export_wanted.connect(self._show_for_case)
        state.slide_changed.connect(lambda: self.hide())

    def _show_for_case(self) -> None:
        self.show_values(kind=case_files.TITLES[case_files.PAGE])
        self.show()

    def _save(self) -> None:
        self._state.leaving.emit()
        with self._state.acting():
            if self._state.session and (written := self._write(self._state.session, self.value)):
                self.hide()
                self._state.show_news(f"Wrote {' and '.join(each.name for each in written)}.")

    def _write(self, session: SlideSession, wanted: Export) -> list[Path]:
        slide, suffix = session.slide, _SUFFIXES[wanted.kind]
        # Not the slide's bare stem, under which scanners and ImageScope keep files of their own.
        stem = f"{Path(slide.name).stem}{scene_mark(slide.path) if slide.path else ''}-wheresee"
        if suffix in case_files.TITLES and (accession := session.editor.review.case.accession):
            stem = f"{case_files.file_name(accession)}-wheresee"
        name = ("anonymous" if wanted.is_anonymous else stem) + suffix
        if (path := dialogs.ask_where_to_export(self, session, name, wanted.kind, suffix)) is None:
            return []
        if case_files.suffix_of(path):
            self._write_case(path, wanted.is_anonymous)
            return []
        # The layers on screen hold names and typed text.
        if wanted.kind == AS_SHOWN and path.suffix.lower() == suffix and not wanted.is_anonymous:
            write_layers(
                str(path), [each.as_layer_data_tuple() for each in session.overlays.layers]
            )
            return [path]
        return export(path, session.findings, slide, wanted.is_anonymous, confirmed=True)

    def _write_case(self, path: Path, is_anonymous: bool) -> None:
        """Export the case in the background, since its page may need the sections aligned."""
        state, read = self._state, self._state.cases.reading()
        self.hide()
        state.show_news(f"Writing {path.name}…")
        self._job.start(
            lambda _: read().write(path, is_anonymous, confirmed=True),
            lambda _: state.show_news(f"Wrote {path.name}."),
            state.show_problem,
        )
