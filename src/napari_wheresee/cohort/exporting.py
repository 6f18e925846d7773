"""Exporting what is stored for slides that are not open."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from napari_wheresee.cohort.worklist import Results, stored_review
from napari_wheresee.errors import WhereSeeError
from napari_wheresee.exchange.export import check_format, check_replaceable, export
from napari_wheresee.files import unused_name
from napari_wheresee.review.findings import Findings
from napari_wheresee.slides import open_slide

NAME = "NAME"


def export_stored(
    slides: Sequence[Path],
    patterns: Sequence[Path],
    results: Results,
    anonymous: bool = False,
    report: Callable[[int, int], object] = lambda *_: None,
) -> Iterator[Path | WhereSeeError]:
    """Each file that is written, and each slide's problem. NAME in a pattern is a slide's stem."""
    for pattern in patterns:
        check_format(pattern)
        if slides[1:] and NAME not in pattern.name:
            example = pattern.with_stem(NAME)
            raise WhereSeeError(f"For several slides, put {NAME} in each file's name: {example}.")
    taken: set[str] = set()
    for done, path in enumerate(slides):
        report(done, len(slides))
        name = unused_name(path, taken)
        targets = [each.with_name(each.name.replace(NAME, name)) for each in patterns]
        try:
            yield from _export(path, targets, results, anonymous)
        except WhereSeeError as error:
            yield error


def _export(path: Path, targets: list[Path], results: Results, anonymous: bool) -> Iterator[Path]:
    with open_slide(path, icc=False) as slide:
        review = stored_review(slide, results)
    if review is None:
        raise WhereSeeError(
            f"{path} has no review or results. Score it in napari, or name the results of "
            "`wheresee score --out`."
        )
    findings = Findings(review, slide.name)
    basis = findings.basis
    # The pictures are to show what was scored.
    with open_slide(path, icc=bool(basis and basis.icc)) as slide:
        slide.pixel_size = basis.pixel_size if basis else slide.pixel_size
        for target in targets:
            check_replaceable(target)
            yield from export(target, findings, slide, anonymous)
