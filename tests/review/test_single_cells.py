import csv
import gzip
import json
from collections import Counter

import numpy as np
import pytest
from images import write_pyramid
from reviews import MPP, over_tile, profile, region, score_into, scored_editor

from napari_wheresee import WhereSeeError, load_model, open_slide
from napari_wheresee.assays import DEFAULT
from napari_wheresee.cells.table import places_of
from napari_wheresee.exporting.export import export
from napari_wheresee.review.counted_cells import patients_cells
from napari_wheresee.review.editor import Editor
from napari_wheresee.scoring.decision.corrections import Corrections, Stroke
from napari_wheresee.scoring.tile.looking_again import cell_at, missed_cells


def all_cells(editor):
    return np.concatenate([cells for _, cells in patients_cells(editor.findings)])


def strong_cells(editor):
    cells = all_cells(editor)
    return cells[(cells["grade"] == 3) & (cells["x"] > 1200) & (cells["y"] > 1200)]


def between_cells(editor, slide):
    places, known = np.mgrid[1300:1700:9, 1300:1700:9].reshape(2, -1).T, all_cells(editor)
    apart = np.linalg.norm(places[:, None] - places_of(known), axis=2).min(axis=1)
    return cell_at(slide, *places[apart.argmax()], load_model().finder, DEFAULT)


def test_edits_are_counted_kept_and_marked_as_a_persons_in_the_exports(editor, slide, tmp_path):
    machine, (first, second, third) = editor.findings.machine, strong_cells(editor)[[0, 20, 40]]
    editor.class_cell(first, 1)
    editor.class_cell(second, None)
    editor.remove_cell(third)
    editor.add_cell(added := between_cells(editor, slide))
    editor.class_cell(added, 2)
    editor.close()
    findings = Editor(slide).findings
    now, was = findings.reviewed.cells, machine.cells
    changes = {name: now.by_class[name] - cells for name, cells in was.by_class.items()}
    assert (changes, now.total) == ({"0": 0, "1+": 1, "2+": 1, "3+": -3}, was.total)
    assert findings.machine.cells == was
    with gzip.open(export(tmp_path / "a.csv.gz", findings, slide)[0], "rt") as file:
        touches = Counter(row["by_person"] for row in csv.DictReader(file))
    assert touches == {"": now.total - 3, "classed": 2, "added": 1}
    (path,) = export(tmp_path / "a.geojson.gz", findings, slide)
    features = json.loads(gzip.decompress(path.read_bytes()))["features"]
    assert [each["properties"].get("name") for each in features].count("Added by a person") == 1
    assert "classed: 4." in export(tmp_path / "a.html", findings, slide)[0].read_text("utf-8")


def test_a_clicked_cell_is_measured_as_the_count_measures_it(editor, slide):
    for cell in strong_cells(editor)[::25]:
        again = cell_at(slide, cell["x"], cell["y"], load_model().finder, DEFAULT)
        assert again["darkness"] == pytest.approx(cell["darkness"], rel=0.1)


def test_a_class_outlasts_a_profile_and_a_later_stroke_says_what_is_tumour(editor):
    editor.class_cell(cell := strong_cells(editor)[0], 3)
    strict, edits = profile(intense=2), editor.review.corrections.cells
    editor.correct("", Corrections(strict))
    assert cell["x"] not in strong_cells(editor)["x"]
    editor.correct("", Corrections(strict, cells=edits))
    assert cell["x"] in strong_cells(editor)["x"]
    editor.brush(over_tile(1, 1, False))
    assert editor.findings.reviewed.cells.by_class["3+"] == 0


def test_an_added_cell_counts_once_and_only_where_cells_are_counted(editor, slide):
    editor.add_cell(cell := between_cells(editor, slide))
    x, y = cell["x"], cell["y"]
    editor.set_regions([region(x - 90, y - 90, x + 90, y + 90, include=False)])
    findings = score_into(editor, slide).findings
    assert findings.reviewed.cells == findings.machine.cells
    with pytest.raises(WhereSeeError, match="No cells are counted there"):
        editor.add_cell(cell)
    editor.set_regions([region(x - 90, y - 90, x + 90, y + 90)])
    findings = score_into(editor, slide).findings
    assert findings.reviewed.cells.total == findings.machine.cells.total + 1


def test_a_stroke_looks_again_only_where_hardly_any_nuclei_were_found(editor, slide, tmp_path):
    stroke, finder = Stroke(((1300, 1500), (1700, 1500)), 60, True), load_model().finder
    known = editor.known_cells(slide.bounds)
    assert not len(missed_cells(slide, stroke.shape, known, finder, DEFAULT))
    pale = 240 - (240 - slide.read_region(0, 0, 1024, 1024).astype(float)) * 0.07
    pale[:, :300] = slide.read_region(0, 0, 300, 1024)
    with open_slide(write_pyramid(tmp_path / "pale.tif", pale.astype(np.uint8), MPP)) as other:
        faint, stroke = scored_editor(other), Stroke(((450, 400), (900, 600)), 90, True)
        before = faint.findings.reviewed.cells
        missed = missed_cells(other, stroke.shape, faint.known_cells(other.bounds), finder, DEFAULT)
        assert faint.brush(stroke, missed) == len(missed) > 10
        assert faint.findings.reviewed.cells.total == before.total + len(missed)
        faint.close()
    apart = np.linalg.norm(places_of(missed)[:, None] - places_of(known), axis=2).min(axis=1)
    assert (apart * MPP < 4).mean() > 0.7
