"""`wheresee table` and `wheresee agreement`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from napari_wheresee.cli.options import AsJson, ResultsFolder, SheetFile, Verbose
from napari_wheresee.cli.progress import progress_display

if TYPE_CHECKING:
    from napari_wheresee.study.specimens import Specimen

Slides = Annotated[Path, typer.Argument(readable=False, help="A folder of slides, or one slide.")]


def table(
    slides: Slides,
    file: Annotated[Path, typer.Argument(help="It ends in .xlsx or .csv.")],
    results: ResultsFolder = None,
    sheet: SheetFile = None,
    _verbose: Verbose = False,
) -> None:
    """Write a study's results, with a row for each slide or core and for each case."""
    from napari_wheresee.study.specimens import problems_of
    from napari_wheresee.study.table_files import check_target, write_study

    check_target(file)
    specimens = _specimens(slides, results, sheet)
    for path in write_study(file, specimens):
        typer.echo(f"Wrote {path}")
    for line in problems_of(specimens):
        typer.echo(line, err=True)
    raise typer.Exit(int(any(each.basis is None for each in specimens)))


def agreement(
    slides: Slides,
    reference: Annotated[
        Path | None,
        typer.Option(metavar="TABLE", help="Known results: slide or case, and score or percent."),
    ] = None,
    results: ResultsFolder = None,
    sheet: SheetFile = None,
    out: Annotated[
        Path | None, typer.Option(help="A folder for agreement.json and agreement.html.")
    ] = None,
    as_json: AsJson = False,
    _verbose: Verbose = False,
) -> None:
    """Compare the readers, the machine and a reference table."""
    from napari_wheresee.study import agreement_page
    from napari_wheresee.study.agreement import agreement_of
    from napari_wheresee.study.reference import read_reference

    specimens = _specimens(slides, results, sheet)
    found = agreement_of(specimens, read_reference(reference, specimens) if reference else None)
    typer.echo(found.model_dump_json() if as_json else agreement_page.summary(found))
    for path in agreement_page.write_agreement(found, out) if out else ():
        typer.echo(f"Wrote {path}", err=as_json)


def _specimens(folder: Path, results: Path | None, sheet: Path | None) -> "list[Specimen]":
    from napari_wheresee.cohort.sheet import Sheet
    from napari_wheresee.cohort.worklist import Worklist
    from napari_wheresee.common.errors import WhereSeeError
    from napari_wheresee.study.gathering import specimens_of

    if not folder.exists():
        raise WhereSeeError(f"Cannot open {folder}: there is no such file or folder.")
    tray = Worklist(folder)
    if results:
        tray.results.add(results)
    with progress_display() as progress:
        listed = Sheet(sheet, tray.slides) if sheet else None
        return specimens_of(folder, tray.slides, tray.results, listed, progress)
