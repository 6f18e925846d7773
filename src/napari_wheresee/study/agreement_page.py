"""Agreement as a page that needs no other file, and as a few lines of text."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from napari_wheresee.common.pages import render_page, write_figures
from napari_wheresee.exporting.embedding import plot_url
from napari_wheresee.study.agreement import Agreement, Comparison
from napari_wheresee.training.evaluation.kappa import with_interval


def write_agreement(agreement: Agreement, folder: Path) -> list[Path]:
    page = render_page(
        "study/agreement.html",
        agreement=agreement,
        figure=with_interval,
        plot=lambda each: plot_url(_bland_altman(each)),
    )
    return write_figures(folder, "agreement", agreement, page)


def summary(agreement: Agreement) -> str:
    lines = []
    for each in agreement.comparisons:
        line = f"{each.assay}, {each.first} and {each.second}: the same on {each.same} of "
        line += f"{each.count} {each.of}, kappa {with_interval(each.kappa, each.kappa_interval)}"
        line += f", leaving out {each.without_result} with no result" * bool(each.without_result)
        if found := each.percentages:
            line += f", ICC {with_interval(found.icc, found.icc_interval)}"
        lines.append(f"{line}.")
    if listed := agreement.disagreements:
        waiting = sum(each.consensus is None for each in listed)
        lines.append(f"Disagreements of readers: {len(listed)}, {waiting} without a consensus.")
    return "\n".join((*lines, *agreement.warnings))


def _bland_altman(comparison: Comparison) -> Figure:
    found, figure = comparison.percentages, Figure((5.2, 3.2), layout="constrained")
    assert found is not None
    axes = figure.subplots()
    axes.scatter(np.mean(found.pairs, axis=1), np.diff(found.pairs, axis=1), s=18, alpha=0.7)
    axes.axhline(0, color="lightgrey", zorder=0)
    axes.axhline(found.mean_difference, color="black")
    for limit in found.limits_of_agreement:
        axes.axhline(limit, color="black", linestyle="--", linewidth=1)
    axes.set(xlim=(-2, 102), xlabel="mean of the two (% stained)")
    axes.set_ylabel(f"{comparison.second} less {comparison.first} (points)", parse_math=False)
    return figure
