import threading

from images import AREAS
from reviews import stored, write_patchwork

from napari_wheresee import open_slide, score_slide
from napari_wheresee.exporting.layers.tile_layers import POINTS, TILES
from napari_wheresee.plugin.layers.attention_layer import ATTENTION_LAYER
from napari_wheresee.plugin.scoring import slide_run
from napari_wheresee.scoring.slide import threads
from napari_wheresee.scoring.tile import reading
from napari_wheresee.slides.samples import synthetic_slide


def test_the_estimate_narrows_and_the_user_can_stop_at_a_sample(user, tmp_path, monkeypatch):
    score, allowed = threads.read_tiles, threading.Semaphore(6)
    monkeypatch.setenv("WHERESEE_THREADS", "1")
    monkeypatch.setattr(slide_run, "LATER_UPDATE_SECONDS", 0)
    monkeypatch.setattr(slide_run, "UPDATING_SHARE", 1e9)
    path = write_patchwork(tmp_path / "a.tif", *["333333"] * 5)
    with open_slide(path) as slide:
        by_command = score_slide(slide, quick=True)
    monkeypatch.setattr(threads, "read_tiles", lambda *a: allowed.acquire(timeout=30) and score(*a))
    user.open(path)
    user.click(user.scoring.slide)

    def after(tiles):
        user.wait_until(lambda: len(user.findings.coverage.done) == tiles)
        assert user.scoring.progress.bar.text().startswith(f"{tiles} of 30 tiles")
        assert (user.layers[ATTENTION_LAYER].data > 0).sum() == 30 - tiles
        return user.slide_page.shares.count.intervals["3+"][0]

    early = after(6)
    assert (user.slide_page.headline.title.text(), user.status.retry.isVisible()) == (
        "Not settled",
        False,
    )
    allowed.release(12)
    assert after(18) > early
    user.click(user.scoring.progress.cancel)
    assert user.slide_page.headline.title.text() == "HER2 3+"
    assert "a sample of 60% of the tissue" in user.slide_page.headline.beside.text()
    assert user.findings.reviewed.cells == by_command.cells
    assert len(stored(tmp_path / "a.tif.review.json").score_map.tiles) == 18
    user.export(tmp_path / "a.html")
    user.settle()
    assert "From a sample of 60%" in (tmp_path / "a.html").read_text("utf-8")

    allowed.release(50)
    user.press("W")
    assert (user.findings.reviewed.sample, user.layers[ATTENTION_LAYER].visible) == (None, False)
    assert [entry.number for entry in user.findings.entries] == [*range(1, 31)]


def test_glimpses_are_shown_while_the_cells_are_counted_but_no_score(user, monkeypatch):
    count, go_on = reading.count_cells, threading.Event()
    user.open(synthetic_slide())
    user.score(*AREAS["0"])
    monkeypatch.setattr(reading, "count_cells", lambda *given: go_on.wait(30) and count(*given))
    user.look_at(*AREAS["3+"])
    user.click(user.scoring.tile)
    user.wait_until(lambda: len(user.layers[POINTS].data) == 12)
    early = user.layers[POINTS].data.copy()
    assert [*user.layers[TILES].features["score"]] == ["0"]
    go_on.set()
    assert user.answer().score == "3+"
    assert (user.layers[POINTS].data == early).all()
    assert [*user.layers[POINTS].features["tile"]] == [1] * 6 + [2] * 6
