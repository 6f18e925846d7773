"""Fills in the templates of pages that need no other file."""

from typing import Any


def render_page(template: str, /, **values: Any) -> str:
    """Fill in a template, given by its path within the package. Every value is escaped."""
    import jinja2  # slow to import

    loader = jinja2.PackageLoader("napari_wheresee", ".")
    pages = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined)
    return pages.get_template(template).render(values)
