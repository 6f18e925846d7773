import json

import shapely
import tifffile
from images import stained
from reviews import TILE, write_patchwork
from shapely.geometry import mapping


def test_every_scene_is_offered_and_has_its_own_review(user, tmp_path):
    with tifffile.TiffWriter(path := tmp_path / "a.ome.tif") as tiff:
        for score, side in (("3+", 900), ("0", 1000)):
            tiff.write(
                stained(score, side), metadata={"PhysicalSizeX": 0.23, "PhysicalSizeY": 0.23}
            )
    user.choose_file("Open a slide…", path)
    for name, number, headline in (("a.ome.tif", 2, "HER2 0"), ("a.ome.tif#1", 1, "HER2 3+")):
        user.pick(user.details.slides["slide"], name)
        user.wait_until(lambda name=name: user.session.slide.name == name)
        user.open_details()
        assert f"image {number} of 2" in user.details.notes.text()
        user.press("W")
        assert user.slide_page.headline.title.text() == headline
        assert (tmp_path / f"{name}.review.json").exists()


def test_the_dock_shows_what_each_class_was_taken_for_and_takes_another_word(user, tmp_path):
    features = [
        {
            "geometry": mapping(shapely.box(x, 0, x + TILE, TILE)),
            "properties": {"classification": kind},
        }
        for x, kind in ((0, "Tumor"), (TILE, "Stroma"))
    ]
    (tmp_path / "a.geojson").write_text(json.dumps(features))
    user.open(write_patchwork(tmp_path / "a.tif", "03"))
    user.press("W")
    user.import_regions(tmp_path / "a.geojson")
    tumour = ("Tumor", "Invasive tumour", "0")
    assert user.listed[:2] == [("Stroma", "Not used", ""), tumour]
    user.change_region("Stroma", "Invasive tumour")
    assert user.listed == [tumour, ("Stroma", "Invasive tumour", "3+")]
    assert user.findings.reviewed.score == "3+"
    user.activate("Undo")
    assert (user.listed[0][1], user.findings.reviewed.score) == ("Not used", "0")


def test_the_dock_asks_what_an_unknown_class_is_before_it_counts(user, tmp_path):
    control = mapping(shapely.box(TILE, 0, 2 * TILE, TILE))
    feature = {"geometry": control, "properties": {"classification": "Kontrolle"}}
    (tmp_path / "a.geojson").write_text(json.dumps([feature]))
    user.open(write_patchwork(tmp_path / "a.tif", "03"))
    user.press("W")
    said = []
    user.slide_page.state.message_shown.connect(lambda text, _: said.append(text))
    user.import_regions(tmp_path / "a.geojson")
    assert not user.findings.review.regions
    assert "Kontrolle. Their regions do not count until you choose" in said[-1]
    user.do("Choose a class for Kontrolle")
    user.choose("Control")
    assert (user.listed, user.findings.reviewed.score) == ([("Kontrolle", "Control", "3+")], "0")
