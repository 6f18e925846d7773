"""Aligning sections, and carrying regions between them."""

import json

import cv2
import numpy as np
import pytest
import shapely
from images import write_pyramid
from sections import (
    SERIAL,
    Bent,
    drawn_piece,
    landmarks,
    on_one_slide,
    overlap,
    pixels_of,
    restained,
    turned,
    two_cores,
)

from napari_wheresee import WhereSeeError, align, open_slide, score_slide
from napari_wheresee.alignment import aligning
from napari_wheresee.alignment.carrying import carry_regions
from napari_wheresee.geometry.regions import RegionClass, regions_from

MPP, SIZE = 10, (900, 900)
PLACES = (30, 30), (450, 40), (60, 480)
# Around the middle of each piece.
POINTS = np.array([np.add(at, 170) + offset for at in PLACES for offset in ((0, 0), (60, -50))])


@pytest.fixture(scope="module")
def block():
    pieces = [drawn_piece(seed) for seed in range(3)]
    return on_one_slide(*zip(pieces, PLACES, strict=True), size=SIZE)


def disc(x, y, radius, kind=RegionClass.INVASIVE):
    return regions_from(shapely.Point(x, y).buffer(radius))[0].classed(kind)


def worst(found, true):
    return np.linalg.norm(found - true, axis=1).max()


@pytest.mark.parametrize(("degrees", "mirrored"), [(0, False), (251, True)])
def test_real_serial_sections_meet_at_their_landmarks(data, degrees, mirrored):
    folder, errors = data / "serial-sections", []
    he, own = open_slide(folder / "he.jpg"), landmarks(folder, "he")
    for name in SERIAL:
        pixels, move = turned(pixels_of(open_slide(folder / f"{name}.jpg")), degrees, mirrored)
        found = align(he, open_slide(pixels)).to_first(move(landmarks(folder, name)))
        errors.append(np.median(np.linalg.norm(found - own, axis=1)) / np.hypot(892, 661))
    assert np.mean(errors) < 0.006 and max(errors) < 0.01


def test_real_cores_of_two_patients_are_refused(data):
    cores = (data / "her2-cores" / f"core-{name}.jpg" for name in ("9b0f64d1", "726fa489"))
    with pytest.raises(WhereSeeError, match="different blocks"):
        align(*(open_slide(each, 0.25) for each in cores))


def test_a_region_on_a_real_piece_that_has_moved_keeps_its_place_and_score(data):
    pixels, bent = two_cores(data, ("f8a2cea0", "a1f1510c"), 0.9)
    real, true = open_slide(pixels, 0.9), shapely.Point(2280, 760).buffer(240)
    alignment = align(open_slide(bent.pixels, 0.9), real)
    (carried,), _ = carry_regions(regions_from(bent.carry(true)), alignment, "H&E")
    assert overlap(carried.shape, true) > 0.9
    scores = [score_slide(real, regions=each).score for each in ([carried], regions_from(true))]
    assert scores[0] and scores[0] == scores[1]


@pytest.mark.parametrize("is_size_known", [True, False])
def test_a_pale_mirrored_section_at_another_pixel_size_maps_both_ways(block, is_size_known):
    pixels, move = turned(restained(block, 0.3, 0), 117, True, 1.9)
    sizes = (MPP, MPP / 1.9) if is_size_known else (None, None)
    alignment = align(*map(open_slide, (block, pixels), sizes))
    assert worst(alignment.to_second(POINTS), move(POINTS)) < 4
    assert worst(alignment.to_first(alignment.to_second(POINTS)), POINTS) < 0.01
    assert alignment.to_second(POINTS[0]).shape == (2,)
    assert alignment.to_first(np.zeros((0, 2))).shape == (0, 2)
    assert not alignment.is_poor and alignment.error < 8


def test_pieces_are_followed_despite_a_lost_one_a_control_and_pen(block):
    bent = Bent(block, piece=(450, 40, 790, 380), to=(650, 640), lost=(60, 480, 400, 820))
    # The control lies where the moved piece was.
    pixels = on_one_slide((bent.pixels, (0, 0)), (drawn_piece(9, 200), (500, 90)), size=SIZE)
    cv2.circle(pixels, (200, 200), 130, (30, 120, 60), 22)
    cv2.line(pixels, (430, 800), (850, 700), (25, 25, 35), 18)
    alignment = align(open_slide(block, MPP), open_slide(pixels, MPP))
    assert worst(alignment.to_second(POINTS[:4]), bent.forward(POINTS[:4])) < 4
    assert alignment.is_matched(POINTS).tolist() == [True] * 4 + [False] * 2

    both = regions_from(shapely.box(100, 100, 720, 300), name="Both")
    carried, remark = carry_regions(
        [*both, disc(620, 210, 40, RegionClass.IN_SITU)], alignment, "A"
    )
    tumour = shapely.union_all([each.shape for each in carried if each.include])
    assert shapely.contains_xy(tumour, bent.forward(POINTS[:4])).all()
    assert not tumour.intersects(shapely.Point(600, 190).buffer(70)) and not remark
    assert {(each.name, each.kind, each.origin) for each in carried} == {
        ("Both", None, "A"),
        ("", RegionClass.IN_SITU, "A"),
    }
    # For all that is known, the control is the third piece.
    with pytest.raises(WhereSeeError, match="too poor"):
        carry_regions([*both, disc(230, 650, 100)], alignment, "A")


def test_a_piece_that_is_plainly_lost_is_remarked_on(block):
    bent = Bent(block, lost=(60, 480, 400, 820))
    alignment = align(open_slide(block, MPP), open_slide(bent.pixels, MPP))
    control = disc(620, 210, 50, RegionClass.CONTROL)
    carried, remark = carry_regions(
        [disc(200, 200, 120), disc(230, 650, 60), control], alignment, "A"
    )
    assert len(carried) == 1 and remark.startswith("20% of the tissue outlined on A is missing")
    for regions in ([disc(230, 650, 60)], [disc(230, 650, 60, RegionClass.IN_SITU)]):
        with pytest.raises(WhereSeeError, match="too poor"):
            carry_regions(regions, alignment, "A")


def test_a_region_on_either_of_two_levels_reaches_the_one_section():
    piece = drawn_piece(0)
    levels = open_slide(np.hstack([piece, restained(piece, 0.7)[::-1, ::-1]]), MPP)
    found = align(levels, open_slide(piece, MPP)).to_second([(120, 200), (560, 140)])
    assert worst(found, [(120, 200)] * 2) < 3


def test_other_blocks_are_refused_though_they_share_a_control_and_a_pen_mark():
    slides = []
    for seed in (0, 1):
        placed = (drawn_piece(seed, 420), (0, 0)), (drawn_piece(9, 170), (450, 200))
        slides.append(on_one_slide(*placed, size=(640, 440)))
        cv2.circle(slides[-1], (210, 210), 150, (30, 120, 60), 20)
    with pytest.raises(WhereSeeError, match="different blocks"):
        align(*(open_slide(each, MPP) for each in slides))


def test_bare_glass_is_refused(block):
    with pytest.raises(WhereSeeError, match="no tissue"):
        align(open_slide(block), open_slide(np.full((300, 300, 3), 240, np.uint8)))


def test_clicked_pairs_align_what_shares_no_detail_and_are_remembered_both_ways(tmp_path):
    pixels, move = turned(drawn_piece(1), 70, True)
    files = (tmp_path / "a.tif", drawn_piece(0)), (tmp_path / "b.tif", pixels)
    first, second = (open_slide(write_pyramid(*each, MPP)) for each in files)
    own = np.array([(100, 110), (250, 130), (160, 260)])
    pairs = np.stack([own, move(own)], axis=1)
    with pytest.raises(WhereSeeError, match="one more pair"):
        align(first, second, pairs[:2])
    with pytest.raises(WhereSeeError, match="do not fit"):
        align(first, second, np.stack([own, move(own * (0.4, 1))], axis=1))
    alignment = align(first, second, pairs)
    assert worst(alignment.to_second([(170, 170)]), move([(170, 170)])) < 2
    assert carry_regions([disc(170, 170, 90)], alignment, "A").regions
    assert worst(align(second, first).to_second(move(own)), own) < 2
    for again in ([], None):
        with pytest.raises(WhereSeeError, match="different blocks"):
            align(first, second, again)


def test_two_rough_clicks_are_enough_where_the_tissue_bears_them_out(block):
    pixels, move = turned(block, 200, True)
    pairs = np.stack([POINTS[[0, 2]], move(POINTS[[0, 2]]) + 3], axis=1)
    alignment = align(open_slide(block, MPP), open_slide(pixels, MPP), pairs)
    assert worst(alignment.to_second(POINTS), move(POINTS)) < 2


def test_an_alignment_is_stored_and_made_again_when_anything_changes(tmp_path, home, monkeypatch):
    made, assemble, piece = [], aligning.assemble, drawn_piece(0, 200)
    monkeypatch.setattr(aligning, "assemble", lambda *given: made.append(1) or assemble(*given))
    paths = [write_pyramid(tmp_path / name, piece, MPP) for name in ("a.tif", "b.tif")]

    def mapped(mpp=MPP):
        with open_slide(paths[0]) as first, open_slide(paths[1], mpp) as second:
            return align(first, second).to_second((60, 80)).round().tolist()

    assert (mapped(), mapped(), len(made)) == ([60, 80], [60, 80], 1)
    (stored,) = (home / "data" / "alignments").iterdir()
    stored.write_text(stored.read_text().replace("POLYGON", "POLY"))
    assert (mapped(), mapped(1.02 * MPP), len(made)) == ([60, 80], [60, 80], 3)
    write_pyramid(paths[1], piece[::-1], MPP)
    assert mapped() == [60, 120]


def test_the_frozen_alignment_gives_its_clicked_pairs(frozen, home):
    folder = frozen / "alignment-v1"
    (stored,) = folder.glob("*.json")
    (home / "data" / "alignments").mkdir(parents=True)
    (home / "data" / "alignments" / stored.name).write_bytes(stored.read_bytes())
    pairs = np.array(json.loads(stored.read_bytes())["alignment"]["clicked"])
    alignment = align(open_slide(folder / "a.png", MPP), open_slide(folder / "b.png", MPP))
    assert worst(alignment.to_second(pairs[:, 0]), pairs[:, 1]) < 2


def test_a_real_section_with_a_third_of_its_pale_stain_is_still_aligned(data):
    folder = data / "serial-sections"
    pale = 255 - (255 - pixels_of(open_slide(folder / "cc10.jpg"))) // 3
    found = align(open_slide(folder / "he.jpg"), open_slide(pale)).to_first(
        landmarks(folder, "cc10")
    )
    assert np.median(np.linalg.norm(found - landmarks(folder, "he"), axis=1)) < 11
