"""The files that an output folder holds for one slide."""

from contextlib import suppress
from pathlib import Path

from napari_wheresee.cohort.index import SCORES_SUFFIX
from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.common.own_files import check_is_own
from napari_wheresee.exporting import cell_table
from napari_wheresee.exporting.export import check_replaceable, export, format_of
from napari_wheresee.review.findings import Findings
from napari_wheresee.review.record import Review
from napari_wheresee.review.stamp import SlideStamp
from napari_wheresee.review.storage.single_file import read_scores, write_scores
from napari_wheresee.slides import Slide

_CELLS_SUFFIX = ".cells.csv.gz"


class Output:
    def __init__(self, folder: Path, name: str, counts_cells: bool) -> None:
        self._scores, self._cells = (folder / f"{name}{s}" for s in (SCORES_SUFFIX, _CELLS_SUFFIX))
        self._exports = [folder / f"{name}{suffix}" for suffix in (".geojson", ".tiles.csv")]
        self._counts_cells = counts_cells

    @property
    def is_whole(self) -> bool:
        companions = [each for path in self._exports for each in format_of(path).companions(path)]
        has_cells = self._cells.exists() or not self._counts_cells
        return has_cells and all(map(Path.exists, [*self._exports, *companions]))

    def earlier(self, stamp: SlideStamp) -> Review | None:
        with suppress(WhereSeeError):
            if (review := read_scores(self._scores)).slide.matches(stamp):
                return review
        return None

    def check_replaceable(self) -> None:
        for path in self._exports:
            check_replaceable(path)
        check_is_own(self._cells, cell_table.FORMAT.is_own)

    def write(self, review: Review, slide: Slide) -> None:
        findings = Findings(review, slide.name)
        for path in self._exports:
            export(path, findings, slide)
        if self._counts_cells:
            cell_table.write_cells(self._cells, findings)
        else:
            self._cells.unlink(missing_ok=True)
        write_scores(self._scores, review)
