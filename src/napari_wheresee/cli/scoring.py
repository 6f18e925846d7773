"""`wheresee info`, `score` and `export`."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from napari_wheresee.cli.options import (
    AsJson,
    AssayName,
    ModelFolder,
    Mpp,
    NoCells,
    NoIcc,
    ProfileName,
    ResultsFolder,
    SheetFile,
    Verbose,
)
from napari_wheresee.cli.progress import progress_display
from napari_wheresee.common.errors import WhereSeeError


def info(
    slide: Annotated[Path, typer.Argument(readable=False)],
    as_json: AsJson = False,
    _verbose: Verbose = False,
) -> None:
    """Print a slide's size, pixel size and stored levels, and any other images in its file."""
    from napari_wheresee.slides import open_slide
    from napari_wheresee.slides.scenes import file_of

    with open_slide(slide, icc=False) as opened:
        levels = [[level.width, level.height] for level in opened.source.levels]
        facts = {"width": opened.width, "height": opened.height, "mpp": opened.mpp}
        assert opened.path is not None
        scenes = opened.source.scenes
        paths = scenes.paths(file_of(opened.path))
        listed = [
            {"path": str(p), **s._asdict()} for p, s in zip(paths, scenes.listed, strict=False)
        ]
    if as_json:
        more = {"levels": levels, "scenes": listed if listed[1:] else [], "notes": opened.notes}
        typer.echo(json.dumps(facts | more))
        return
    pixel = f"{opened.mpp:.4g} µm per pixel" if opened.mpp else "pixel size unknown"
    typer.echo(f"{slide}: {opened.width} × {opened.height} pixels, {pixel}")
    typer.echo("levels: " + ", ".join(f"{width} × {height}" for width, height in levels))
    for note in opened.notes:
        typer.echo(note)
    for scene in listed if listed[1:] else ():
        typer.echo("  {path}: {width} × {height} pixels  {name}".format(**scene).rstrip())


def score(
    paths: Annotated[
        list[Path], typer.Argument(readable=False, help="Slides, or folders of them.")
    ],
    mpp: Mpp = None,
    tile: Annotated[
        str | None,
        typer.Option(metavar="X,Y", help="Score only the tile centred on this level-0 pixel."),
    ] = None,
    regions: Annotated[
        Path | None,
        typer.Option(
            help="QuPath, ASAP, ImageScope or NDPA regions, or a folder with one for each slide."
        ),
    ] = None,
    region_class: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=USE", help="Take a class of the regions as include, exclude or ignore."
        ),
    ] = None,
    regions_from: Annotated[
        str | None,
        typer.Option(metavar="STAIN", help="Carry the regions of each case's slide of this stain."),
    ] = None,
    dominant: Annotated[
        bool, typer.Option("--dominant", help="Score by the largest area, not by the guideline.")
    ] = False,
    model: ModelFolder = None,
    out: Annotated[
        Path | None, typer.Option(help="A folder for the results. Slides done there are skipped.")
    ] = None,
    workers: Annotated[int | None, typer.Option(help="Score in this many processes.")] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Score on this Dask cluster.")
    ] = None,
    assay: AssayName = None,
    profile: ProfileName = None,
    no_cells: NoCells = False,
    quick: Annotated[
        bool, typer.Option("--quick", help="Stop once a sample of tiles settles the category.")
    ] = False,
    every_cell: Annotated[
        bool, typer.Option("--every-cell", help="Count every cell in the regions as tumour.")
    ] = False,
    no_control: Annotated[
        bool, typer.Option("--no-control", help="These slides carry no control tissue.")
    ] = False,
    tma: Annotated[
        bool, typer.Option("--tma", help="Find a microarray's cores, and score each by itself.")
    ] = False,
    tma_map: Annotated[
        Path | None, typer.Option(metavar="TABLE", help="Its cases, as a grid or as a list.")
    ] = None,
    sheet: SheetFile = None,
    no_icc: NoIcc = False,
    as_json: AsJson = False,
    _verbose: Verbose = False,
) -> None:
    """Score all the tissue of each slide, or one tile."""
    centre = None if tile is None else _point(tile)

    from napari_wheresee.cli.describing import describe_result
    from napari_wheresee.cohort.index import TABLE_FILE
    from napari_wheresee.cohort.run import Run
    from napari_wheresee.importing.region_classes import check_uses
    from napari_wheresee.models.folder import load_model
    from napari_wheresee.models.method import Choice
    from napari_wheresee.scoring.results.decided import Rule
    from napari_wheresee.scoring.slide import publishing

    failed, reused, count, is_stale = [], 0, 0, False
    with progress_display() as report:
        rule: Rule | None = "dominant" if dominant else None
        chosen = load_model(model).choosing(Choice(assay, not no_cells))
        run = Run(chosen, out, mpp, regions, rule, not no_icc, centre, report, every_cell)
        run = replace(run, tma=tma, tma_map=tma_map, sheet=sheet, quick=quick).with_profile(profile)
        run = replace(run, no_control=no_control, regions_from=regions_from)
        said = (each.rsplit("=", 1) if "=" in each else (each, "") for each in region_class or ())
        run = replace(run, region_classes=check_uses({name: use for name, use in said}))  # noqa: C416
        for outcome in run.over(paths, workers, scheduler):
            if out and outcome.path == out / TABLE_FILE:
                typer.echo(outcome.error, err=True)
                is_stale = True
                continue
            count, reused = count + 1, reused + outcome.reused
            if result := outcome.result:
                typer.echo(
                    json.dumps(publishing.as_json(result)) if as_json else describe_result(result)
                )
            else:
                typer.echo(outcome.error, err=True)
                failed.append(outcome.path)
    if any(path.is_dir() for path in paths) and count > 1:
        done = f"{count - len(failed)} of {count} slides done"
        earlier = f", {reused} of them by an earlier run" if reused else ""
        typer.echo(f"{done}{earlier}.", err=True)
        if failed:
            typer.echo("\n  ".join(["Failed:", *map(str, failed)]), err=True)
    raise typer.Exit(int(bool(failed) or is_stale))


def export(
    slide: Annotated[
        Path, typer.Argument(readable=False, help="Or a folder; then put NAME in each file's name.")
    ],
    files: Annotated[
        list[Path],
        typer.Argument(
            help="Each ends in .html, .geojson, .xml, .csv, .wheresee, .csv.gz or .geojson.gz, or "
            "for the whole case in .txt or .case.html."
        ),
    ],
    results: ResultsFolder = None,
    anonymous: Annotated[
        bool, typer.Option("--anonymous", help="Leave out every name and all typed text.")
    ] = False,
    _verbose: Verbose = False,
) -> None:
    """Write a review as a report, annotations, tables or layers."""
    from napari_wheresee.cases.exporting import NAME, export_stored
    from napari_wheresee.cases.sections import tray_around
    from napari_wheresee.cohort.worklist import Worklist
    from napari_wheresee.slides.finding import slide_files_at, slides_at

    # One file name can hold only one of a file's images.
    slides = slides_at(slide) if all(NAME in each.name for each in files) else slide_files_at(slide)
    is_folder, failed = slide_files_at(slide) != [slide], False
    tray = Worklist(slide) if is_folder else tray_around(slide, results)
    if results:
        tray.results.add(results)
    for outcome in export_stored(slides, files, tray, anonymous):
        written = isinstance(outcome, Path)
        typer.echo(f"Wrote {outcome}" if written else outcome, err=not written)
        failed |= not written
    raise typer.Exit(int(failed))


def _point(text: str) -> tuple[float, float]:
    try:
        x, y = map(float, text.split(","))
    except ValueError:
        raise WhereSeeError(
            f"--tile takes X,Y in pixels, such as 2734,2734, not {text!r}."
        ) from None
    return x, y
