import cv2
import numpy as np
import pytest
from drawn_cells import GLASS, as_slide
from images import reduced, stained, write_pyramid
from reviews import region, scored_editor, stored

from napari_wheresee import WhereSeeError, load_model, open_slide, score_slide, score_tile
from napari_wheresee.exporting.map_picture import MapPicture
from napari_wheresee.scoring.tile.guided import Guide
from napari_wheresee.tissue.stains import UNMIX, optical_density, to_pixels

MPP = 0.46
# Densities in red, green and blue.
INKS = {
    "blue": (0.6, 0.43, 0.11),
    "green": (0.8, 0.2, 0.5),
    "red": (0.03, 0.8, 0.7),
    "purple": (0.5, 0.9, 0.3),
    "grey": (0.6, 0.6, 0.55),
    "black": (2.4, 2.4, 2.4),
}
both_ways = pytest.mark.parametrize("cells", [True, False])


def field(score, side=1200):
    return reduced(stained(score, side), 2)


def on_glass(pixels, side):
    whole = np.full((side, side, 3), GLASS, np.uint8)
    whole[: len(pixels), : len(pixels)] = pixels
    return whole


def inked(pixels, where, colour):
    """Grainy, and fading at its rim."""
    grain = cv2.GaussianBlur(np.random.default_rng(0).normal(size=pixels.shape[:2]), (0, 0), 3)
    cover = np.zeros(pixels.shape[:2], np.float32)
    cover[where] = 1
    cover = cv2.GaussianBlur(cover, (0, 0), 5) * (1 + 0.12 * grain / grain.std())
    density = optical_density(pixels, GLASS) + cover[..., None] * INKS[colour]
    return to_pixels(density.astype(np.float32), GLASS)


def blurred(pixels, microns, noise=1.5):
    grain = np.random.default_rng(0).normal(0, noise, (*pixels.shape[:2], 1))
    return cv2.convertScaleAbs(cv2.GaussianBlur(pixels, (0, 0), microns / MPP) + grain)


def says(result, word):
    return any(word in each for each in result.warnings)


@both_ways
@pytest.mark.parametrize("colour", INKS)
def test_a_pen_mark_alone_is_no_tissue(colour, cells):
    # It ends 10 µm into the second row of tiles.
    pixels = inked(np.full((1400, 700, 3), GLASS, np.uint8), np.s_[300:720], colour)
    slide = as_slide(pixels, MPP)
    result = score_slide(slide, cells=cells)
    assert (result.reason_code, result.tiles) == ("no_tissue", ())
    assert result.warning_codes == ["marks_left_out"]
    assert score_tile(slide, 350, 500, cells=cells).reason_code == "marked"


@both_ways
@pytest.mark.parametrize("colour", ["blue", "green", "black"])
def test_a_mark_beside_and_over_tissue_is_seen_by_neither_reader(colour, cells):
    pixels = inked(on_glass(field("2+"), 1024), np.s_[:, 500:1000], colour)
    result = score_slide(as_slide(pixels, MPP), cells=cells)
    assert result.score == "2+"
    assert "marks_left_out" in result.warning_codes
    (tile,) = result.tiles
    assert max(glimpse.x for glimpse in tile.glimpses) < 500
    assert tile.tissue < 500 * 600 / 1024**2
    assert not cells or tile.cell_table["x"].max() < 500


def test_a_guided_glimpse_cannot_go_to_a_mark():
    slide = as_slide(inked(on_glass(field("2+"), 1024), np.s_[:, 550:], "blue"), MPP)
    guide = Guide(slide, score_tile(slide, 512, 512), None, load_model())
    assert guide.look_at(300, 300).marked_cells
    with pytest.raises(WhereSeeError, match="outside"):
        guide.look_at(900, 300)


@pytest.mark.parametrize("score", ["0", "1+", "2+", "3+"])
def test_twice_as_dark_a_stain_is_no_mark_and_no_flaw(score):
    darker = to_pixels(2 * optical_density(field(score), GLASS), GLASS)
    tile = score_tile(as_slide(on_glass(darker, 800), MPP), 400, 400, cells=False)
    assert (tile.marked_cells, tile.flaws) == ("", ())
    assert tile.glimpses


def test_marks_are_shown_on_the_map_and_stored(tmp_path):
    pixels = inked(on_glass(field("3+"), 2048)[:1024], np.s_[:, 768:], "black")
    with open_slide(write_pyramid(tmp_path / "a.tif", pixels, MPP)) as slide:
        editor = scored_editor(slide)
        picture = MapPicture(editor.findings)
        names = ["", *(key.name for key in picture.legend)]
        shown = [names[picture.cells[4, column]] for column in (4, 10, 14, 25)]
        assert shown == ["3+", "", "Ink or black", "Ink or black"]
        assert stored(tmp_path / "a.tif.review.json") == editor.review
        assert not says(score_slide(slide, regions=[region(0, 0, 600, 600)]), "Pen")
        editor.close()


@both_ways
@pytest.mark.parametrize("microns", [2, 4, 6])
def test_blur_is_refused_although_the_images_border_is_sharp(microns, cells):
    result = score_slide(as_slide(blurred(field("2+", 500), microns), MPP), cells=cells)
    assert result.score is None
    assert "too blurred" in result.reason


def test_blur_is_refused_under_much_noise():
    slide = as_slide(blurred(field("1+"), 5, noise=4), MPP)
    assert score_tile(slide, 300, 300, cells=False).reason_code == "blurred"


@both_ways
def test_slight_blur_is_named_for_the_tile_and_the_slide(cells):
    sharp, soft = (
        score_slide(as_slide(pixels, MPP), cells=cells)
        for pixels in (field("2+"), blurred(field("2+"), 1))
    )
    assert not says(sharp, "blurred")
    assert says(soft, "slightly blurred")
    assert says(soft.tiles[0], "slightly blurred")


def test_a_slide_that_is_blurred_in_part_names_the_cause():
    negative = field("0", 2048)
    pixels = np.hstack([negative, negative, negative, blurred(field("2+", 2048), 3)])
    result = score_slide(as_slide(pixels, MPP), cells=False)
    assert says(result, "could not be scored. The tissue is too blurred")


@both_ways
def test_clipped_highlights_are_named_but_white_glass_is_not(cells):
    pixels = on_glass(field("2+"), 800)
    white, clipped = (
        score_slide(as_slide(cv2.convertScaleAbs(pixels, alpha=times), MPP), cells=cells)
        for times in (1.055, 1.35)
    )
    assert not says(white, "clipped")
    assert says(clipped, "clipped")


@both_ways
@pytest.mark.parametrize("score", ["2+", "3+"])
def test_exchanged_colours_are_refused_with_that_cause(score, cells):
    result = score_slide(as_slide(field(score)[..., ::-1], MPP), cells=cells)
    assert result.score is None
    assert "Red and blue seem to be exchanged" in result.reason


def test_a_cyan_counterstain_with_a_reddish_dab_is_no_exchange():
    amounts = (optical_density(field("2+"), GLASS) @ UNMIX)[..., :2].clip(0)
    dyes = np.float32([(0.68, 0.45, 0.15), (0.35, 0.7, 0.78)])
    assert score_slide(as_slide(to_pixels(amounts @ dyes, GLASS), MPP)).score == "2+"


@pytest.mark.parametrize(
    ("name", "mpp", "score", "word"),
    [
        ("blur-2plus-2um", 0.25, None, "blurred"),
        ("blur-2plus-4um", 0.25, None, "blurred"),
        ("ink-only", 0.5, None, "too little tissue"),
        ("ink-ring-2plus", 0.5, "2+", "Pen marks"),
        ("black-unscanned", 0.5, "3+", "black areas"),
        ("overexposed-2plus", 0.5, "2+", "clipped"),
    ],
)
def test_spoilt_real_cores_get_their_answers(data, name, mpp, score, word):
    with open_slide(data / "faults" / f"{name}.jpg", mpp) as slide:
        result = score_slide(slide)
    assert result.score == score
    assert word in " ".join((result.reason or "", *result.warnings))


def test_slight_blur_that_lowers_the_count_of_a_real_core_leaves_its_score_plausible(data):
    with open_slide(data / "her2-cores/core-a1f1510c.jpg", 0.25) as slide:
        pixels = slide.read_region(1500, 1500, 2048, 2048, (1113, 1113))
    sharp, soft = (score_slide(as_slide(each, MPP)) for each in (pixels, blurred(pixels, 0.6)))
    assert (sharp.score, says(sharp, "blurred")) == ("3+", False)
    assert (soft.count_score, soft.plausible) == ("2+", ("2+", "3+"))
