"""`wheresee view` and `wheresee demo`."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from napari_wheresee.cli.options import AssayName, ModelFolder, Mpp, NoIcc, ProfileName, Verbose
from napari_wheresee.cli.progress import progress_display
from napari_wheresee.common.errors import WhereSeeError

_DEMO_PICTURE = Path("wheresee-demo.png")


def view(
    slides: Annotated[list[Path] | None, typer.Argument(readable=False)] = None,
    mpp: Mpp = None,
    no_icc: NoIcc = False,
    model: ModelFolder = None,
    profile: ProfileName = None,
    assay: AssayName = None,
    reader: Annotated[
        str, typer.Option(metavar="NAME", help="Keep your decisions apart, under this name.")
    ] = "",
    blind: Annotated[
        bool, typer.Option("--blind", help="Hide every answer until the whole tray is read.")
    ] = False,
    _verbose: Verbose = False,
) -> None:
    """Open napari with the WhereSee dock."""
    if blind and not reader.strip():
        raise WhereSeeError("A blind read needs the reader's name: add --reader NAME.")
    if problem := _why_no_window():
        raise WhereSeeError(f"Cannot open napari: {problem}; `wheresee score` needs no window.")
    from napari_wheresee.models.chosen import ChosenModel
    from napari_wheresee.review.reviewer import Reader
    from napari_wheresee.scoring.decision.corrections import Corrections

    chosen = ChosenModel(model).for_assay(assay)
    usual = Corrections.named(profile, *chosen.assays)
    who = Reader(reader.strip(), blind)

    from napari_wheresee.plugin import launch

    raise typer.Exit(0 if launch.view(slides or [], mpp, not no_icc, chosen, usual, who) else 1)


def demo(
    case: Annotated[
        bool, typer.Option("--case", help="Open a synthetic case: an H&E and four markers.")
    ] = False,
    _verbose: Verbose = False,
) -> None:
    """Score a tile of the synthetic sample slide. It opens in napari if there is a display."""
    if case:
        _demo_case()
        return
    if not (problem := _why_no_window()):
        from napari_wheresee.plugin import launch

        launch.demo()
        return

    from napari_wheresee.cli.describing import describe_result
    from napari_wheresee.exporting.picture import write_picture
    from napari_wheresee.models.folder import load_model
    from napari_wheresee.scoring.results.decided import as_slide_result
    from napari_wheresee.scoring.score import score_tile
    from napari_wheresee.slides import open_slide
    from napari_wheresee.slides.samples import DEMO_POINT, synthetic_slide

    with open_slide(synthetic_slide()) as slide:
        tile = score_tile(slide, *DEMO_POINT)
        typer.echo(describe_result(as_slide_result(slide.name, tile, load_model().method)))
        write_picture(_DEMO_PICTURE, tile, slide)
    typer.echo(f"Wrote {_DEMO_PICTURE} instead of opening napari: {problem}.")


def _demo_case() -> None:
    from napari_wheresee.cases.demo import synthetic_case

    with progress_display() as progress:
        folder = synthetic_case(progress=progress)
    typer.echo(f"The synthetic case is in {folder}. Delete that folder to start afresh.")
    if problem := _why_no_window():
        typer.echo(f"It is not opened in napari: {problem}.")
    else:
        view([folder])


def _why_no_window() -> str | None:
    from importlib.util import find_spec

    has_display = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    offscreen = os.environ.get("QT_QPA_PLATFORM") in ("offscreen", "minimal")
    if offscreen or (sys.platform not in ("win32", "darwin") and not has_display):
        return "there is no display"
    if not any(map(find_spec, ("PyQt6", "PySide6", "PyQt5"))):
        return "no Qt binding is installed (the qt extra brings one)"
    return None
