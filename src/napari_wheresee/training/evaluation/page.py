"""An evaluation as a page that needs no other file, and as a few lines of text."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from napari_wheresee.common.pages import render_page, write_figures
from napari_wheresee.exporting.embedding import plot_url
from napari_wheresee.training.evaluation.figures import Agreement, Calibration, Evaluation, Ranges
from napari_wheresee.training.evaluation.kappa import with_interval

_RULES = {
    "count_alone": "Count alone",
    "agent_alone": "Agent alone",
    "dab_thresholds": "DAB thresholds",
    "commonest_score": "Commonest score",
    "always_2+": "Always 2+",
}


def write_evaluation(evaluation: Evaluation, folder: Path) -> None:
    page = render_page(
        "training/evaluation/page.html",
        evaluation=evaluation,
        rows=_rows(evaluation),
        kappa=kappa_text,
        ranges=evaluation.ranges and ranges_text(evaluation.ranges, evaluation.images),
        calibration=evaluation.calibration and _calibration_text(evaluation.calibration),
        confusion=plot_url(confusion_figure(evaluation.agent)),
        reliability=evaluation.calibration and plot_url(_reliability(evaluation.calibration)),
    )
    write_figures(folder, "evaluation", evaluation, page)


def summary(evaluation: Evaluation) -> str:
    lines = [line(name, figures) for name, figures in _rows(evaluation).items()]
    if evaluation.ranges:
        lines.append(ranges_text(evaluation.ranges, evaluation.images))
    if calibration := evaluation.calibration:
        lines.append(_calibration_text(calibration))
    return "\n".join(lines)


def ranges_text(ranges: Ranges, images: int) -> str:
    return (
        f"The plausible scores hold the label for {ranges.hold_label} of {images}, with a mean "
        f"width of {ranges.mean_width or 0:.2f}. It got {ranges.firm_and_wrong} of {ranges.firm} "
        "firm categories wrong."
    )


def _calibration_text(calibration: Calibration) -> str:
    return (
        f"It got {calibration.confident_and_wrong} of {calibration.confident} answers with "
        f"probability 0.8 or more wrong. The calibration error is {calibration.expected_error:.2f}."
    )


def line(name: str, figures: Agreement) -> str:
    confusion = np.array(figures.confusion)
    return (
        f"{name}: {figures.right} of {confusion.sum()} right, "
        f"{figures.two_or_more_off} two or more grades off, {confusion[:, -1].sum()} unscored, "
        f"kappa {kappa_text(figures)}"
    )


def kappa_text(figures: Agreement) -> str:
    return with_interval(figures.kappa, figures.kappa_interval)


def _rows(evaluation: Evaluation) -> dict[str, Agreement]:
    others = (evaluation.readers | evaluation.baselines).items()
    first = {"Both readers" if evaluation.readers else "Agent": evaluation.agent}
    return first | {_RULES.get(name, name): each for name, each in others}


def confusion_figure(figures: Agreement, title: str = "Confusion matrix") -> Figure:
    classes = [*figures.per_class_accuracy]
    counts, figure = np.array(figures.confusion), Figure((4.6, 3.8), layout="constrained")
    axes = figure.subplots()
    axes.imshow(counts, cmap="Blues", vmin=0)
    for (row, column), count in np.ndenumerate(counts):
        colour = "white" if count > 0.6 * counts.max() else "black"
        axes.text(column, row, str(count), ha="center", va="center", color=colour)
    axes.set_xticks(range(counts.shape[1]), [*classes, "none"], parse_math=False)
    axes.set_yticks(range(counts.shape[0]), classes, parse_math=False)
    axes.set(xlabel="the score given", ylabel="the label", title=title)
    return figure


def _reliability(calibration: Calibration) -> Figure:
    figure = Figure((4.2, 3.8), layout="constrained")
    axes = figure.subplots()
    axes.plot((0, 1), (0, 1), "--", color="grey")
    points = [(each.confidence, each.accuracy) for each in calibration.bins]
    axes.plot(*zip(*points, strict=True), "o-", clip_on=False)
    for point, each in zip(points, calibration.bins, strict=True):
        axes.annotate(f"n={each.images}", point, (-4, 7), textcoords="offset points", ha="right")
    axes.set(xlim=(0, 1), ylim=(0, 1.1), xlabel="probability given", ylabel="share right")
    axes.set_title("Calibration")
    return figure
