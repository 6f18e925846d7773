"""Reading a study's reviews and results into specimens, with those that should be there too."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from napari_wheresee.assays.stains import GUIDES
from napari_wheresee.cohort.carried_regions import unchecked_warning
from napari_wheresee.cohort.results import Results
from napari_wheresee.cohort.sheet import Sheet
from napari_wheresee.cohort.worklist import name_in, stored_review
from napari_wheresee.common.case_names import Spellings
from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.common.progress import Progress, unreported
from napari_wheresee.review.adopting import unused_results
from napari_wheresee.review.findings import Findings
from napari_wheresee.review.record import Review
from napari_wheresee.review.stamp import SlideStamp
from napari_wheresee.review.storage.file import read_review
from napari_wheresee.review.storage.places import (
    Strays,
    find_review,
    is_made_for,
    readers_reviews,
    tag_of,
)
from napari_wheresee.scoring.results.reasons import Code
from napari_wheresee.slides import open_slide
from napari_wheresee.slides.pixel_size import override_warning
from napari_wheresee.study.roster import Roster
from napari_wheresee.study.specimens import Specimen, specimens_in

_OTHER_CASES = (
    "Its review gives other cases than `wheresee score` was given; the review's are used."
)
_RESULTS_LOST = "The folder of its review's results is missing. Put it back, or score it again."


def specimens_of(
    folder: Path,
    slides: Sequence[Path],
    results: Results,
    sheet: Sheet | None = None,
    progress: Progress = unreported,
) -> list[Specimen]:
    """Return a study's specimens. A missing, unreadable or unscored one comes with the reason."""
    found: list[Specimen] = []
    former: dict[Path, list[Path]] = {}
    unclaimed = [*results.strays]
    for done, path in enumerate(slides):
        progress("Reading the reviews", done, len(slides))
        name, former[path] = name_in(folder, path), []
        try:
            with open_slide(path, icc=False) as slide:
                stamp, shared = SlideStamp.of(slide), stored_review(slide, results)
                stated = slide.source.pixel_size
            own = [each for each in results.strays if is_made_for(each, stamp)]
            unclaimed = [each for each in unclaimed if each not in own]
            former[path] = [*(each.slide for each in own), *results.former_paths(stamp)]
            problems = [*_unused_reviews(path, stamp, own)]
            with suppress(WhereSeeError):
                problems += _unused_results(shared, results.of(path, stamp))
            for each in _read_specimens(path, name, stamp, shared, own):
                size = override_warning(each.basis.pixel_size, stated) if each.basis else None
                all_problems = filter(None, (*problems, size, *each.problems))
                found.append(replace(each, problems=tuple(all_problems)))
        except WhereSeeError as error:
            found.append(Specimen.lost(path, name, error))
    whole = Roster(folder, former, results, sheet).completed(found, unclaimed)
    # An H&E is no marker that lacks a result.
    return _with_one_spelling([e for e in whole if e.signed or e.expected_assay not in GUIDES])


def _read_specimens(
    path: Path, name: str, stamp: SlideStamp, shared: Review | None, strays: Strays
) -> list[Specimen]:
    reviews = [read_review(each, stamp).review for each in readers_reviews(path, stamp, strays)]
    if not (shared and (shared.score_map or shared.spots)):
        # The readers may have scored it themselves.
        first = next((each for each in reviews if each.score_map or each.spots), None)
        shared = (shared or Review(slide=stamp)).with_results(first) if first else shared
    if shared is None:
        return [Specimen.lost(path, name, Code.NOTHING_SCORED())]
    readers = {each.reader: Findings(each.following(shared), name) for each in reviews}
    found = [*specimens_in(Findings(shared, name), path, readers)]
    if found[0].basis is None and any(r.sign_offs or r.core_sign_offs for r in (shared, *reviews)):
        lost = Specimen.lost(path, name, _RESULTS_LOST).machine
        return [replace(found[0], machine=lost, reviewed=lost)]
    return found


def _unused_reviews(path: Path, stamp: SlideStamp, own: Strays) -> Iterator[str]:
    for each in own:
        if find_review(path, stamp, each.tag, own) != each.path.resolve():
            yield f"Another review of this slide, which is not used, is {each.path.name}."


def _unused_results(review: Review | None, stored: Review | None) -> Iterator[str]:
    if not (review and stored):
        return
    yield from filter(None, [unused_results(review, stored)])
    if not review.signed and review.regions == stored.regions:
        yield from filter(None, [unchecked_warning(stored.regions)])
    # As after scoring again with a corrected map or sheet.
    if stored.array and review.array:
        is_other = stored.array.case_map not in (None, review.array.case_map)
    else:
        is_other = stored.case.accession not in ("", review.case.accession)
    yield from [_OTHER_CASES] * is_other


def _with_one_spelling(specimens: list[Specimen]) -> list[Specimen]:
    """Spell each reader and case one way, though they may have been typed in other capitals."""
    readers, cases = dict[str, str](), Spellings()
    return [
        replace(
            each,
            case=cases.of(each.case),
            readings={readers.setdefault(tag_of(r), r): made for r, made in each.readings.items()},
        )
        for each in specimens
    ]
