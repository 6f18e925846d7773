"""The 2018 algorithm at each of its boundaries, and the times as people type them."""

from datetime import datetime, timedelta

import pytest

from napari_wheresee import WhereSeeError
from napari_wheresee.cases.her2_status import (
    Her2Slide,
    block_statuses,
    final_status,
    group_of,
    in_words,
    status_of,
)
from napari_wheresee.review.ish_count import IshCount, SignedIsh
from napari_wheresee.review.record import Case
from napari_wheresee.review.tissue_times import times_of

OF_GROUP = {1: (8, 2), 2: (3.6, 1.5), 3: (6.5, 3.5), 4: (5, 3), 5: (2, 2)}


def count_of(group, is_recounted=False):
    return IshCount(*OF_GROUP[group], 40, is_recounted)


def signed(group, day=0):
    return SignedIsh(count_of(group), "A", datetime(2026, 1, 1) + timedelta(day))


@pytest.mark.parametrize(
    ("her2", "cep17", "cells", "group"),
    [
        (400, 200, 100, 1),
        (399, 199, 100, 2),
        (399, 200, 100, 5),
        (400, 201, 100, 4),
        (599, 300, 100, 4),
        (600, 300, 100, 1),
        (600, 301, 100, 3),
        (398, 199, 100, 2),
        (4.0, 2.0, 20, 1),
        (4.2, 2.1, 20, 1),
        (3.9, 1.95, 20, 2),
        (3.99, 2.0, 20, 5),
        (4.0, 2.01, 20, 4),
        (5.99, 3.0, 20, 4),
        (6.0, 3.01, 20, 3),
    ],
)
def test_each_boundary_belongs_to_the_higher_group(her2, cep17, cells, group):
    assert group_of(IshCount(her2, cep17, cells)) == group


def test_a_ratio_just_under_two_is_never_shown_as_two():
    assert in_words(IshCount(599, 300, 100)).startswith("Ratio 1.99, group 4: 5.99 HER2 and 3.00")


@pytest.mark.parametrize(
    ("group", "by_score"),
    [
        (1, ["positive", "positive", "positive", "positive", "positive"]),
        (2, ["negative", "negative", "negative", "positive", "indeterminate"]),
        (3, ["negative", "negative", "positive", "positive", "indeterminate"]),
        (4, ["negative", "negative", "negative", "positive", "indeterminate"]),
        (5, ["negative", "negative", "negative", "discordant", "negative"]),
        (None, ["negative", "negative", "awaits ISH", "positive", "indeterminate"]),
    ],
)
def test_the_final_status_of_every_group_and_score(group, by_score):
    count = group and count_of(group, is_recounted=True)
    assert [status_of(score, count) for score in ("0", "1+", "2+", "3+", None)] == by_score
    is_open = status_of("2+", group and count_of(group)) == "awaits a second ISH count"
    assert is_open == (group in (2, 3, 4))


@pytest.mark.parametrize(
    ("score", "group", "warning", "has_comment"),
    [
        ("1+", 1, "IHC 1+ and ISH group 1 disagree. Review both.", False),
        ("3+", 5, "IHC 3+ and ISH group 5 disagree. Review both.", False),
        ("0", 3, None, True),
        ("3+", 2, None, False),
        ("2+", 5, None, False),
    ],
)
def test_disagreement_is_pointed_out(score, group, warning, has_comment):
    (block,) = block_statuses([Her2Slide("", True, score, signed(group))])
    assert (block.warning, bool(block.comment)) == (warning, has_comment)


@pytest.mark.parametrize(
    ("slides", "status"),
    [
        ([("A", True, "0", None), ("B", True, "3+", None)], "positive"),
        ([("A", True, "3+", None), ("B", False, None, None)], "positive"),
        ([("A", True, "0", None), ("B", False, None, None)], "not signed"),
        ([("A", True, "2+", signed(5)), ("B", True, "2+", None)], "awaits ISH"),
        ([("", True, "2+", signed(5)), ("", True, "2+", None)], "awaits ISH"),
        ([("A", True, "2+", signed(5)), ("a", True, "2+", None)], "negative"),
        ([("A", True, None, None), ("A", True, "1+", None)], "negative"),
        ([("A", False, None, signed(5))], "not signed"),
    ],
)
def test_a_case_is_negative_only_when_every_block_is(slides, status):
    assert final_status(block_statuses(Her2Slide(*each) for each in slides)) == status


@pytest.mark.parametrize(
    ("typed", "problem"),
    [
        (("6", "2", "19"), "at least 20 cells"),
        (("6", "0", "20"), "above 0"),
        (("nan", "2", "20"), "above 0"),
        (("6", "", "20"), "Type the HER2 signals"),
        (("120", "2", "20"), "both as totals"),
        (("6", "40", "20"), "both as totals"),
        (("16.5", "40", "20"), "both as totals"),
    ],
)
def test_a_count_that_cannot_be_is_refused(typed, problem):
    with pytest.raises(WhereSeeError, match=problem):
        IshCount.typed(*typed)


def test_a_decimal_comma_and_totals_give_the_same_ratio():
    assert IshCount.typed(" 4,5", "2,25", "20").ratio == IshCount.typed("90", "45", "20").ratio == 2


@pytest.mark.parametrize(
    ("fixation", "ischaemia", "outside"),
    [
        ("96 hours", "", ["Fixation of 96 hours"]),
        ("96", "61m", ["Fixation of 96 hours", "Cold ischaemia of 61 minutes"]),
        ("6 h", "60", []),
        ("72hrs", "60 min", []),
        ("3 days", "0,5 h", []),
        ("10% NBF, 4 days", "1h30", ["Fixation of 96 hours", "Cold ischaemia of 90 minutes"]),
        ("5 h 59 min", "1:05", ["Fixation of 5.98 hours", "Cold ischaemia of 65 minutes"]),
        (">72 h", "< 1 hour", ["Fixation of over 72 hours"]),
        ("6-72 hours", "", []),
        ("48–96 h", "", ["Fixation of 48 to 96 hours"]),
        ("NBF 24 h, cold ischaemia 2 h", "", ["Cold ischaemia of 120 minutes"]),
        ("16:00-08:30", "10:15-10:45", []),
        ("8:00 to 12:00", "9:50 – 11:05", ["Fixation of 4 hours", "Cold ischaemia of 75 minutes"]),
        ("10% formalin", "unknown", []),
        ("4% formaldehyde 0.1 M buffer 24 h", "", []),
    ],
)
def test_times_outside_the_guideline_are_found(fixation, ischaemia, outside):
    times = times_of(Case(fixation=fixation, ischaemia=ischaemia))
    assert [each.warning.partition(" is ")[0] for each in times if each.is_outside] == outside
