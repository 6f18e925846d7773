"""Options that several commands share."""

from typing import Annotated

import typer

Mpp = Annotated[
    float | None, typer.Option(help="µm per pixel, where the file states none or a wrong one.")
]
NoIcc = Annotated[bool, typer.Option("--no-icc", help="Ignore embedded colour profiles.")]
