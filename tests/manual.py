"""The manual's pages, and the commands and tables that they show."""

import re
import shlex
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PAGES = {
    path: path.read_text("utf-8")
    for pattern in ("README.md", "docs/**/*.md", "src/napari_wheresee/models/*/MODEL_CARD.md")
    for path in sorted(ROOT.glob(pattern))
}


def commands_in(*names, with_window=False):
    """Of the pages with these names, or of all."""
    text = "\n".join(text for page, text in PAGES.items() if page.stem in names or not names)
    found = [shlex.split(each, True) for each in re.findall(r"^    wheresee (.*)$", text, re.M)]
    return [each for each in found if (each[0] in ("view", "demo")) == with_window]


def write_table(page, start, path):
    (table,) = (each for each in PAGES[ROOT / page].split("\n\n") if each.startswith(start))
    heading, _, *rows = table.replace("*", "").splitlines()
    Path(path).write_text("\n".join(row[1:-1] for row in (heading, *rows)))
