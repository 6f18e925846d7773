"""The `wheresee` command: argument parsing and printing. Heavy imports wait until needed."""

import gc
import io
import signal
import sys

import typer

from napari_wheresee.cli import calibrating, captions, evaluating, scoring, study, training, viewing
from napari_wheresee.common.logs import explain_error

app = typer.Typer(
    help="Scoring of HER2, ER, PR and Ki-67 that shows its evidence. For research use only.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    # Importing rich would double the time that --help takes.
    rich_markup_mode=None,
)
for command in (viewing.demo, viewing.view, scoring.info, scoring.score, scoring.export):
    app.command()(command)
app.command()(study.table)
app.command()(study.agreement)
app.command()(training.train)
app.command()(evaluating.evaluate)
app.command()(calibrating.calibrate)
app.command()(evaluating.adapt)
app.add_typer(captions.app, name="captions")


def main() -> None:
    # At the usual threshold, looking for garbage takes a tenth of the time of the imports.
    gc.set_threshold(50_000)
    for stream in (sys.stdout, sys.stderr):
        # A console that lacks a character of a file name must not cost the result.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    # Treat SIGTERM like Ctrl-C, so that half-written files are removed.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        app()
    except Exception as error:
        typer.echo(explain_error(error, "finish the command"), err=True)
        sys.exit(1)
