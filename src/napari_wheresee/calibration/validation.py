"""How a profile does on cases that it was not fitted to. No key may be removed or renamed."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Literal, NamedTuple, Self

from pydantic import BaseModel, Field

from napari_wheresee.assays import Assay
from napari_wheresee.assays.cut_offs import Profile
from napari_wheresee.calibration.offsets import Freedom
from napari_wheresee.calibration.scored_slide import KnownSlide
from napari_wheresee.geometry.boxes import Box
from napari_wheresee.scoring.results.cautions import Caution
from napari_wheresee.scoring.results.count import wilson_interval
from napari_wheresee.scoring.results.decided import SlideResult, TileResult
from napari_wheresee.training.evaluation.figures import Agreement, Ranges
from napari_wheresee.training.evaluation.metrics import agreement_of, ranges_of

# The College of American Pathologists asks for so many positive cases, and as many negative.
WANTED_CASES = 20


class Reading(BaseModel):
    score: str | None
    plausible: tuple[str, ...]
    category: str | None
    # The percentage of tumour cells that stain.
    percent: float | None
    reason: str | None

    @classmethod
    def of(cls, result: SlideResult) -> Self:
        return cls(
            score=result.score,
            plausible=result.plausible,
            category=result.category,
            percent=result.cells.percent if result.cells and result.score else None,
            reason=result.reason and str(result.reason),
        )


class Checked(BaseModel):
    name: str
    path: str
    case: str
    label: str
    label_percent: float | None
    blind: bool
    before: Reading
    # With a profile that was fitted without its case.
    after: Reading
    # Whether that profile found it unlike the other slides, and left it to the defaults.
    unlike: bool
    # Where its picture is taken.
    box: Box | None = Field(default=None, exclude=True)

    @classmethod
    def of(cls, slide: KnownSlide, before: SlideResult, after: SlideResult) -> Self:
        def weight(tile: TileResult) -> tuple[float, ...]:
            return tile.score == after.score, sum(tile.evidence.counted), tile.tissue

        telling = max(after.tiles, key=weight, default=None)
        return cls(
            name=slide.name,
            path=str(slide.path),
            case=slide.case,
            label=slide.score,
            label_percent=slide.percent,
            blind=slide.is_blind,
            before=Reading.of(before),
            after=Reading.of(after),
            unlike=after.warns_of(Caution.UNLIKE_PROFILE),
            box=telling.box if telling else None,
        )

    @property
    def is_doubted(self) -> bool:
        return bool(self.after.plausible) and self.label not in self.after.plausible


class Concordance(BaseModel):
    images: int
    cases: int
    # The images whose best score has their label's category. One without a score has not.
    agree: int
    # Wilson's, at 95%, on the number of cases.
    interval: tuple[float, float] | None


class Figures(BaseModel):
    agreement: Agreement
    ranges: Ranges
    # By the label's category, and last for all.
    concordance: dict[str, Concordance]
    # In points, over the images that have a percentage and a result.
    mean_error: float | None


class Validation(BaseModel):
    format_version: Literal[1] = 1
    profile: str
    assay: str
    images: int
    cases: int
    # Those that were signed with the machine's answer in view.
    in_view: int
    fitted: Freedom
    offsets: tuple[float, ...]
    doubt: float
    before: Figures
    after: Figures
    # The trivial baseline: the images that have the commonest label.
    commonest: int
    # By category, the cases that are still needed.
    lacking: dict[str, int]
    doubted: list[str]
    sign_next: list[str]
    left_out: dict[str, str]
    answers: list[Checked]


class _Answer(NamedTuple):
    slide: Checked
    reading: Reading


def validation_of(
    profile: Profile,
    assay: Assay,
    fitted: Freedom,
    checked: list[Checked],
    sign_next: list[str],
    left_out: Mapping[str, str],
) -> Validation:
    assert profile.calibration is not None
    before = _figures([_Answer(each, each.before) for each in checked], assay)
    after = _figures([_Answer(each, each.after) for each in checked], assay)
    ends = (_category(assay.scores[end], assay) for end in (-1, 0))
    return Validation(
        profile=profile.name,
        assay=assay.name,
        images=len(checked),
        cases=len({each.case for each in checked}),
        in_view=sum(not each.blind for each in checked),
        fitted=fitted,
        offsets=profile.calibration.offsets,
        doubt=profile.calibration.doubt,
        before=before,
        after=after,
        commonest=max(map(sum, after.agreement.confusion)),
        lacking={end: max(0, WANTED_CASES - after.concordance[end].cases) for end in ends},
        doubted=[each.name for each in checked if each.is_doubted],
        sign_next=sign_next,
        left_out=dict(left_out),
        answers=checked,
    )


def _figures(answers: Sequence[_Answer], assay: Assay) -> Figures:
    grades: dict[str | None, int] = {score: at for at, score in enumerate(assay.scores)}
    graded = [(s.case, grades[s.label], grades.get(r.score)) for s, r in answers]
    groups = {_category(score, assay): list[_Answer]() for score in assay.scores}
    for each in answers:
        groups[_category(each.slide.label, assay)].append(each)
    errors = [
        abs(reading.percent - slide.label_percent)
        for slide, reading in answers
        if reading.percent is not None and slide.label_percent is not None
    ]
    return Figures(
        agreement=agreement_of(graded, assay.scores),
        ranges=ranges_of([(s.label, r.plausible, r.category) for s, r in answers], assay),
        concordance={
            n: _concordance(of, assay) for n, of in (groups | {"All": [*answers]}).items()
        },
        mean_error=fmean(errors) if errors else None,
    )


def _concordance(answers: Sequence[_Answer], assay: Assay) -> Concordance:
    agree = sum(
        bool(r.score and assay.category(r.score) == assay.category(s.label)) for s, r in answers
    )
    cases = len({slide.case for slide, _ in answers})
    interval = wilson_interval(agree / len(answers), cases) if cases else None
    return Concordance(images=len(answers), cases=cases, agree=agree, interval=interval)


def _category(score: str, assay: Assay) -> str:
    return assay.category(score).partition(":")[0]
