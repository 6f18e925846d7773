"""Working the study of tests/study/conftest.py."""

import json
from pathlib import Path

import pandas as pd
from typer.testing import CliRunner

from napari_wheresee import open_slide
from napari_wheresee.cli import app
from napari_wheresee.cohort.worklist import Worklist
from napari_wheresee.review.editor import Editor
from napari_wheresee.review.record import Controls
from napari_wheresee.review.reviewer import Reader
from napari_wheresee.review.signing import Judgement


def run(*arguments):
    return CliRunner().invoke(app, arguments, catch_exceptions=False)


def editor_of(name, reader="", blind=False):
    with open_slide(f"slides/{name}.tif") as slide:
        editor = Editor(slide, Reader(reader, blind))
    editor.adopt(Worklist(Path("slides")).results.of(slide.path, editor.review.slide))
    return editor


def sign(name, reader, score, percent=None, blind=True, comment=""):
    editor = editor_of(name, reader, blind and bool(reader))
    editor.set_controls(Controls.ADEQUATE)
    editor.sign_off("C", Judgement(score, None, percent, comment))
    editor.close()


def tables():
    run("table", "slides", "t.csv")
    read = [pd.read_csv(f, dtype=str, keep_default_na=False) for f in ("t.csv", "t.cases.csv")]
    return read[0].set_index("slide"), read[1].set_index("case")


def agreement(*arguments):
    found = json.loads(run("agreement", "slides", "--json", *arguments).stdout)
    return found | {"by": {(c["assay"], c["first"], c["second"]): c for c in found["comparisons"]}}
