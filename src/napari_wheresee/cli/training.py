"""`wheresee train`, and the options that it shares with `evaluate` and `adapt`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from napari_wheresee.cli.options import Verbose
from napari_wheresee.cli.progress import progress_display

if TYPE_CHECKING:
    from napari_wheresee.training.config import TrainingConfig
    from napari_wheresee.training.data.labels import LabelledImage

Labels = Annotated[
    Path, typer.Argument(help="A CSV or xlsx table of path and score, or a folder for each score.")
]
Images = Annotated[
    Path | None, typer.Option(help="Where the table's paths start, if not beside it.")
]
ImageMpp = Annotated[
    float | None, typer.Option(help="µm per pixel, for images that the table gives none.")
]
Marker = Annotated[str | None, typer.Option(help="What is stained, if not HER2.")]
Classes = Annotated[
    str | None, typer.Option(metavar="A,B,…", help="The scores, from weakest to strongest.")
]
Preset = Annotated[str, typer.Option(help="default, or paper for the published settings.")]
ConfigFile = Annotated[Path | None, typer.Option(help="A TOML or JSON file of settings.")]
Episodes = Annotated[
    int | None, typer.Option(min=1, help="Tiles to train on.", show_default="50000")
]
Seed = Annotated[int | None, typer.Option(min=0, show_default="0")]
Device = Annotated[str | None, typer.Option(help="cuda, mps or cpu.", show_default="the fastest")]
Workers = Annotated[
    int | None, typer.Option(min=0, help="Processes that cut tiles.", show_default="spare cores")
]
Description = Annotated[
    str | None, typer.Option(help="What the images are, shown wherever the model is used.")
]


def train(
    labels: Labels,
    out: Annotated[Path, typer.Option(help="The model folder to write. A killed run resumes.")],
    images: Images = None,
    mpp: ImageMpp = None,
    marker: Marker = None,
    classes: Classes = None,
    preset: Preset = "default",
    config: ConfigFile = None,
    episodes: Episodes = None,
    seed: Seed = None,
    description: Description = None,
    device: Device = None,
    workers: Workers = None,
    _verbose: Verbose = False,
) -> None:
    """Train an agent on scored slides or patches."""
    options = {"marker": marker, "classes": classes, "episodes": episodes, "seed": seed}
    labelled, settings = plan_training(labels, images, mpp, preset, config, options)

    from napari_wheresee.training.agent import run

    with progress_display() as progress:
        run.train(labelled, out, settings, progress, description, run.Hardware(device, workers))
    typer.echo(f"Wrote the model, its card and its curves to {out}.")


def plan_training(
    labels: Path,
    images: Path | None,
    mpp: float | None,
    preset: str,
    file: Path | None,
    options: dict[str, Any],
) -> tuple[list["LabelledImage"], "TrainingConfig"]:
    """Return the images and settings, checked before torch loads so that mistakes show at once."""
    from napari_wheresee.assays import assays_for
    from napari_wheresee.training.config import TrainingConfig, gather_settings
    from napari_wheresee.training.data.labels import read_labels

    if options["classes"]:
        options = options | {"classes": [name.strip() for name in options["classes"].split(",")]}
    settings = gather_settings(preset, file, options)
    stated = TrainingConfig.of(settings)
    known = "classes" in settings or assays_for(stated.marker, stated.classes)
    found = read_labels(labels, images, mpp, stated.classes if known else None)
    return found.images, TrainingConfig.of(settings | {"classes": found.classes})
