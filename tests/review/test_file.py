import errno
import json
import multiprocessing
import os
import random
import sys
import time

import pytest
from images import pattern, write_ome_zarr, write_pyramid
from reviews import region

from napari_wheresee import WhereSeeError, open_slide
from napari_wheresee.review import file
from napari_wheresee.review.editor import Editor
from napari_wheresee.review.findings import Findings
from napari_wheresee.review.record import SlideStamp


def beside(slide):
    return slide.path.with_name("a.tif.review.json")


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
    editor.sign_off("2+", "adequate", "Name")
    editor.close()
    slide.close()
    moved = slide.path.parent.rename(tmp_path / "élsewhere") / "a.tif"
    again = reopened(moved)
    assert again.review == editor.review
    assert again.findings.reviewed == editor.findings.reviewed
    assert sorted(each.name for each in moved.parent.iterdir()) == ["a.tif", "a.tif.review.json"]
    assert moved.read_bytes() == before


def test_a_slide_that_is_a_folder_is_known_after_a_move(tmp_path):
    with open_slide(write_ome_zarr(tmp_path / "x/a.zarr", pattern(), 0.25)) as slide:
        editor = Editor(slide)
        editor.set_regions([region(0, 0, 99, 99)])
        editor.close()
    assert reopened((tmp_path / "x").rename(tmp_path / "y") / "a.zarr").review == editor.review


def holds(now, then):
    """Whether all that was stored is still there, whatever keys have been added."""
    if isinstance(then, dict):
        return all(holds(now[key], value) for key, value in then.items())
    if isinstance(then, list):
        return all(holds(*pair) for pair in zip(now, then, strict=True))
    return now == then


def test_a_review_of_format_1_opens_whole(frozen):
    path = frozen / "review-v1.json"
    review = file.read_review(path, SlideStamp(**json.loads(path.read_bytes())["slide"]))
    assert holds(
        json.loads(review.model_dump_json()), json.loads(path.read_bytes()) | {"format_version": 2}
    )
    findings = Findings(review, "a")
    assert [entry.state for entry in findings.entries] == [
        "",
        "accepted",
        "excluded",
        "guided",
        "overridden",
    ]
    assert (findings.machine.score, findings.reviewed.score) == ("3+", "2+")
    assert not findings.coverage.pending
    assert review.signed.comment == "For ISH."


@pytest.mark.skipif(sys.platform == "win32", reason="folders there have no such mode")
def test_a_read_only_folder_sends_the_review_to_the_data_folder_and_back(slide, home):
    original = beside(slide).read_bytes()
    slide.path.parent.chmod(0o555)
    editor = edited(slide)
    editor.close()
    assert (editor.warning, editor.file.path.is_relative_to(home)) == (None, True)
    assert beside(slide).read_bytes() == original
    slide.path.parent.chmod(0o755)
    editor = Editor(slide)
    editor.accept(editor.findings.entries[3])
    editor.close()
    again = reopened(slide.path)
    assert (len(again.review.notes), again.file.path, again.warning) == (3, beside(slide), None)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda text: text[: len(text) // 2], "Cannot read"),
        (lambda text: "", "Cannot read"),
        (lambda text: text.replace('"format_version":2', '"format_version":7', 1), "version 7"),
        (lambda text: text.replace('"score":"3+"', '"score":"9+"'), "is damaged"),
        (lambda text: text.replace('"identity":"', '"identity":"0'), "made for another slide"),
    ],
)
def test_a_file_that_cannot_be_used_is_named_and_left_alone(slide, spoil, cause):
    content = spoil(beside(slide).read_text("utf-8")).encode()
    beside(slide).write_bytes(content)
    editor = Editor(slide)
    assert cause in editor.barred
    assert "a.tif.review.json" in editor.barred
    with pytest.raises(WhereSeeError, match=cause):
        editor.set_regions([region(0, 0, 9, 9)])
    assert beside(slide).read_bytes() == content
    editor.start_afresh()
    editor.set_regions([region(0, 0, 9, 9)])
    assert [each.read_bytes() for each in slide.path.parent.glob("*.old")] == [content]


def test_another_slide_under_the_same_name_does_not_get_the_review(slide):
    slide.close()
    write_pyramid(slide.path, pattern(2048, 2048), 0.46)
    with open_slide(slide.path) as other:
        assert "made for another slide" in Editor(other).barred


def test_a_second_window_can_look_but_not_change_until_the_first_closes(slide):
    first = edited(slide)
    second = Editor(slide)
    assert (second.barred, second.review) == (file.IN_USE, first.review)
    with pytest.raises(WhereSeeError, match="another window"):
        second.accept(second.findings.entries[2])
    first.accept(first.findings.entries[3])
    first.close()
    second.reload()
    second.accept(second.findings.entries[2])
    second.close()
    assert len(reopened(slide.path).review.notes) == 4


def test_a_change_from_another_computer_is_not_overwritten_and_neither_is_lost(slide):
    editor = Editor(slide)
    theirs = beside(slide).read_bytes().replace(b'"comment":""', b'"comment":"theirs"')
    beside(slide).write_bytes(theirs)
    editor.accept(editor.findings.entries[0])
    editor.close()
    assert "changed by someone else" in editor.warning
    assert beside(slide).read_bytes() == theirs
    assert len(file.read_review(editor.file.path, editor.review.slide).notes) == 1
    assert str(editor.file.path) in reopened(slide.path).warning


def test_a_full_disk_loses_neither_the_file_nor_the_change(slide, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    editor, before = Editor(slide), beside(slide).read_bytes()
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        editor.accept(editor.findings.entries[0])
    assert editor.unsaved
    assert editor.warning.startswith("Not saved.")
    assert "no space left" in editor.warning
    assert beside(slide).read_bytes() == before
    assert len(list(slide.path.parent.iterdir())) == 2
    editor.close()
    assert len(reopened(slide.path).review.notes) == 1


def keep_editing(path, saved):
    with open_slide(path) as slide:
        editor = Editor(slide)
        editor.accept(editor.findings.entries[0])
        while True:
            entry = editor.findings.entries[0]
            count = int(entry.decision.reason or 0) + 1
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
        time.sleep(rng.uniform(0, 0.01))
        assert child.is_alive()
        child.kill()
        child.join()
        editor = Editor(slide)
        assert editor.barred is None
        # It may have been killed between saving and saying so.
        assert int(editor.findings.entries[0].decision.reason) - saved.value in (0, 1)
        assert len(editor.findings.entries) == 4
        editor.close()
    assert len(list(slide.path.parent.iterdir())) == 2
