"""Pages that need no other file: filling in their templates, and writing them."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel

from napari_wheresee.common.files import write_text
from napari_wheresee.common.own_files import check_is_own, has_format_version


def render_page(template: str, /, **values: Any) -> str:
    """Fill in a template, given by its path within the package. Every value is escaped."""
    import jinja2  # slow to import

    loader = jinja2.PackageLoader("napari_wheresee", ".")
    pages = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined)
    return pages.get_template(template).render(values)


def figure_files(folder: Path, stem: str) -> list[Path]:
    """Return where figures go as JSON and as a page. Raise if a user's own file is there."""
    paths = [folder / f"{stem}.{ending}" for ending in ("json", "html")]
    for path in paths:
        # An evaluation's page had no version in the first releases.
        check_is_own(path, lambda head: has_format_version(head) or b" evaluation</title>" in head)
    return paths


def write_figures(folder: Path, stem: str, figures: BaseModel, page: str) -> list[Path]:
    paths = figure_files(folder, stem)
    for path, text in zip(paths, (figures.model_dump_json(indent=2), page), strict=True):
        write_text(path, f"{text}\n")
    return paths
