"""A name is planted in every field and path, and sought in every byte and name of every format."""

import gzip
from dataclasses import replace

import pytest
from arrays import write_array
from reviews import profile, region, score_into, tile, write_patchwork
from typer.testing import CliRunner

from napari_wheresee import load_model, open_slide
from napari_wheresee.cli import app
from napari_wheresee.exporting.export import FORMATS
from napari_wheresee.microarray.cores import CaseMap
from napari_wheresee.review.editor import Editor
from napari_wheresee.review.record import Case
from napari_wheresee.review.reviewer import remember_reviewer
from napari_wheresee.review.signing import Judgement
from napari_wheresee.scoring.decision.corrections import Corrections
from napari_wheresee.scoring.results.reasons import Code
from napari_wheresee.scoring.slide.filling import fill, start_map

NAME = "Zebedee"
SAID = Judgement("1+", comment=NAME, amendment_reason=NAME)


def reviewed_slide(path):
    slide, model = open_slide(write_patchwork(path, "03", "11")), load_model()
    editor = Editor(slide)
    editor.set_regions([region(0, 0, 2048, 2048, name=NAME)])
    model = replace(
        model, config=model.config.model_copy(update={"name": NAME, "trained_on": NAME})
    )
    *sound, last = (whole := score_into(editor, slide, model).review.score_map).tiles
    damaged = replace(last, refusal=Code.DAMAGED(path.name, 1, 2), cells=None, tumour_map="")
    editor.keep_map(replace(whole, tiles=(*sound, damaged)))
    editor.edit_caption(tile(editor, 1), NAME)
    editor.give_score(tile(editor, 2), "1+")
    editor.give_reason(tile(editor, 2), NAME)
    yield editor
    editor.sign_off(NAME, SAID)
    editor.amend()
    editor.sign_off(NAME, SAID)


def reviewed_array(path):
    write_array(path, [["0", "3+"]])
    slide, model = open_slide(path), load_model()
    editor, start = Editor(slide), start_map(slide, model, cores=True)
    array = replace(start.array, case_map=CaseMap(1, 2, {"A1": NAME, "A2": NAME.upper()}))
    editor.keep_map(fill(start.over_cores(array), slide, model, ()))
    yield editor
    editor.sign_core(array.cores[0], NAME, SAID)


@pytest.mark.parametrize("steps", [reviewed_slide, reviewed_array])
def test_no_export_holds_the_name(tmp_path, steps):
    (tray := tmp_path / NAME).mkdir()
    remember_reviewer(NAME)
    for editor in steps(tray / f"{NAME}.tif"):
        editor.set_case(Case(*[NAME] * 4))
        editor.correct("Move", Corrections(profile(NAME, weak=0.21)))
    editor.close()

    def exported(folder, *options):
        names = [str(tmp_path / folder / f"NAME{suffix}") for suffix in FORMATS]
        assert CliRunner().invoke(app, ["export", str(tray), *names, *options]).exit_code == 0
        files = sorted((tmp_path / folder).iterdir())
        unpacked = (gzip.decompress(f.read_bytes()) if f.suffix == ".gz" else b"" for f in files)
        return [
            (f.name.encode() + f.read_bytes() + more).lower()
            for f, more in zip(files, unpacked, strict=True)
        ]

    named, anonymous = exported("named"), exported("anonymous", "--anonymous")
    assert len(named) == len(anonymous) > len(FORMATS)
    assert all(each.count(NAME.lower().encode()) > 1 for each in named)
    assert not any(NAME.lower().encode() in each for each in anonymous)
    assert any(b"1+" in each and b"a reviewer" in each for each in anonymous)
