"""`wheresee train`."""

from pathlib import Path
from typing import Annotated

import typer

from napari_wheresee.cli.progress import progress_display


def train(
    labels: Annotated[
        Path, typer.Argument(help="A CSV table of path and score, or a folder for each score.")
    ],
    out: Annotated[Path, typer.Option(help="The model folder to write. A killed run resumes.")],
    images: Annotated[
        Path | None, typer.Option(help="Where the table's paths start, if not beside it.")
    ] = None,
    mpp: Annotated[
        float | None, typer.Option(help="µm per pixel, for images that the table gives none.")
    ] = None,
    episodes: Annotated[int, typer.Option(min=1, help="Tiles to train on.")] = 50_000,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    description: Annotated[
        str | None, typer.Option(help="What the images are, shown wherever the model is used.")
    ] = None,
) -> None:
    """Train a HER2 agent and its captioner on scored images and synthetic tiles."""
    from napari_wheresee.training.labels import read_labels

    labelled = read_labels(labels, images, mpp)

    from napari_wheresee.training import run
    from napari_wheresee.training.config import TrainingConfig

    with progress_display() as report:
        run.train(labelled, out, TrainingConfig.sized(episodes, seed), report, description)
    typer.echo(f"Wrote the model to {out}.")
