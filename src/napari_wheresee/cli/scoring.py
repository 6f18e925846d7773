"""`wheresee info` and `wheresee score`."""

import json
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from napari_wheresee.cli.options import ModelFolder, Mpp, NoIcc
from napari_wheresee.cli.progress import progress_display
from napari_wheresee.errors import WhereSeeError

if TYPE_CHECKING:
    from napari_wheresee.models.folder import Model
    from napari_wheresee.scoring.results import SlideResult
    from napari_wheresee.slides import Slide

AsJson = Annotated[bool, typer.Option("--json", help="Print one line of JSON for each slide.")]


def info(slide: Annotated[Path, typer.Argument(readable=False)], as_json: AsJson = False) -> None:
    """Print a slide's size, pixel size and stored levels."""
    from napari_wheresee.slides import open_slide

    with open_slide(slide, icc=False) as opened:
        levels = [[level.width, level.height] for level in opened._source.levels]
        facts = {"width": opened.width, "height": opened.height, "mpp": opened.mpp}
    if as_json:
        typer.echo(json.dumps(facts | {"levels": levels}))
        return
    pixel = f"{opened.mpp:.4g} µm per pixel" if opened.mpp else "pixel size unknown"
    typer.echo(f"{slide}: {opened.width} × {opened.height} pixels, {pixel}")
    typer.echo("levels: " + ", ".join(f"{width} × {height}" for width, height in levels))


def score(
    paths: Annotated[list[Path], typer.Argument(readable=False, help="The slides to score.")],
    mpp: Mpp = None,
    tile: Annotated[
        str | None,
        typer.Option(metavar="X,Y", help="Score only the tile centred on this level-0 pixel."),
    ] = None,
    model: ModelFolder = None,
    out: Annotated[Path | None, typer.Option(help="A folder for <stem>.geojson.")] = None,
    no_icc: NoIcc = False,
    as_json: AsJson = False,
) -> None:
    """Score all the tissue of each slide, or one tile."""
    centre = None if tile is None else _point(tile)

    from napari_wheresee.exchange.geojson import write_geojson
    from napari_wheresee.models.folder import load_model
    from napari_wheresee.scoring import results
    from napari_wheresee.slides import open_slide

    loaded = load_model(model)
    failed = False
    stems: set[str] = set()
    for path in paths:
        try:
            with open_slide(path, mpp, icc=not no_icc) as slide:
                result = _scored(slide, centre, loaded)
                typer.echo(json.dumps(results.as_json(result)) if as_json else described(result))
                if out:
                    write_geojson(out / f"{_unused(path.stem, stems)}.geojson", result, slide)
        except WhereSeeError as error:
            typer.echo(error, err=True)
            failed = True
    raise typer.Exit(int(failed))


def described(result: "SlideResult") -> str:
    if result.score is None:
        return f"{result.path}: cannot be determined. {result.reason}"
    headline = f"{result.path}: {result.score} (probability {result.confidence:.0%})"
    lines = (headline, result.caption, *result.warnings, "Research use only.")
    return "\n  ".join(filter(None, lines))


def _scored(slide: "Slide", centre: tuple[float, float] | None, model: "Model") -> "SlideResult":
    from napari_wheresee.scoring.results import as_slide_result
    from napari_wheresee.scoring.slide import score_slide
    from napari_wheresee.scoring.tile import score_tile
    from napari_wheresee.tissue.survey import survey

    with progress_display() as report:
        survey(slide, partial(report, f"Reducing {slide.name}"))
        # Without a pixel size there is no tile, and the slide's result says why.
        if centre is None or slide.mpp is None:
            return score_slide(slide, model, partial(report, f"Scoring {slide.name}"))
        return as_slide_result(str(slide.path), score_tile(slide, *centre, model))


def _point(text: str) -> tuple[float, float]:
    try:
        x, y = map(float, text.split(","))
    except ValueError:
        raise WhereSeeError(
            f"--tile takes X,Y in pixels, such as 2734,2734, not {text!r}."
        ) from None
    return x, y


def _unused(stem: str, taken: set[str]) -> str:
    """Slides of the same name must not overwrite one another's results."""
    name, copy = stem, 1
    while name.casefold() in taken:
        copy += 1
        name = f"{stem}-{copy}"
    taken.add(name.casefold())
    return name
