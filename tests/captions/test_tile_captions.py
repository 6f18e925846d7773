import json

import cv2
import numpy as np
import pytest
import torch
from images import AREAS

from napari_wheresee import load_model, open_slide, score_tile
from napari_wheresee.captions.glimpses.checks import fits_score, fits_stain
from napari_wheresee.captions.glimpses.claims import Claim
from napari_wheresee.captions.glimpses.measures import Measures, measure
from napari_wheresee.captions.glimpses.rating import CaptionRater, evidence_of
from napari_wheresee.networks.weights import Weights, arrays_of
from napari_wheresee.scoring.results.decided import as_slide_result
from napari_wheresee.scoring.slide.publishing import as_json
from napari_wheresee.scoring.tile import captioning
from napari_wheresee.tissue.stains import DAB, HAEMATOXYLIN
from napari_wheresee.training.captions.glimpses import Examples, fit_captioner
from napari_wheresee.training.data.synthetic.reports import claims_of

CLEAR, PALE = Measures(0.02, 0.01, 0, 0), Measures(0.2, 0.15, 0.03, 0)
DARK = Measures(1.9, 1.3, 0.6, 14)


def said(names):
    return [Claim[name] for name in names.split()]


def cells(ring=0.0, fill=0.0, sweep=360, colour=DAB):
    picture = np.zeros((128, 128), np.float32)
    for centre in [(x, y) for x in (24, 64, 104) for y in (24, 64, 104)]:
        cv2.circle(picture, centre, 14, fill, -1)
        cv2.ellipse(picture, centre, (14, 14), 0, 0, sweep, fill + ring, 3)
    return measure(picture[..., None] * np.float32(colour), 0.46)


def test_measures_tell_rings_from_arcs_filled_cells_and_other_colours():
    assert cells(ring=0.8) == pytest.approx((0.8, 0.8, 0, 9), abs=0.05)
    assert cells(ring=0.2, sweep=200) == pytest.approx((0.2, 0.2, 0, 0), abs=0.03)
    assert cells(fill=0.6) == pytest.approx((0.6, 0, 0.6, 0), abs=0.06)
    for colour in (HAEMATOXYLIN, (0.6, 0.6, 0.6)):
        assert cells(ring=0.8, colour=colour) == pytest.approx((0, 0, 0, 0), abs=0.01)


@pytest.mark.parametrize(
    ("claims", "scores"),
    [
        ("NO_MEMBRANES", ["0"]),
        ("FAINT INCOMPLETE FEW", ["0", "1+"]),
        ("FAINT INCOMPLETE MOST", ["1+"]),
        ("FAINT COMPLETE MOST", []),
        ("MODERATE COMPLETE FEW", ["2+"]),
        ("INTENSE INCOMPLETE MOST", ["2+"]),
        ("INTENSE COMPLETE FEW", ["2+", "3+"]),
        ("INTENSE COMPLETE MOST", ["3+"]),
    ],
)
def test_which_scores_a_pattern_goes_with(claims, scores):
    caption = said(f"{claims} PALE_CYTOPLASM")
    assert [score for score in ("0", "1+", "2+", "3+") if fits_score(caption, score)] == scores


@pytest.mark.parametrize(
    ("claims", "glimpses", "fits"),
    [
        ("INTENSE COMPLETE MOST STRONG_CYTOPLASM", [DARK] * 6, True),
        ("MODERATE COMPLETE MOST STRONG_CYTOPLASM", [DARK] * 6, False),
        ("INTENSE INCOMPLETE MOST STRONG_CYTOPLASM", [DARK] * 6, False),
        ("INTENSE COMPLETE FEW STRONG_CYTOPLASM", [DARK] * 6, False),
        ("INTENSE COMPLETE MOST PALE_CYTOPLASM", [DARK] * 6, False),
        ("INTENSE COMPLETE FEW STRONG_CYTOPLASM", [DARK] + [CLEAR] * 5, True),
        ("INTENSE COMPLETE MOST STRONG_CYTOPLASM", [DARK] + [CLEAR] * 5, False),
        ("INTENSE COMPLETE FEW STRONG_CYTOPLASM", [CLEAR] * 5 + [DARK], False),
        ("FAINT INCOMPLETE MOST PALE_CYTOPLASM", [PALE] * 6, True),
        ("FAINT COMPLETE MOST PALE_CYTOPLASM", [PALE] * 6, False),
        ("FAINT INCOMPLETE MOST PALE_CYTOPLASM", [CLEAR] * 6, False),
        ("NO_MEMBRANES PALE_CYTOPLASM", [CLEAR] * 6, True),
        ("NO_MEMBRANES PALE_CYTOPLASM", [CLEAR] * 5 + [DARK], False),
    ],
)
def test_claims_are_held_to_the_measured_stain(claims, glimpses, fits):
    on_the_first = [np.eye(6)[0]] * len(said(claims))
    assert fits_stain(said(claims), on_the_first, glimpses) == fits


def test_synthetic_text_follows_the_darkest_glimpses():
    traits = np.array([[[2, 1, 0, 0]] * 2 + [[2, 0, 2, 0]] + [[1, 0, 1, 0]] * 3])
    claims, bearing = claims_of(traits)
    assert claims[0].tolist() == said("MODERATE COMPLETE SEVERAL STRONG_CYTOPLASM")
    assert [np.flatnonzero(each).tolist() for each in bearing[0]] == [
        [0, 1, 2],
        [0, 1],
        [0, 1, 2],
        [2],
    ]


def test_glimpses_that_only_graze_stained_cells_leave_a_claim_unsettled():
    faint, none, grazing = [1, 0, 0, 0], [0, -1, 0, 0], [-1, -1, 0, 0]
    tiles = [[faint] * 5 + [grazing], [faint] * 4 + [grazing, none], [none] * 5 + [grazing]]
    settled = claims_of(np.array(tiles))[0] != -1
    assert settled.tolist() == [[True] * 4, [True, True, False, True], [False] * 4]


def test_training_teaches_the_phrases_and_where_to_look():
    kinds = torch.tensor([[0, -1, 0, 0], [3, 1, 2, 0]])
    stained = (torch.rand(200, 6, generator=torch.manual_seed(0)) < torch.rand(200, 1) - 0.2).long()
    features, measures = torch.eye(2), torch.tensor([CLEAR, DARK])
    examples = Examples(features[stained], measures[stained], kinds[stained])
    decoder = fit_captioner(examples, 20, 0, lambda *_: None)
    rater = CaptionRater(decoder.config, 2, Weights(arrays_of(decoder)))

    def best(*glimpses):
        return rater.candidates(evidence_of(features.numpy(), measures.numpy())[list(glimpses)])[0]

    assert list(best(0, 0, 0, 0, 0, 0).claims) == said("NO_MEMBRANES PALE_CYTOPLASM")
    assert list(best(1, 1, 1, 1, 1, 1).claims) == said("INTENSE COMPLETE MOST STRONG_CYTOPLASM")
    focus = best(0, 0, 0, 0, 1, 0)
    assert list(focus.claims) == said("INTENSE COMPLETE FEW STRONG_CYTOPLASM")
    assert all(weights[4] > 0.8 for weights in focus.attention)


def test_a_tiles_phrases_make_its_caption_and_reach_the_json(sample):
    alone = score_tile(sample, *AREAS["3+"], cells=False)
    (tile,) = as_json(as_slide_result("", alone, load_model().method))["tiles"]
    assert tile["caption_source"] == "model"
    assert " ".join(phrase["text"] for phrase in tile["phrases"]) == tile["caption"]
    assert all(sum(phrase["attention"]) == pytest.approx(1) for phrase in tile["phrases"])
    assert (tile["phrases"][2]["text"], len(tile["phrases"][2]["attended"]) >= 5) == (
        "in most glimpses.",
        True,
    )


def test_a_caption_that_would_contradict_the_score_gives_way_to_measurements(sample, monkeypatch):
    write = captioning.write_caption
    monkeypatch.setattr(captioning, "write_caption", lambda *given: write(*given[:-1], "0"))
    tile = score_tile(sample, *AREAS["3+"], cells=False)
    assert tile.caption_source == "measurements"
    assert tile.caption.startswith("Measured, ")
    assert float(tile.phrases[1].text.split()[-1].rstrip(",")) > 1


def test_a_caption_that_the_stain_does_not_bear_out_gives_way_too(sample, monkeypatch):
    monkeypatch.setattr("napari_wheresee.captions.glimpses.writing.fits_stain", lambda *_: False)
    assert score_tile(sample, *AREAS["3+"], cells=False).caption_source == "measurements"


def test_a_caption_that_the_count_does_not_bear_out_gives_way_too(sample, monkeypatch):
    monkeypatch.setattr("napari_wheresee.captions.counted.writing.is_borne_out", lambda *_: False)
    tile = score_tile(sample, *AREAS["3+"])
    assert (tile.caption_source, tile.caption[:10]) == ("measurements", "Measured, ")


def test_an_unscored_tile_has_a_reason_and_no_description(sample):
    tile = score_tile(sample, -5000, -5000)
    assert tile.reason
    assert (tile.caption, tile.caption_source, tile.phrases) == (None, None, ())


def test_a_phrase_captioner_of_format_1_gives_the_candidates_it_always_gave(frozen):
    model = load_model(frozen / "phrase-captioner-v1")
    then = json.loads((frozen / "phrase-captioner-v1-result.json").read_text())
    with open_slide(frozen / "model-v1-input.png", mpp=0.23) as slide:
        tile = score_tile(slide, 64, 64, model)
    assert tile.caption == then["caption"]
    best = model.captioner.of_glimpses.candidates(np.float32(then["evidence"]))[0]
    assert (list(best.claims), best.log_probability) == (
        then["tokens"],
        pytest.approx(then["log_probability"], abs=1e-3),
    )
