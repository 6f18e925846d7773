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
    user.choose_file(user.files.slide, path)
    for name, number, headline in (("a.ome.tif", 2, "HER2 0"), ("a.ome.tif#1", 1, "HER2 3+")):
        user.pick(user.settings.slides, name)
        user.wait_until(lambda name=name: user.session.slide.name == name)
        assert f"image {number} of 2" in user.settings.warning.text()
        user.press("W")
        assert user.summary.headline.text() == headline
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
    user.choose_file(user.summary.load, tmp_path / "a.geojson")
    choices = user.slide_page.classes.choices

    def shown():
        return [each.currentText() for each in choices.values()], user.findings.reviewed.score

    assert ([*choices], shown()) == (["Tumor", "Stroma"], (["Score", "Do not use"], "0"))
    user.pick(choices["Stroma"], "Score")
    user.settle()
    assert shown() == (["Score", "Score"], "3+")
    user.click(user.history.undo)
    user.settle()
    # The arrow keys passed through this choice.
    assert shown() == (["Score", "Exclude"], "0")


def test_the_dock_asks_what_an_unknown_class_is_before_it_counts(user, tmp_path):
    control = mapping(shapely.box(TILE, 0, 2 * TILE, TILE))
    feature = {"geometry": control, "properties": {"classification": "Kontrolle"}}
    (tmp_path / "a.geojson").write_text(json.dumps([feature]))
    user.open(write_patchwork(tmp_path / "a.tif", "03"))
    user.press("W")
    said = []
    user.slide_page.state.said.connect(lambda text, _: said.append(text))
    user.choose_file(user.summary.load, tmp_path / "a.geojson")
    choice = user.slide_page.classes.choices["Kontrolle"]
    assert (choice.isVisible(), choice.currentIndex()) == (True, -1)
    assert not user.findings.review.regions
    assert "Kontrolle. Their regions do not count until you choose" in said[-1]
    user.pick(choice, "Exclude")
    user.settle()
    assert (choice.currentText(), user.findings.reviewed.score) == ("Exclude", "0")
