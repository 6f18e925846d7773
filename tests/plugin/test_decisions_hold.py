"""What is on the screen, what was done and what is signed are one thing."""

import threading
from dataclasses import replace

import shapely
from reviews import stored, write_patchwork

from napari_wheresee import load_model
from napari_wheresee.exporting.layers.overlay_file import read_overlays
from napari_wheresee.exporting.layers.tile_layers import SCORE_MAP, TILES
from napari_wheresee.models.folder import save_model
from napari_wheresee.plugin import PLUGIN_NAME
from napari_wheresee.plugin.header.exporting import AS_SHOWN
from napari_wheresee.plugin.layers.region_layer import REGION_LAYER
from napari_wheresee.scoring.slide import threads


def mapped(user, path, *rows):
    user.open(write_patchwork(path, *rows))
    user.press("W")


def import_region(user, path, *corners):
    path.write_text(shapely.to_geojson(shapely.box(*corners)))
    user.viewer.open(path, plugin=PLUGIN_NAME)
    user.settle()


def use_marker(user, folder, marker):
    her2 = load_model()
    config = her2.config.model_copy(update={"marker": marker, "name": "other"})
    save_model(replace(her2, config=config), folder)
    user.choose_folder("Use another model…", folder)


def score(user):
    return user.findings.reviewed.score


def test_the_final_score_on_show_is_the_one_that_is_signed_again(user, tmp_path):
    mapped(user, tmp_path / "a.tif", "2")
    user.set_final("1+")
    user.sign_despite_warnings()
    user.click(user.sign_off.amend)
    user.type(user.form["comment"], "Second look")
    assert user.form.value.result.name == "1+"
    user.click(user.form.sign)
    assert "reason for the amendment" in user.message and "anyway" not in user.form.sign.text()
    user.type(user.form["reason"], "Asked again")
    user.sign_despite_warnings()
    assert user.review.signed.amendment_reason == "Asked again"
    assert [each.score for each in user.review.sign_offs] == ["1+", "1+"]
    assert user.sign_off.standing.text().endswith("Controls not assessed. Second look")


def test_undo_takes_back_the_last_action_and_says_which(user, tmp_path):
    mapped(user, tmp_path / "a.tif", "03")
    user.click_slide(1536, 512)
    user.press("q", "S")
    user.press("u")
    assert (score(user), user.message) == ("0", "Undone: Score tile.")
    user.activate("Undo")
    assert (score(user), user.message) == ("3+", "Undone: Exclude tile 2.")
    user.press("U")
    assert (score(user), user.message) == ("0", "Redone: Exclude tile 2.")
    user.press("u")

    import_region(user, tmp_path / "a.geojson", 0, 0, 1024, 1024)
    user.click_slide(512, 512)
    user.press("k", "W")
    assert (score(user), user.message[:27]) == ("0", "Only the drawn tumour count")
    user.press("u")
    assert (user.message, user.findings.entries[0].state) == ("Undone: Score slide.", "accepted")


def test_an_exclusion_outlasts_a_change_of_pixel_size(user, tmp_path):
    mapped(user, tmp_path / "a.tif", "03")
    user.click_slide(1536, 512)
    user.press("q")
    user.type_mpp("0.464")
    assert "the file states 0.46" in user.to_do[-1]
    user.press("W")
    assert (score(user), user.findings.basis.pixel_size) == ("0", (0.464, 0.464))
    assert (1024, 0, 1024, 1024) in user.boxes(TILES)
    user.click_row(user.regions.table, 0)
    assert "left out" in user.regions.remark.text()
    user.change_region("Tile 2, excluded", "Withdraw")
    assert (score(user), user.review.decisions) == ("3+", ())


def test_a_score_for_a_strip_stays_with_the_strip(user, tmp_path):
    mapped(user, tmp_path / "a.tif", "03")
    import_region(user, tmp_path / "a.geojson", 0, 0, 1024 + 109, 1024)
    user.click_slide(1080, 512)
    user.press("0")
    user.layers[REGION_LAYER].data = []
    user.settle()
    assert (user.review.regions, score(user)) == ((), "3+")
    user.turn_to(user.slide_page)
    user.do("do not count in this score: 1")
    assert user.regions.remark.text() == "No tile now has its outline."


def test_an_override_does_not_count_for_another_marker(user, tmp_path):
    mapped(user, tmp_path / "a.tif", "3")
    user.press("n", "0")
    use_marker(user, tmp_path / "model", "CLDN18")
    user.press("W")
    assert user.slide_page.headline.title.text() == "CLDN18 3+"


def test_q_twice_and_leaving_the_slide_lose_nothing(user, tmp_path):
    mapped(user, path := tmp_path / "a.tif", "3")
    user.press("n", "2", "C")
    user.type(user.tile_page.reason, "incomplete", then="Return")
    user.press("q", "q", "O")
    assert (user.entry.score, user.tile_page.reason.text()) == ("2+", "incomplete")
    user.set_final("1+")
    user.pick(user.form["controls"], "Controls adequate")
    user.type(user.form["comment"], "Not entered")
    user.close_slides()
    user.open(write_patchwork(tmp_path / "b.tif", "0"))
    user.press("W")
    user.open(path)
    form = (
        user.form.value.result.name,
        user.form["controls"].currentText(),
        user.form["comment"].text(),
    )
    assert form == ("1+", "Controls adequate", "Not entered")


def test_score_tile_changes_nothing_on_glass_or_on_a_signed_slide(user, tmp_path):
    mapped(user, tmp_path / "a.tif", "3..")
    before = user.review
    assert "too little tissue" in user.score(2400, 512).reason
    assert (user.review, user.page.next.text()) == (before, "Go to the slide")
    user.score(600, 512)
    assert [entry.number for entry in user.findings.entries] == [1, 2]
    user.choose_from(user.page.more, "Delete it")
    assert (user.review.spots, user.boxes(TILES)) == ((), [])

    user.press("O")
    user.sign_despite_warnings()
    signed = user.review
    user.score(2400, 512)
    assert (user.score(600, 512).score, "not kept" in user.message) == ("3+", True)
    user.press("2", "W")
    assert (user.review, "Press Amend" in user.message) == (signed, True)


def test_the_old_map_stays_while_another_model_scores(user, tmp_path, monkeypatch):
    mapped(user, tmp_path / "a.tif", "03")
    old, cells = user.review.score_map, user.layers[SCORE_MAP].data.copy()
    read_tiles, go_on = threads.read_tiles, threading.Event()
    monkeypatch.setattr(threads, "read_tiles", lambda *a: go_on.wait(30) and read_tiles(*a))
    use_marker(user, tmp_path / "model", "CLDN18")
    user.click(user.scoring.slide)
    user.wait_until(lambda: "0 of 2" in user.scoring.progress.bar.text())
    user.click(user.form.sign)
    assert (user.review.signed, "can still change" in user.message) == (None, True)
    user.click(user.scoring.progress.cancel)
    go_on.set()
    assert stored(tmp_path / "a.tif.review.json").score_map == old
    assert (user.layers[SCORE_MAP].data == cells).all()
    user.press("W")
    assert user.findings.model.marker == "CLDN18"
    user.press("u")
    assert user.review.score_map == old


def test_layers_that_reopen_over_another_slide_are_warned_of(user, tmp_path, messages):
    mapped(user, tmp_path / "a.tif", "3")
    user.export(tmp_path / "all.wheresee")
    user.export(tmp_path / "shown.wheresee", AS_SHOWN)
    user.viewer.open(tmp_path / "all.wheresee", plugin=PLUGIN_NAME)
    assert not any("another slide" in each for each in messages())
    user.open(write_patchwork(tmp_path / "b.tif", "0"))
    user.viewer.open(tmp_path / "shown.wheresee", plugin=PLUGIN_NAME)
    assert [each for each in messages() if "another slide" in each] == [
        f"{name}.wheresee was made for another slide than b.tif." for name in ("all", "shown")
    ]


def test_saving_every_layer_keeps_another_slides_out_of_the_file(user, tmp_path):
    mapped(user, tmp_path / "a.tif", "3")
    mapped(user, tmp_path / "b.tif", "00")
    user.layers.save(str(tmp_path / "b.wheresee"))
    stored = read_overlays(tmp_path / "b.wheresee")
    (own,) = (each for each in stored.layers if each.name.startswith(SCORE_MAP))
    assert stored.slide == user.review.slide
    assert own.cells.shape == user.session.overlays.get(SCORE_MAP).data.shape
