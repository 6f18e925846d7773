"""evaluation.json. Shares run from 0 to 1. No key may be removed or renamed."""

from typing import Literal

from pydantic import BaseModel


class Contest(BaseModel):
    points: float
    most_points: float
    # Null unless the labels give percentages.
    bonus: float | None
    weighted_confidence: float
    combined: float


class Agreement(BaseModel):
    right: int
    # Of all images, so an unscored one counts as not right.
    accuracy: float
    per_class_accuracy: dict[str, float | None]
    # A row for each true class; a column for each class given, and a last one for no score.
    confusion: list[list[int]]
    two_or_more_off: int
    unscored_share: float
    # Quadratic, over the scored images, with a 95% interval over cases.
    kappa: float | None
    kappa_interval: tuple[float, float] | None
    contest: Contest | None


class Bin(BaseModel):
    images: int
    confidence: float
    accuracy: float


class Calibration(BaseModel):
    expected_error: float
    # Answers given with a probability of 0.8 or more.
    confident: int
    confident_and_wrong: int
    bins: list[Bin]


class Ranges(BaseModel):
    """How well the plausible scores did."""

    # The images whose range holds the label. One without a range counts as a miss.
    hold_label: int
    # In scores, over the images that have a range.
    mean_width: float | None
    # Those that got a plain "Negative" or "Positive", and those whose label has another category.
    firm: int
    firm_and_wrong: int


class Answer(BaseModel):
    path: str
    case: str
    fold: int | None
    truth: str
    score: str | None
    confidence: float | None
    reason: str | None
    # Where cells were counted: each reader's own score.
    readers: dict[str, str | None] = {}
    tumour_cells: int | None = None
    plausible: tuple[str, ...] = ()
    category: str | None = None


class Evaluation(BaseModel):
    format_version: Literal[1] = 1
    model: str
    marker: str
    classes: tuple[str, ...]
    images: int
    cases: int
    folds: int | None
    # Of the score that `wheresee score` gives: that of both readers, where cells were counted.
    agent: Agreement
    calibration: Calibration | None
    baselines: dict[str, Agreement]
    answers: list[Answer]
    assay: str | None = None
    # Where cells were counted: "count_alone" and "agent_alone".
    readers: dict[str, Agreement] = {}
    ranges: Ranges | None = None
