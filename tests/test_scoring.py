from dataclasses import replace

import cv2
import numpy as np
import pytest
from images import AREAS, stained, write_ome_zarr, write_pyramid
from made_up import basis_for, measured, reading, slide_result
from PIL import Image

from napari_wheresee import WhereSeeError, load_model, open_slide, score_slide, score_tile
from napari_wheresee.geometry.boxes import Box
from napari_wheresee.models.config import read_config
from napari_wheresee.scoring.results.basis import Basis
from napari_wheresee.scoring.results.reasons import Code
from napari_wheresee.scoring.tile import refusals
from napari_wheresee.tissue.glass import glass_colour
from napari_wheresee.tissue.stains import UNMIX, optical_density, to_pixels

CLASSES = ("0", "1+", "2+", "3+")
SAMPLE_GLASS = (240, 239, 243)


@pytest.fixture
def score_image(tmp_path):
    def score(image, mpp=0.23):
        Image.fromarray(image).save(tmp_path / "a.bmp")
        with open_slide(tmp_path / "a.bmp", mpp) as slide:
            return score_tile(slide, slide.width / 2, slide.height / 2)

    return score


@pytest.mark.parametrize(
    ("score", "words"),
    [
        ("0", "No membrane staining"),
        ("1+", "Faint, incomplete membrane staining"),
        ("2+", "Weak to moderate, complete membrane staining"),
        ("3+", "Intense, complete membrane staining"),
    ],
)
def test_each_area_of_the_sample_gets_its_score_and_caption(sample, score, words):
    tile = score_tile(sample, *AREAS[score])
    assert tile.score == score
    assert score_tile(sample, *AREAS[score], cells=False).caption.startswith(words)
    assert words.removeprefix("No").replace(", ", ", mainly ") in tile.caption
    assert tuple(tile.probabilities) == CLASSES
    assert sum(tile.probabilities.values()) == pytest.approx(1)
    assert len({(glimpse.x, glimpse.y) for glimpse in tile.glimpses}) == 6
    assert tile == score_tile(sample, *AREAS[score])


@pytest.mark.parametrize(("core", "score"), [("a1f1510c", "3+"), ("ccb66c10", "0")])
def test_real_cores(data, core, score):
    with open_slide(data / f"her2-cores/core-{core}.jpg", 0.25) as slide:
        tile = score_tile(slide, 2734, 2734)
    assert (tile.score, tile.box) == (score, (1792, 1792, 1884, 1884))


def test_scoring_reads_only_the_context_and_the_glimpses(sample, monkeypatch):
    reads, read = [], sample.read_nested
    monkeypatch.setattr(
        sample, "read_nested", lambda boxes, size: reads.extend(boxes) or read(boxes, size)
    )
    tile = score_tile(sample, *AREAS["2+"])
    assert reads == [tile.box, *(box for glimpse in tile.glimpses for box in glimpse.boxes)]


def test_no_glimpse_is_centred_where_an_earlier_one_inhibited(sample):
    glimpses = score_tile(sample, *AREAS["3+"]).glimpses
    for step, glimpse in enumerate(glimpses):
        assert glimpse.inhibited.holds(glimpse.x, glimpse.y)
        assert not any(each.inhibited.holds(glimpse.x, glimpse.y) for each in glimpses[:step])


def test_one_core_in_four_forms_gets_one_score_in_one_place(data, tmp_path):
    with open_slide(data / "her2-cores/core-a1f1510c.jpg") as slide:
        core = slide.read_region(1500, 1500, 2400, 2400)
    Image.fromarray(core).save(tmp_path / "a.jpg", quality=95)
    half = cv2.resize(core, (1200, 1200), interpolation=cv2.INTER_AREA)
    forms = [
        (write_pyramid(tmp_path / "40.tif", core, 0.25), None),
        (write_pyramid(tmp_path / "20.tif", half, 0.5), None),
        (write_ome_zarr(tmp_path / "a.zarr", core, 0.25), None),
        (tmp_path / "a.jpg", 0.25),
    ]
    places = []
    for path, mpp in forms:
        with open_slide(path, mpp) as slide:
            tile = score_tile(slide, 300 / slide.mpp, 300 / slide.mpp)
            assert tile.score == "3+"
            assert np.array(tile.box) * slide.mpp == pytest.approx([64.5, 64.5, 471, 471], abs=0.5)
            places.append(np.array([(each.x, each.y) for each in tile.glimpses]) * slide.mpp)
    for other in places[1:]:
        # Near ties may change the order of the looks, or move one by a cell of 15 µm.
        nearest = np.abs(other[:, None] - places[0]).max(axis=2).min(axis=1)
        assert (nearest < 16).sum() >= 5


def test_unequal_pixel_sizes_are_honoured(tmp_path):
    squashed = cv2.resize(stained("2+"), (2048, 1024), interpolation=cv2.INTER_AREA)
    with open_slide(write_pyramid(tmp_path / "a.tif", squashed, (0.23, 0.46))) as slide:
        tile = score_tile(slide, 1024, 512)
    assert (tile.score, tile.box) == ("2+", (0, 0, 2048, 1024))
    assert tile.glimpses[0].boxes[0][2:] == (128, 64)


@pytest.mark.parametrize("side", [128, 200, 700])
def test_a_small_image_is_scored_on_what_is_there(sample, score_image, side):
    glimpse = score_tile(sample, *AREAS["3+"]).glimpses[0]
    tile = score_image(sample.read_region(*Box.around(glimpse.x, glimpse.y, side, side)))
    assert tile.score == "3+"
    assert len(tile.glimpses) == 6
    for each in tile.glimpses:
        assert each.boxes[0].clipped(Box(0, 0, side, side)) == each.boxes[0]


@pytest.mark.parametrize("score", CLASSES)
def test_grey_tinted_glass_changes_no_score(score_image, score):
    assert score_image((stained(score) * [0.8, 0.78, 0.72]).astype(np.uint8)).score == score


def test_glass_is_estimated_from_glass_not_from_padding_or_stain():
    core = cv2.resize(stained("3+"), (512, 512), interpolation=cv2.INTER_AREA)
    padded = np.pad(core, ((300, 300), (300, 300), (0, 0)), constant_values=255)
    assert glass_colour(padded) == pytest.approx(SAMPLE_GLASS, abs=2)
    assert min(glass_colour(np.full((99, 99, 3), (120, 80, 40), np.uint8))) >= 190


def test_a_reddish_dab_is_not_taken_for_eosin(score_image):
    redder = optical_density(stained("3+"), SAMPLE_GLASS) * np.float32([0.9, 1.12, 1])
    assert score_image(to_pixels(redder, SAMPLE_GLASS)).score == "3+"


def test_what_cannot_be_judged_gets_its_reason(score_image, sample):
    tissue = stained("3+")
    haematoxylin = (optical_density(stained("0"), SAMPLE_GLASS) @ UNMIX)[..., :1]
    h_and_e = to_pixels(haematoxylin * np.float32([0.8, 2.2, 0.6]), SAMPLE_GLASS)
    cases = {
        Code.NO_TISSUE(): score_image(np.full((600, 600, 3), 238, np.uint8)),
        Code.TOO_SMALL(): score_image(tissue[1000:1100, 1000:1100]),
        Code.BLURRED(): score_image(cv2.GaussianBlur(tissue, (0, 0), 14)),
        Code.EOSIN(): score_image(h_and_e),
        Code.OUTSIDE(): score_tile(sample, -5000, 0),
    }
    for reason, tile in cases.items():
        assert (tile.score, tile.probabilities, tile.reason) == (None, None, reason)


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("ome-tiff/OS-2-ki67-qupath.ome.tif", Code.OFF_TARGET()),
        ("ome-tiff/OS-1-he-qupath.ome.tif", Code.EOSIN()),
        ("svs/CMU-1-Small-Region.svs", Code.EOSIN()),
    ],
)
def test_other_real_stains_get_no_score(data, name, reason):
    with open_slide(data / "formats" / name) as slide:
        result = score_slide(slide)
    assert result.score is None
    assert reason in result.reason


def test_coarse_input_is_warned_of_and_then_refused(score_image):
    def at(mpp):
        zoom = 0.23 / mpp
        return score_image(cv2.resize(stained("3+"), None, None, zoom, zoom, cv2.INTER_AREA), mpp)

    assert (at(0.5).score, at(0.5).warnings) == ("3+", ())
    assert "coarser than the model" in at(0.9).warnings[0]
    assert "too coarse" in at(1.3).reason


def test_an_unknown_pixel_size_is_never_guessed(tmp_path):
    with open_slide(write_pyramid(tmp_path / "a.tif", stained("3+", 300))) as slide:
        assert score_slide(slide).reason == Code.UNKNOWN_PIXEL_SIZE()
        with pytest.raises(WhereSeeError, match="pixel size"):
            score_tile(slide, 150, 150)


def test_a_slide_is_scored_tile_by_tile(sample):
    steps = []
    result = score_slide(sample, progress=lambda *step: steps.append(step))
    assert [tile.score for tile in result.tiles] == list(CLASSES)
    assert (result.score, steps[-1]) == ("3+", (4, 4))


def test_an_image_just_wider_than_a_tile_is_cut_in_halves_not_slivers(tmp_path):
    with open_slide(write_pyramid(tmp_path / "a.tif", stained("3+", 1100)[:700], 0.46)) as slide:
        boxes = [tile.box.clipped(Box(0, 0, 1100, 700)) for tile in score_slide(slide).tiles]
    assert boxes == [(0, 0, 550, 700), (550, 0, 550, 700)]


@pytest.mark.parametrize(
    ("areas", "score"),
    [
        ({"0": 90, "1+": 10}, "0"),
        ({"0": 89, "1+": 11}, "1+"),
        ({"0": 88, "1+": 6, "2+": 6}, "1+"),
        ({"0": 99, "3+": 1}, "2+"),
        ({"0": 89, "3+": 11}, "3+"),
        ({"0": 80, None: 20}, "0"),
        ({"0": 60, None: 40}, None),
    ],
)
def test_the_ten_percent_rule(areas, score):
    def tile(label, area):
        agent, refusal = (CLASSES.index(label), None) if label else (None, Code.BLURRED())
        return measured(None, agent, tissue=area / 100, refusal=refusal)

    tiles = [tile(*each) for each in areas.items()]
    assert slide_result(tiles, basis_for(cells=False)).score == score


def test_the_agent_alone_says_that_ultralow_was_not_assessed(sample):
    unproven = "ultralow_unassessed"
    assert unproven in score_tile(sample, *AREAS["0"], cells=False).warning_codes
    assert unproven not in score_tile(sample, *AREAS["1+"], cells=False).warning_codes
    assert unproven not in score_tile(sample, *AREAS["0"]).warning_codes


@pytest.mark.parametrize(
    ("stain", "chances", "reason"),
    [
        ("3+", (0.9, 0.1, 0, 0), Code.OFF_TARGET()),
        ("1+", (0, 0, 0.1, 0.9), Code.TOO_PALE()),
        ("2+", (0.4, 0, 0.6, 0), Code.DIVIDED()),
        ("2+", (0, 0.4, 0.6, 0), None),
    ],
)
def test_an_answer_at_odds_with_the_stain_or_with_itself_is_withheld(
    sample, stain, chances, reason
):
    boxes = [each.boxes[1] for each in score_tile(sample, *AREAS[stain]).glimpses]
    crops = [optical_density(sample.read_region(*b, size=(128, 128)), SAMPLE_GLASS) for b in boxes]
    calibrated = read_config().model_copy(update={"temperature": 1})
    assert (
        refusals.for_agent(crops, np.array(chances), -9, calibrated, load_model().assay) == reason
    )


def test_the_temperature_softens_probabilities_and_keeps_the_score(sample):
    def scored(temperature):
        config = read_config().model_copy(update={"temperature": temperature})
        return score_tile(sample, *AREAS["3+"], replace(load_model(), config=config))

    assert scored(1).score == scored(2).score == "3+"
    assert scored(2).probabilities["3+"] < scored(1).probabilities["3+"] - 0.03


def test_other_markers_get_their_dominant_class(other_marker):
    config = read_config(other_marker)
    tiles = [measured(None, reading(at, 0.8, 3), tissue=area) for at, area in ((0, 0.6), (2, 0.4))]
    result = slide_result(tiles, Basis(config, "", (0.5, 0.5), None))
    assert (result.score, result.plausible) == ("weak", config.classes)


def test_small_patches_of_purple_h_and_e_get_no_score(data):
    reasons = []
    for path in data.glob("captions/patchgastric/**/*.jpg"):
        with open_slide(path, 0.5) as slide:
            reasons.append(score_tile(slide, 150, 150).reason)
    assert reasons.count(Code.EOSIN()) >= 19
