"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

Mpp = Annotated[
    float | None, typer.Option(help="µm per pixel, where the file states none or a wrong one.")
]
ModelFolder = Annotated[Path | None, typer.Option(help="A model folder, if not the bundled one.")]
NoIcc = Annotated[bool, typer.Option("--no-icc", help="Ignore embedded colour profiles.")]
