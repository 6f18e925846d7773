"""Exporting what is stored for slides that are not open."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from napari_wheresee.cohort.results import Results
from napari_wheresee.cohort.worklist import stored_review
from napari_wheresee.errors import WhereSeeError
from napari_wheresee.exchange.export import export, format_of
from napari_wheresee.files import unused_name
from napari_wheresee.logs import NOTICE, explained
from napari_wheresee.progress import Progress, unreported
from napari_wheresee.review.adopting import unused_results
from napari_wheresee.review.findings import Findings
from napari_wheresee.review.stamp import SlideStamp
from napari_wheresee.slides import open_slide
from napari_wheresee.slides.scenes import file_of, scene_mark

NAME = "NAME"

log = logging.getLogger(__name__)


def export_stored(
    slides: Sequence[Path],
    patterns: Sequence[Path],
    results: Results,
    anonymous: bool = False,
    progress: Progress = unreported,
) -> Iterator[Path | str]:
    """Each file that is written, and each slide's problem. NAME in a pattern is a slide's name."""
    for pattern in patterns:
        suffix = format_of(pattern).suffix
        if slides[1:] and NAME not in pattern.name:
            example = pattern.with_name(NAME + suffix)
            raise WhereSeeError(f"For several slides, put {NAME} in each file's name: {example}.")
    names = _Names(results, anonymous)
    for done, path in enumerate(slides):
        progress("Exporting", done, len(slides))
        try:
            yield from _export(path, patterns, results, names, anonymous)
        except Exception as error:  # whatever one slide does, the others are still exported
            yield explained(error, f"export {path}")


class _Names:
    """A slide has the name that the table of results gives it, and no other slide gets that."""

    def __init__(self, results: Results, anonymous: bool) -> None:
        self._results, self._anonymous, self._given = results, anonymous, set[str]()
        self._taken = {name.casefold() for name in results.names}

    def of(self, path: Path, stamp: SlideStamp) -> str:
        if self._anonymous:
            # By content, so that another run gives it the same name, and no other slide's.
            return unused_name(Path(f"slide-{stamp.content[:10]}"), self._taken)
        name = self._results.name_of(path, stamp)
        if name is None or name.casefold() in self._given:
            name = unused_name(file_of(path), self._taken, scene_mark(path))
        self._given.add(name.casefold())
        return name


def _export(
    path: Path, patterns: Sequence[Path], results: Results, names: _Names, anonymous: bool
) -> Iterator[Path]:
    with open_slide(path, icc=False) as slide:
        name, review = names.of(path, SlideStamp.of(slide)), stored_review(slide, results)
    if review is None:
        raise WhereSeeError(
            f"{path} has no review or results. Score it in napari, or name the results of "
            "`wheresee score --out`."
        )
    with suppress(WhereSeeError):
        if warning := unused_results(review, results.of(path, review.slide)):
            log.warning("%s: %s", path, warning)
    findings = Findings(review, slide.name)
    basis = findings.basis
    # The pictures are to show what was scored.
    with open_slide(path, icc=bool(basis and basis.icc)) as slide:
        slide.pixel_size = basis.pixel_size if basis else slide.pixel_size
        for pattern in patterns:
            target = pattern.with_name(pattern.name.replace(NAME, name))
            yield from export(target, findings, slide, anonymous)
    if anonymous and any(NAME in pattern.name for pattern in patterns):
        log.log(NOTICE, "%s is exported as %s.", path, name)
