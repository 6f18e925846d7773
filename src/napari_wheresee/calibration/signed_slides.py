"""The signed slides and cores of a tray, as slides to calibrate on."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from napari_wheresee.calibration.scored_slide import KnownSlide, Loader, ScoredSlide
from napari_wheresee.calibration.up_to_date import is_up_to_date, up_to_date
from napari_wheresee.cohort.worklist import Worklist, name_in, stored_review
from napari_wheresee.common.case_names import case_key
from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.common.progress import Progress
from napari_wheresee.microarray.cores import Core
from napari_wheresee.models.folder import Model
from napari_wheresee.review.findings import Findings
from napari_wheresee.review.record import Review, Signature
from napari_wheresee.review.stamp import SlideStamp
from napari_wheresee.review.storage.file import read_review
from napari_wheresee.review.storage.places import readers_reviews
from napari_wheresee.slides import open_slide


class Tray(NamedTuple):
    signed: list[KnownSlide]
    # Those that are scored and wait for a signature, by name.
    unsigned: dict[str, Loader]
    # By name, why a slide could not be used.
    left_out: dict[str, str]


class _Signed(NamedTuple):
    signature: Signature
    findings: Findings
    # Its review's index among the slide's. The shared review is the first.
    place: int


def read_tray(worklist: Worklist, model: Model, progress: Progress) -> Tray:
    """Sort a tray's slides into those signed for the model's assay, unsigned and left out."""
    tray = Tray([], {}, {})

    # The cores of an array come one after another.
    latest: dict[tuple[Path, int], Findings] = {}

    def load(path: Path, place: int, core: Core | None, progress: Progress) -> ScoredSlide:
        if (path, place) not in latest:
            latest.clear()
            latest[path, place] = up_to_date(_reviews(worklist, path)[place], path, model, progress)
        return ScoredSlide.of(latest[path, place], core)

    for done, path in enumerate(worklist.slides):
        progress("Reading the reviews", done, len(worklist.slides))
        name = name_in(worklist.folder, path)
        try:
            found = [Findings(each, name) for each in _reviews(worklist, path)]
        except WhereSeeError as error:
            tray.left_out[name] = str(error)
        else:
            _add_slide(tray, found, path, model, partial(load, path))
    return tray


def signed_assays(worklist: Worklist, progress: Progress) -> list[str]:
    """Return the assay of each slide that has a signature."""
    found = []
    for done, path in enumerate(worklist.slides):
        progress("Reading the reviews", done, len(worklist.slides))
        try:
            signed = [e for e in _reviews(worklist, path) if e.signed or e.core_sign_offs]
        except WhereSeeError:
            continue
        found += [assay.name for each in signed[:1] if (assay := Findings(each, "").assay)]
    return found


def _reviews(worklist: Worklist, path: Path) -> list[Review]:
    with open_slide(path, icc=False) as slide:
        stamp = SlideStamp.of(slide)
        shared = stored_review(slide, worklist.results) or Review(slide=stamp)
    files = readers_reviews(path, stamp, worklist.results.strays)
    return [shared, *(read_review(each, stamp).review.following(shared) for each in files)]


def _add_slide(
    tray: Tray,
    found: Sequence[Findings],
    path: Path,
    model: Model,
    load: Callable[..., ScoredSlide],
) -> None:
    shared, wanted = found[0], model.method.assay
    array = next(filter(None, (each.review.array for each in found)), None)
    for core in array.present if array else [None]:
        name = f"{shared.name}, core {core.name}" if core else shared.name
        signed = [*_signatures(found, core)]
        own = [
            each for each in signed if each.findings.assay and each.findings.assay.name == wanted
        ]
        if not signed and not core and is_up_to_date(shared, model):
            tray.unsigned[name] = partial(load, 0, None)
        elif signed and (problem := _why_unusable(own)):
            tray.left_out[name] = problem
        elif own:
            signature, findings, place = own[0]
            case = array.case_of(core) if array and core else shared.review.case.accession
            case = case or findings.review.case.accession * (not core)
            is_blind = any(e.signature.blind and e.signature.score == signature.score for e in own)
            tray.signed.append(
                KnownSlide(
                    name,
                    path,
                    case_key(case or "") or name,
                    signature.score or "",
                    partial(load, place, core),
                    _own_percent(signature, findings, core),
                    is_blind,
                )
            )


def _signatures(found: Sequence[Findings], core: Core | None) -> Iterator[_Signed]:
    for place, findings in enumerate(found):
        if signature := findings.signed_core(core) if core else findings.review.signed:
            yield _Signed(signature, findings, place)


def _why_unusable(signed: Sequence[_Signed]) -> str | None:
    if not signed:
        return "It was signed for another assay."
    signature, findings, place = signed[0]
    if place and any(each.signature.score != signature.score for each in signed):
        return "Its readers disagree, and no consensus is signed."
    if signature.score is None:
        return "It was signed without a score."
    return (
        "Its control is outside the usual band." if any(c.side for c in findings.controls) else None
    )


def _own_percent(signature: Signature, findings: Findings, core: Core | None) -> float | None:
    """Return the signed percentage, unless it is the machine's count, which teaches nothing."""
    count = (findings.result_of(core) if core else findings.brief).cells
    percent, counted = signature.stained_percent, count.percent if count else None
    is_counted = percent is not None and counted is not None and abs(percent - counted) < 0.051
    return None if is_counted or (findings.assay and findings.assay.is_graded) else percent
