"""`wheresee calibrate`."""

from pathlib import Path
from typing import Annotated

import typer

from napari_wheresee.cli import training
from napari_wheresee.cli.evaluating import AsJson
from napari_wheresee.cli.options import AssayName, ModelFolder, ResultsFolder, Verbose
from napari_wheresee.cli.progress import progress_display


def calibrate(
    labels: Annotated[
        Path,
        typer.Argument(
            help="A folder of signed slides, a table of path and score, or a folder for each score."
        ),
    ],
    out: Annotated[Path, typer.Option(metavar="PROFILE.json", help="The profile to write.")],
    assay: AssayName = None,
    images: training.Images = None,
    mpp: training.ImageMpp = None,
    results: ResultsFolder = None,
    model: ModelFolder = None,
    as_json: AsJson = False,
    _verbose: Verbose = False,
) -> None:
    """Fit a profile to slides of known score, and write a page that validates it."""
    from napari_wheresee.calibration import page, sources

    sources.check_destination(out)
    with progress_display() as progress:
        asked = sources.Source(labels, assay, model, images, mpp, results)
        calibrated = sources.calibrate_from(asked, out.stem, progress)
        written = sources.save(calibrated, out)
    validation = calibrated.validation
    typer.echo(validation.model_dump_json() if as_json else "\n".join(page.summary(validation)))
    typer.echo(f"Wrote {out} and {written}. Use it with --profile.", err=True)
