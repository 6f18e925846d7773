"""`wheresee evaluate` and `wheresee adapt`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from napari_wheresee.cli import training
from napari_wheresee.cli.options import AssayName, ModelFolder, NoCells, Verbose
from napari_wheresee.cli.progress import progress_display
from napari_wheresee.common.errors import WhereSeeError

AsJson = Annotated[bool, typer.Option("--json", help="Print the figures as one line of JSON.")]


def evaluate(
    labels: training.Labels,
    out: Annotated[
        Path | None, typer.Option(help="A folder for evaluation.json, .html and the folds' models.")
    ] = None,
    images: training.Images = None,
    mpp: training.ImageMpp = None,
    model: ModelFolder = None,
    assay: AssayName = None,
    no_cells: NoCells = False,
    folds: Annotated[
        int | None, typer.Option(min=2, help="Train and test in so many folds by case instead.")
    ] = None,
    marker: training.Marker = None,
    classes: training.Classes = None,
    preset: training.Preset = "default",
    config: training.ConfigFile = None,
    episodes: training.Episodes = None,
    seed: training.Seed = None,
    device: training.Device = None,
    workers: training.Workers = None,
    as_json: AsJson = False,
    _verbose: Verbose = False,
) -> None:
    """Measure a model, or a way of training, on scored images. Baselines stand beside it."""
    from napari_wheresee.assays import ASSAYS
    from napari_wheresee.models.config import BUNDLED, read_config
    from napari_wheresee.training.data.labels import read_labels
    from napari_wheresee.training.data.splits import testable, warn_of_untested

    if assay in ASSAYS and not ASSAYS[assay].is_graded:
        raise WhereSeeError(f"To compare {assay} with known results, use `wheresee agreement`.")
    options = {"marker": marker, "classes": classes, "episodes": episodes, "seed": seed}
    if folds:
        if model or not out:
            raise WhereSeeError("--folds trains its own models: give --out, and no --model.")
        labelled, settings = training.plan_training(labels, images, mpp, preset, config, options)
    elif marker or classes or episodes or config or preset != "default":
        raise WhereSeeError("Settings for training are of use only with --folds.")
    else:
        labelled = read_labels(labels, images, mpp, read_config(model or BUNDLED).classes).images
    if not (tested := testable(labelled)):
        raise WhereSeeError(f"Cannot use {labels}: none of its images is for testing.")
    warn_of_untested(labelled)

    from napari_wheresee.common.files import check_writable
    from napari_wheresee.common.pages import figure_files
    from napari_wheresee.models.folder import load_model
    from napari_wheresee.models.method import Choice
    from napari_wheresee.training.evaluation import metrics, page, predictions

    choice = Choice(assay, not (no_cells or folds))
    if out:
        figure_files(out, "evaluation")
        check_writable(out)
    loaded = None if folds else load_model(model).choosing(choice)
    predictions.check_readable(tested, loaded)
    with progress_display() as progress:
        if loaded is None:
            assert folds and out
            from napari_wheresee.training.agent.cross_validation import cross_validate
            from napari_wheresee.training.agent.run import Hardware

            hardware = Hardware(device, workers)
            evaluation = cross_validate(labelled, folds, out, settings, progress, hardware, choice)
        else:
            answers = predictions.predict(tested, loaded, progress)
            evaluation = metrics.evaluation_of(answers, loaded.config, loaded.config.name, assay)
    typer.echo(json.dumps(evaluation.model_dump()) if as_json else page.summary(evaluation))
    if out:
        page.write_evaluation(evaluation, out)
        typer.echo(f"Wrote {out / 'evaluation.html'} and evaluation.json.", err=True)


def adapt(
    labels: training.Labels,
    out: Annotated[Path, typer.Option(help="The model folder to write.")],
    images: training.Images = None,
    mpp: training.ImageMpp = None,
    model: ModelFolder = None,
    episodes: Annotated[int, typer.Option(min=1, help="Tiles to adapt on.")] = 480,
    seed: training.Seed = None,
    description: training.Description = None,
    device: training.Device = None,
    as_json: AsJson = False,
    _verbose: Verbose = False,
) -> None:
    """Fine-tune a model on a few scored images. It shows held-out agreement before and after."""
    from napari_wheresee.models.config import BUNDLED, read_config
    from napari_wheresee.training.data.labels import read_labels

    labelled = read_labels(labels, images, mpp, read_config(model or BUNDLED).classes).images

    from napari_wheresee.models.folder import load_model
    from napari_wheresee.networks.devices import choose_device
    from napari_wheresee.training.agent import adapting

    loaded, chosen = load_model(model), choose_device(device)
    with progress_display() as progress:
        result = adapting.adapt(
            loaded, labelled, out, progress, episodes, seed or 0, description, chosen
        )
    both = {name: each.model_dump() for name, each in result._asdict().items()}
    typer.echo(json.dumps(both) if as_json else f"On held-out cases\n{result.summary}")
    if result.after.agent.right <= result.before.agent.right:
        typer.echo("Adapting brought no gain on these images; keep the model you had.", err=True)
    typer.echo(f"Wrote the model to {out}.", err=True)
