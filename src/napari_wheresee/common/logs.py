"""The log file, what the console shows of it, and errors that nobody foresaw."""

import logging
import sys
from collections.abc import Sequence
from contextlib import suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path

from napari_wheresee.common.errors import WhereSeeError, cause_of

_PACKAGE = logging.getLogger("napari_wheresee")
# For what is no problem, but must not go unseen.
NOTICE = logging.INFO + 5
logging.addLevelName(NOTICE, "NOTICE")
_FILE_BYTES = 2_000_000
_FILE, _CONSOLE = "wheresee file", "wheresee console"


def log_file() -> Path:
    # It brings pydantic, which `--help` can do without.
    from napari_wheresee.common.files import data_folder

    return data_folder() / "wheresee.log"


def log_to_file() -> None:
    """Start the log file of the command and the dock. Other programs set up their own logging."""
    _PACKAGE.setLevel(logging.INFO)
    # Work goes on without a log.
    with suppress(OSError):
        log_file().parent.mkdir(parents=True, exist_ok=True)
        handler = _FileHandler(log_file(), "a", _FILE_BYTES, 1, "utf-8", errors="backslashreplace")
        handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(name)s: %(message)s"))
        _install(_FILE, handler)


def log_to_console(verbose: bool) -> None:
    """Print notices and warnings, and if `verbose` each step and each traceback too."""
    handler = _ConsoleHandler()
    # An error has a sentence of its own on the console.
    handler.addFilter(lambda record: verbose or record.levelno in (NOTICE, logging.WARNING))
    _install(_CONSOLE, handler)


class _FileHandler(RotatingFileHandler):
    """Ignores errors of writing, which on a full disk would hide the one message that says so."""

    def handleError(self, record: logging.LogRecord) -> None:
        if not isinstance(sys.exception(), OSError):
            super().handleError(record)

    def close(self) -> None:
        with suppress(OSError):
            super().close()


class _ConsoleHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # Looked up each time, because a progress bar stands in for it to keep lines whole.
        print(self.format(record), file=sys.stderr)


def _install(name: str, handler: logging.Handler) -> None:
    for earlier in [each for each in _PACKAGE.handlers if each.name == name]:
        _PACKAGE.removeHandler(earlier)
        earlier.close()
    handler.name = name
    _PACKAGE.addHandler(handler)


def explain_error(error: BaseException, task: str) -> str:
    """Log any error and return a sentence for it. `task` is what failed, such as "score a.tif"."""
    if isinstance(error, WhereSeeError):
        _PACKAGE.info("%s", error)
        return str(error)
    _PACKAGE.error("Cannot %s.", task, exc_info=error)
    if isinstance(error, MemoryError):
        return f"Cannot {task}: there is not enough memory."
    logged = any(each.name == _FILE for each in _PACKAGE.handlers)
    where = f"; the details are in {log_file()}" if logged else ""
    cause = f"{type(error).__name__}: {cause_of(error)}"
    return f"Cannot {task}: an unexpected error occurred ({cause}){where}."


def warn_left_out(log: logging.Logger, items: Sequence[object], noun: str, cause: str) -> None:
    """Say in one line that some of the user's data will not be used, if there is any such."""
    if len(items) == 1:
        log.warning("Left out the %s %s: %s.", noun, items[0], cause)
    elif items:
        log.warning("Left out %d %ss, such as %s: %s.", len(items), noun, items[0], cause)
