import cv2
import numpy as np
import pytest
from images import AREAS

from napari_wheresee import load_model, score_tile
from napari_wheresee.captions.phrases import text_of
from napari_wheresee.captions.tiles.checks import claims_that_fit_the_glimpses
from napari_wheresee.captions.tiles.claims import Claim
from napari_wheresee.captions.tiles.decoding import Observed
from napari_wheresee.captions.tiles.measures import Measures, measure_glimpse
from napari_wheresee.captions.tiles.writing import write_phrases
from napari_wheresee.models.folder import caption_decoder
from napari_wheresee.scoring.results.decided import as_slide_result
from napari_wheresee.scoring.slide.publishing import as_json
from napari_wheresee.tissue.stains import DAB, HAEMATOXYLIN

from bundled_training.captions.reports import claims_of_glimpses

CLEAR, PALE = Measures(0.02, 0.01, 0, 0), Measures(0.2, 0.15, 0.03, 0)
DARK = Measures(1.9, 1.3, 0.6, 14)


def said(names):
    return [Claim[name] for name in names.split()]


def cells(ring=0.0, fill=0.0, sweep=360, colour=DAB):
    picture = np.zeros((128, 128), np.float32)
    for centre in [(x, y) for x in (24, 64, 104) for y in (24, 64, 104)]:
        cv2.circle(picture, centre, 14, fill, -1)
        cv2.ellipse(picture, centre, (14, 14), 0, 0, sweep, fill + ring, 3)
    return measure_glimpse(picture[..., None] * np.float32(colour), 0.46)


def test_measures_tell_rings_from_arcs_filled_cells_and_other_colours():
    assert cells(ring=0.8) == pytest.approx((0.8, 0.8, 0, 9), abs=0.05)
    assert cells(ring=0.2, sweep=200) == pytest.approx((0.2, 0.2, 0, 0), abs=0.03)
    assert cells(fill=0.6) == pytest.approx((0.6, 0, 0.6, 0), abs=0.06)
    for colour in (HAEMATOXYLIN, (0.6, 0.6, 0.6)):
        assert cells(ring=0.8, colour=colour) == pytest.approx((0, 0, 0, 0), abs=0.01)


@pytest.mark.parametrize(
    ("glimpses", "grade", "fitting"),
    [
        ([DARK] * 6, 3, "INTENSE COMPLETE CYTOPLASM"),
        ([DARK] * 6, 2, "COMPLETE CYTOPLASM"),
        ([DARK] + [CLEAR] * 5, 3, "INTENSE COMPLETE CYTOPLASM"),
        ([PALE] * 6, 1, "FAINT INCOMPLETE"),
        ([PALE] * 6, 3, ""),
        ([CLEAR] * 6, 1, "INCOMPLETE"),
        ([CLEAR] * 6, 0, "UNSTAINED INCOMPLETE"),
        ([CLEAR] * 5 + [DARK], 0, "INCOMPLETE CYTOPLASM"),
    ],
)
def test_claims_are_held_to_the_grade_and_the_measured_stain(glimpses, grade, fitting):
    assert claims_that_fit_the_glimpses(glimpses, grade) == {Claim.SILENT, *said(fitting)}


def test_synthetic_text_follows_the_darkest_glimpses():
    traits = np.array([[2, 1, 0, 0]] * 2 + [[2, 0, 2, 0]] + [[1, 0, 1, 0]] * 3)
    claims, bearing = claims_of_glimpses(traits)
    assert {*claims.values()} == {*said("MODERATE COMPLETE CYTOPLASM")}
    assert np.flatnonzero(bearing).tolist() == [0, 1, 2]


def test_glimpses_that_only_graze_stained_cells_leave_a_claim_unsettled():
    faint, none, grazing = [1, 0, 0, 0], [0, -1, 0, 0], [-1, -1, 0, 0]
    tiles = [[faint] * 5 + [grazing], [faint] * 4 + [grazing, none], [none] * 5 + [grazing]]
    assert [len(claims_of_glimpses(np.array(each))[0]) for each in tiles] == [3, 3, 0]


def test_the_phrases_point_at_the_one_stained_glimpse():
    seen = Observed([CLEAR] * 4 + [DARK, CLEAR], (0, 0, 0.1, 0.9))
    phrases = write_phrases(caption_decoder(), seen)
    assert text_of(phrases).startswith("Intense, complete membrane staining in the glimpses.")
    assert {phrase.attended for phrase in phrases} == {(4,)}


@pytest.mark.parametrize(("glimpse", "grade"), [(DARK, 0), (DARK, 1), (PALE, 3), (CLEAR, 2)])
def test_nothing_is_said_where_the_score_and_the_stain_contradict_each_other(glimpse, grade):
    assert write_phrases(caption_decoder(), Observed([glimpse] * 6, np.eye(4)[grade])) == ()


def test_a_tiles_phrases_make_its_caption_and_reach_the_json(sample):
    alone = score_tile(sample, *AREAS["3+"], cells=False)
    (tile,) = as_json(as_slide_result("", alone, load_model().method))["tiles"]
    assert tile["caption_source"] == "model"
    assert " ".join(phrase["text"] for phrase in tile["phrases"]) == tile["caption"]
    assert all(sum(phrase["attention"]) == pytest.approx(1) for phrase in tile["phrases"])
    assert all(phrase["attended"] for phrase in tile["phrases"])


@pytest.mark.parametrize(("check", "cells"), [("count", True), ("glimpses", False)])
def test_a_caption_that_is_not_borne_out_gives_way_to_measurements(
    sample, monkeypatch, check, cells
):
    monkeypatch.setattr(
        f"napari_wheresee.captions.tiles.checks.claims_that_fit_the_{check}", lambda *_: set()
    )
    tile = score_tile(sample, *AREAS["3+"], cells=cells)
    assert (tile.caption_source, tile.caption[:10]) == ("measurements", "Measured, ")
    assert float(tile.phrases[1].text.split()[-1].rstrip(",")) > 1


def test_an_unscored_tile_has_a_reason_and_no_description(sample):
    tile = score_tile(sample, -5000, -5000)
    assert tile.reason
    assert (tile.caption, tile.caption_source, tile.phrases) == (None, None, ())
