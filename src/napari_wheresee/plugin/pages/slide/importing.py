"""Taking another program's regions into the review."""

from pathlib import Path

from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.geometry.regions import Region, RegionClass, outside_warning
from napari_wheresee.importing.annotations import Annotation
from napari_wheresee.importing.imported_cores import imported_cores
from napari_wheresee.importing.region_files import place_regions, read_annotations
from napari_wheresee.plugin.session import RegionImport
from napari_wheresee.plugin.state import DockState


def import_regions(state: DockState, path: Path) -> None:
    with state.acting():
        if (session := state.session) is None:
            raise WhereSeeError("Open the slide first, and then its regions.")
        annotations = read_annotations(path)
        if cores := imported_cores(annotations, session.slide):
            state.change_array("Import the cores", cores)
            annotations = [each for each in annotations if not each.core]
        _place(state, annotations, {}, session.editor.review.regions)


def answer(state: DockState, label: str, kind: RegionClass) -> None:
    """Repeat the last import, with the regions of this `label` given the class `kind`."""
    if state.session and (last := state.session.last_import):
        with state.acting():
            _place(state, last.annotations, {**last.answers, label: kind}, last.before)


def _place(
    state: DockState,
    annotations: list[Annotation],
    answers: dict[str, RegionClass],
    before: tuple[Region, ...],
) -> None:
    session = state.session
    assert session is not None
    imported = place_regions(annotations, session.slide, answers=answers)
    regions = tuple(dict.fromkeys((*before, *imported.regions)))
    session.editor.set_regions(regions)
    session.imports.append(RegionImport(annotations, answers, imported, before, regions))
    outside = outside_warning(imported.regions, session.slide.bounds)
    state.show_problem(" ".join(filter(None, (outside, *imported.warnings))))
