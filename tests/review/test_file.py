import errno
import json
import multiprocessing
import os
import random
import sys
import time
from dataclasses import replace

import pytest
from images import pattern, write_ome_zarr, write_pyramid
from reviews import region, score_into, stored, tile

from napari_wheresee import WhereSeeError, open_slide
from napari_wheresee.review.decisions import Spot
from napari_wheresee.review.editor import Editor
from napari_wheresee.review.record import Controls
from napari_wheresee.review.storage.saving import Access


def beside(slide):
    return slide.path.with_name("a.tif.review.json")


def results(slide):
    return slide.path.with_name("a.tif.review.results")


def reopened(path):
    with open_slide(path) as slide:
        editor = Editor(slide)
        editor.close()
        return editor


def edited(slide):
    editor = Editor(slide)
    editor.set_regions([region(0, 0, 2048, 2048, name='"tiles":[] é')])
    editor.give_score(editor.findings.entries[0], "2+")
    editor.edit_caption(editor.findings.entries[1], '=1+1 "tiles":[] \n<b>')
    return editor


def test_everything_comes_back_after_slide_and_file_have_moved(slide, tmp_path):
    before = slide.path.read_bytes()
    editor = edited(slide)
    editor.sign_off("Name")
    editor.close()
    slide.close()
    moved = slide.path.parent.rename(tmp_path / "élsewhere") / "a.tif"
    again = reopened(moved)
    assert again.review == editor.review
    assert again.findings.reviewed == editor.findings.reviewed
    assert sorted(each.name for each in moved.parent.iterdir()) == [
        "a.tif",
        "a.tif.review.json",
        "a.tif.review.results",
    ]
    assert moved.read_bytes() == before


def test_a_slide_that_is_a_folder_is_known_after_a_move(tmp_path):
    with open_slide(write_ome_zarr(tmp_path / "x/a.zarr", pattern(), 0.25)) as slide:
        editor = Editor(slide)
        editor.set_regions([region(0, 0, 99, 99)])
        editor.close()
    assert reopened((tmp_path / "x").rename(tmp_path / "y") / "a.zarr").review == editor.review


def test_results_are_written_once_and_a_decision_touches_only_the_small_file(editor, slide):
    def files():
        return {each: each.stat().st_mtime_ns for each in results(slide).iterdir()}

    before = files()
    editor.give_score(tile(editor, 1), "2+")
    editor.sign_off("Name")
    assert (files(), beside(slide).stat().st_size < 3000) == (before, True)
    editor.amend()
    editor.set_regions([region(0, 0, 1500, 1024)])
    score_into(editor, slide)
    added, cells = sorted(files().keys() - before.keys())
    assert cells == added.with_suffix(".npz")
    assert (len(json.loads(added.read_bytes())["tiles"]), before.items() < files().items()) == (
        1,
        True,
    )


def test_results_that_nothing_needs_go_when_the_slide_is_closed(editor, slide):
    before = set(results(slide).iterdir())
    editor.begin_scoring(True)
    slide.pixel_size = (0.5, 0.5)
    score_into(editor, slide).undo()
    editor.close()
    # All but the list of the tiles' numbers.
    assert len(set(results(slide).iterdir()) - before) == 1
    assert reopened(slide.path).review == editor.review


@pytest.mark.parametrize("damaged", [False, True])
def test_lost_results_are_named_and_cost_no_decision(editor, slide, damaged):
    editor.give_score(tile(editor, 4), "2+")
    editor.sign_off("Name")
    editor.close()
    for each in results(slide).iterdir():
        if damaged:
            each.write_bytes(each.read_bytes().replace(b'"tissue":0.', b'"tissue":0.1'))
        else:
            each.unlink()
    again = Editor(slide)
    assert "Results are missing from" in again.saving.warning
    assert (again.findings.final, again.findings.entries) == ("2+", [])
    again.amend()
    assert tile(score_into(again, slide), 4).score == "2+"
    again.close()
    assert reopened(slide.path).review.sign_offs[0].review == editor.review.to_be_signed


@pytest.mark.skipif(sys.platform == "win32", reason="folders there have no such mode")
def test_a_read_only_folder_sends_the_review_to_the_data_folder_and_back(slide, home):
    original = beside(slide).read_bytes()
    slide.path.parent.chmod(0o555)
    editor = edited(slide)
    editor.close()
    assert (editor.saving.warning, editor.saving.file.path.is_relative_to(home)) == (None, True)
    assert beside(slide).read_bytes() == original
    slide.path.parent.chmod(0o755)
    editor = Editor(slide)
    editor.accept(editor.findings.entries[3])
    editor.close()
    again = reopened(slide.path)
    assert (len(again.review.decisions), again.saving.file.path, again.saving.warning) == (
        3,
        beside(slide),
        None,
    )


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda text: text[: len(text) // 2], "Cannot read"),
        (lambda text: "", "Cannot read"),
        (lambda text: text.replace('"format_version":6', '"format_version":7', 1), "version 7"),
        (lambda text: text.replace('"numbered":["', '"numbered":["../'), "numbered"),
        (lambda text: text.replace('"content":"', '"content":"0'), "made for another slide"),
    ],
)
def test_a_file_that_cannot_be_used_is_named_and_left_alone(slide, spoil, cause):
    content = spoil(beside(slide).read_text("utf-8")).encode()
    beside(slide).write_bytes(content)
    editor = Editor(slide)
    assert cause in editor.saving.problem
    assert "a.tif.review.json" in editor.saving.problem
    with pytest.raises(WhereSeeError, match=cause):
        editor.set_regions([region(0, 0, 9, 9)])
    assert beside(slide).read_bytes() == content
    editor.start_afresh()
    editor.set_regions([region(0, 0, 9, 9)])
    assert [each.read_bytes() for each in slide.path.parent.glob("*.old")] == [content]
    assert len(list(slide.path.parent.glob("*.json.*.results/*"))) == 4


def test_another_slide_under_the_same_name_does_not_get_the_review(slide):
    slide.close()
    write_pyramid(slide.path, pattern(2048, 2048), 0.46)
    with open_slide(slide.path) as other:
        assert "made for another slide" in Editor(other).saving.problem


def test_a_second_window_can_look_but_not_change_until_the_first_closes(slide):
    first = edited(slide)
    second = Editor(slide)
    assert (second.saving.access, second.review) == (Access.IN_USE, first.review)
    with pytest.raises(WhereSeeError, match="another window"):
        second.accept(second.findings.entries[2])
    first.accept(first.findings.entries[3])
    first.close()
    second.reload()
    second.accept(second.findings.entries[2])
    second.close()
    assert len(reopened(slide.path).review.decisions) == 4


def test_a_change_from_another_computer_is_not_overwritten_and_neither_is_lost(slide):
    editor = Editor(slide)
    theirs = beside(slide).read_bytes().replace(b'"comment":""', b'"comment":"theirs"')
    beside(slide).write_bytes(theirs)
    editor.accept(editor.findings.entries[0])
    editor.close()
    assert "changed by someone else" in editor.saving.warning
    assert beside(slide).read_bytes() == theirs
    assert len(stored(editor.saving.file.path).decisions) == 1
    assert str(editor.saving.file.path) in reopened(slide.path).saving.warning


def test_a_full_disk_loses_neither_the_file_nor_the_change(slide, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    editor, before = Editor(slide), beside(slide).read_bytes()
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        editor.accept(editor.findings.entries[0])
    assert editor.saving.is_behind
    assert editor.saving.warning.startswith("Not saved.")
    assert "no space left" in editor.saving.warning
    assert beside(slide).read_bytes() == before
    assert len(list(slide.path.parent.iterdir())) == 3
    editor.close()
    assert len(reopened(slide.path).review.decisions) == 1


def keep_editing(path, saved):
    with open_slide(path) as slide:
        editor = Editor(slide)
        editor.accept(editor.findings.entries[0])
        while True:
            entry = editor.findings.entries[0]
            count = int(entry.decision.reason or 0) + 1
            # A new result each time, so that kills fall between its file and the review's too.
            spot = replace(entry.machine, x=count)
            for earlier in editor.findings.entries[4:]:
                editor.delete_spot(earlier)
            editor.keep_spot(Spot(spot, entry.basis))
            editor.give_reason(entry, str(count))
            saved.value = count


@pytest.mark.skipif(sys.platform != "linux", reason="fifty quick starts need fork")
@pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")
def test_fifty_kills_lose_no_saved_decision(slide):
    processes, rng = multiprocessing.get_context("fork"), random.Random(0)
    saved = processes.RawValue("i", 0)
    for _ in range(50):
        before = saved.value
        child = processes.Process(target=keep_editing, args=(slide.path, saved))
        child.start()
        while saved.value == before and child.is_alive():
            time.sleep(0.001)
        time.sleep(rng.uniform(0, 0.02))
        assert child.is_alive()
        child.kill()
        child.join()
        editor = Editor(slide)
        assert (editor.saving.problem, editor.saving.warning) == (None, None)
        # It may have been killed between saving and saying so.
        assert int(editor.findings.entries[0].decision.reason) - saved.value in (0, 1)
        assert len(editor.findings.entries) in (4, 5)
        editor.close()
    assert len(list(slide.path.parent.iterdir())) == 3


@pytest.mark.parametrize("lost", [slice(None), slice(1), slice(1, 2), slice(2, 3)], ids=str)
def test_results_that_are_put_back_after_an_edit_are_found(editor, slide, tmp_path, lost):
    editor.close()
    away = [
        each.rename(tmp_path / each.name) for each in sorted(results(slide).glob("*.json"))[lost]
    ]
    again = Editor(slide)
    assert "Results are missing" in again.saving.warning
    for controls in (Controls.INADEQUATE, Controls.ADEQUATE):
        again.set_controls(controls)
    again.close()
    for each in away:
        each.rename(results(slide) / each.name)
    whole = reopened(slide.path)
    assert (whole.review.score_map, whole.saving.warning) == (editor.review.score_map, None)
    assert whole.review.controls is Controls.ADEQUATE
