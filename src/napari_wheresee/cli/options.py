"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from napari_wheresee.common.logs import log_to_console, log_to_file


def _start_logging(verbose: bool) -> None:
    log_to_file()
    log_to_console(verbose)


# Every command takes it, and its callback runs whether or not it is given.
Verbose = Annotated[
    bool,
    typer.Option("--verbose", callback=_start_logging, help="Print each step, as the log does."),
]
Mpp = Annotated[
    float | None, typer.Option(help="µm per pixel, where the file states none or a wrong one.")
]
ModelFolder = Annotated[Path | None, typer.Option(help="A model folder, if not the bundled one.")]
AssayName = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help="her2-breast (the default), her2-gastric-resection, her2-gastric-biopsy, er, pr "
        "or ki67.",
    ),
]
ProfileName = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="A laboratory's cut-offs: a saved profile, or its file."),
]
NoCells = Annotated[
    bool, typer.Option("--no-cells", help="Count no cells: the agent scores alone.")
]
NoIcc = Annotated[bool, typer.Option("--no-icc", help="Ignore embedded colour profiles.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, one line for each result.")]
ResultsFolder = Annotated[
    Path | None, typer.Option(help="The --out folder of `score`, for slides that have no review.")
]
SheetFile = Annotated[
    Path | None,
    typer.Option(
        metavar="TABLE", help="A table with the columns slide, case, assay and any block."
    ),
]
