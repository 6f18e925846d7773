"""Decisions, regions, rescoring, undo, redo, sign-off and reopening, in any order."""

import csv
import json
import shutil
import tempfile
from collections import Counter
from dataclasses import replace
from functools import cache
from pathlib import Path

import shapely
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)
from reviews import profile, region

from napari_wheresee import WhereSeeError, load_model, open_slide
from napari_wheresee.assays.her2 import CLASSES
from napari_wheresee.cases.exporting import export_stored
from napari_wheresee.cohort.worklist import Worklist
from napari_wheresee.geometry.boxes import Box
from napari_wheresee.geometry.regions import RegionClass, rectangle
from napari_wheresee.models.method import Choice
from napari_wheresee.review.decisions import Kind, Spot
from napari_wheresee.review.editor import Editor
from napari_wheresee.review.exclusions import regions_for
from napari_wheresee.review.findings import Findings
from napari_wheresee.review.record import Controls
from napari_wheresee.scoring.decision.corrections import Corrections
from napari_wheresee.scoring.results.basis import Basis
from napari_wheresee.scoring.results.measured import AgentReading, MeasuredTile
from napari_wheresee.scoring.slide.score_map import ScoreMap
from napari_wheresee.scoring.tile.task import Task
from napari_wheresee.study.gathering import specimens_of
from napari_wheresee.study.rows import case_table, specimen_table

BOUNDS, STRONG = Box(0, 0, 2048, 2048), shapely.box(1024, 1024, 2048, 2048)
REGIONS = [
    region(0, 0, 1500, 2048),
    region(1150, 1024, 2048, 2048, include=False),
    region(300, 300, 1400, 700, include=False),
    region(900, 900, 1300, 1300).classed(RegionClass.CLONE),
    region(0, 1500, 600, 2048).classed(RegionClass.IN_SITU),
]
# A tile's side, and the assay.
WAYS = [(1024, "her2-breast"), (1000, "her2-breast"), (1024, "her2-gastric-resection")]


@cache
def empty_map(side, assay):
    model = load_model().choosing(Choice(assay, cells=False))
    basis = Basis(model.config, model.hash, (471 / side,) * 2, None, model.method)
    starts = range(0, 2048, side)
    return ScoreMap(basis, BOUNDS, tuple(Box(x, y, side, side) for y in starts for x in starts))


def read(task):
    """Stands in for the readers, which would be too slow: one quarter of the slide is 3+."""
    part = task.part or rectangle(task.tile.clipped(BOUNDS))
    score = "3+" if (part & STRONG).area > part.area / 10 else "0"
    agent = AgentReading(tuple(float(name == score) for name in CLASSES))
    tissue = part.area / task.tile.width**2
    return MeasuredTile(*task.tile, agent=agent, tissue=tissue, cut=task.cut)


def shown(findings):
    tiles = [(e.number, e.box, e.score, e.state, e.caption) for e in findings.entries]
    return findings.final, findings.reviewed.score, findings.machine.score, tiles, findings.fates


def without_tiles(review):
    """A map only gains tiles, and numbers are never given back."""
    grids = {k: getattr(review, k) for k in ("score_map", "next_map")}
    return replace(review, numbered=(), **{k: m and replace(m, tiles=()) for k, m in grids.items()})


class Reviewing(RuleBasedStateMachine):
    def __init__(self, original, taken):
        super().__init__()
        self.folder, self.taken = Path(tempfile.mkdtemp(dir=original.parent)), taken
        self.slide = open_slide(shutil.copy(original, self.folder))
        self.editor = Editor(self.slide)
        self.done, self.undone, self.numbers, self.signed = [], [], {}, []
        self.score(WAYS[0], True, True)

    def teardown(self):
        self.editor.close()
        self.slide.close()
        shutil.rmtree(self.folder)

    def act(self, action, may_drop=lambda decision: False):
        editor, before, shown_before = self.editor, self.editor.review, shown(self.editor.findings)
        last = editor.history.to_undo
        try:
            action()
        except WhereSeeError:
            assert editor.review is before
            return False
        assert editor.review == before or not before.signed
        if editor.history.to_undo is not last:
            self.done.append((before, shown_before))
            self.undone.clear()
        else:
            assert editor.review == before
        kept = [replace(each, reason="") for each in editor.review.decisions]
        assert all(replace(d, reason="") in kept or may_drop(d) for d in before.decisions)
        return True

    def fill(self, start, whole=True):
        pending = start.coverage(regions_for(self.editor.review, start)).pending
        self.editor.keep_map(start.with_tiles(map(read, pending if whole else pending[:1])))

    def follow_regions(self):
        """As the dock does."""
        if not self.editor.review.signed and self.editor.review.score_map:
            self.fill(self.editor.review.score_map)

    @precondition(lambda self: self.editor.findings.entries)
    @rule(pick=st.integers(0, 8), what=st.sampled_from([*CLASSES, "Q", "Q", "reason", "caption"]))
    def decide(self, pick, what):
        editor, entries = self.editor, self.editor.findings.entries
        entry = entries[pick % len(entries)]

        def of(*kinds):
            return lambda d: d.kind in kinds and d.place.shape.intersects(rectangle(entry.box))

        if what == "reason":
            self.act(lambda: editor.give_reason(entry, f"reason {pick}"))
        elif what == "caption":
            self.act(lambda: editor.edit_caption(entry, f"caption {pick}"), of(Kind.CAPTION))
        elif what == "Q" and entry.is_excluded:
            self.act(lambda: editor.take_back_in(entry), of(Kind.EXCLUSION))
        elif what == "Q":
            self.act(lambda: editor.exclude(entry), of(Kind.EXCLUSION))
        elif self.act(lambda: editor.give_score(entry, what), of(Kind.SCORE, Kind.EXCLUSION)):
            assert editor.findings.entry_of(entry.id).score == what

    @rule(regions=st.lists(st.sampled_from(REGIONS), unique=True), follow=st.booleans())
    def draw(self, regions, follow):
        if self.act(lambda: self.editor.set_regions(regions)) and follow:
            self.follow_regions()

    @rule(way=st.sampled_from(WAYS), whole_slide=st.booleans(), finished=st.booleans())
    def score(self, way, whole_slide, finished):
        start, before = empty_map(*way), self.editor.review.score_map
        if self.act(lambda: self.editor.begin_scoring(whole_slide)):
            self.fill(self.editor.earlier_map(start.basis) or start, finished)
            if before and before.tiles and self.editor.findings.basis != before.basis:
                assert not self.editor.findings.coverage.pending

    @rule(corner=st.sampled_from([0, 500, 1000]), way=st.sampled_from(WAYS))
    def score_tile(self, corner, way):
        tile = read(Task(Box(corner, corner, way[0], way[0])))
        self.act(lambda: self.editor.keep_spot(Spot(tile, empty_map(*way).basis)))

    @rule(final=st.sampled_from([*CLASSES, None]), controls=st.sampled_from(Controls))
    def fill_in_the_form(self, final, controls):
        if self.act(lambda: self.editor.set_final(final)):
            self.act(lambda: self.editor.set_controls(controls))
            assert self.editor.findings.final == (None if controls == "inadequate" else final)

    @rule(faint=st.sampled_from([0, 0.1]), percent=st.sampled_from([None, 15]))
    def correct_the_count(self, faint, percent):
        self.act(lambda: self.editor.correct("Move", Corrections(profile(faint=faint))))
        self.act(lambda: self.editor.set_percent(percent))

    @precondition(lambda self: self.editor.findings.basis and not self.editor.review.signed)
    @rule()
    def sign(self):
        if self.editor.review.sign_offs:
            self.editor.set_amendment_reason("Seen again.")
        seen, controls = shown(self.editor.findings), self.editor.review.controls
        self.editor.sign_off("Name")
        signed = self.editor.review.signed
        assert (signed.score, signed.reviewed_score, signed.machine_score) == seen[:3]
        assert (signed.controls, shown(self.editor.findings)) == (controls, seen)
        self.signed.append(seen)
        self.done, self.undone = [], []

    @precondition(lambda self: self.editor.review.signed)
    @rule()
    def amend(self):
        self.done.append((self.editor.review, shown(self.editor.findings)))
        self.undone.clear()
        self.editor.amend()

    @precondition(lambda self: self.done and not self.editor.review.signed)
    @rule()
    def undo(self):
        self.go(self.editor.undo, self.done, self.undone)

    @precondition(lambda self: self.undone)
    @rule()
    def redo(self):
        self.go(self.editor.redo, self.undone, self.done)

    def go(self, step, source, target):
        target.append((self.editor.review, shown(self.editor.findings)))
        self.taken[step.__name__] += 1
        step()
        review, seen = source.pop()
        assert without_tiles(self.editor.review) == without_tiles(review)
        if not Findings(review, "").coverage.pending:
            assert shown(self.editor.findings) == seen

    @rule()
    def reopen(self):
        self.editor.close()
        before, self.editor = self.editor.findings, Editor(self.slide)
        assert (self.editor.review, self.editor.saving.warning) == (before.review, None)
        assert shown(self.editor.findings) == shown(before)
        self.done, self.undone = [], []

    @precondition(lambda self: self.editor.findings.basis)
    @rule(rename=st.booleans(), anonymous=st.booleans())
    def export_and_table(self, rename, anonymous):
        findings, signed = self.editor.findings, self.editor.review.signed
        self.editor.close()
        path = self.slide.path.rename(self.folder / f"{'x' * rename}{self.slide.path.name}")
        patterns = [self.folder / "out" / name for name in ("a.csv", "a.geojson")]
        written = export_stored([path], patterns, Worklist(path), anonymous)
        assert all(isinstance(each, Path) for each in written)
        final = findings.conclusion.name if signed else ""
        assert json.loads(patterns[1].read_bytes())["final_result"] == final
        tiles = csv.DictReader(patterns[0].read_text("utf-8-sig").splitlines())
        assert [(int(t["tile"]), t["score"], t["machine_score"]) for t in tiles] == [
            (each.number, each.score or "", each.machine.score or "") for each in findings.entries
        ]
        tray = Worklist(self.folder)
        specimens = specimens_of(self.folder, tray.slides, tray.results)
        (row,), (case,) = specimen_table(specimens).rows, case_table(specimens).rows
        assert row.get("final_result", "") == case.get(f"{row['assay']}_final_result", "") == final
        assert (row.get("machine_result"), bool(case["reason"])) == (
            findings.machine.score,
            not signed,
        )
        self.taken["tabled as signed" if signed else "tabled"] += 1
        self.slide.close()
        self.slide = open_slide(path)
        self.reopen()

    @invariant()
    def what_was_signed_can_be_shown_again(self):
        review = self.editor.review
        for sign_off, seen in zip(review.sign_offs, self.signed, strict=True):
            assert shown(Findings(replace(sign_off.review, numbered=review.numbered), "")) == seen
            self.taken["signed"] += 1

    @invariant()
    def the_brief_result_has_the_same_score(self):
        assert self.editor.findings.brief.score == self.editor.findings.reviewed.score

    @invariant()
    def tiles_keep_their_numbers(self):
        for entry in self.editor.findings.entries:
            assert self.numbers.setdefault(entry.number, entry.box) == entry.box
        assert len(set(self.numbers.values())) == len(self.numbers)

    @invariant()
    def every_decision_is_on_a_tile_or_listed(self):
        findings = self.editor.findings
        on_tiles = [made for entry in findings.entries for made in entry.decisions.values()]
        listed = [decision for decision, _ in findings.displaced]
        assert all(each in on_tiles or each in listed for each in findings.review.decisions)
        self.taken.update(fate.name for _, fate in findings.fates)

    @invariant()
    def nothing_that_was_excluded_counts(self):
        findings = self.editor.findings
        exclusions = [each for each in findings.review.decisions if each.kind is Kind.EXCLUSION]
        for entry in findings.entries:
            if entry.on_grid and not entry.is_excluded:
                part = findings.tiles.part_of(entry) or rectangle(entry.box.clipped(BOUNDS))
                assert all((part & each.place.shape).area < 1 for each in exclusions)


def test_what_is_signed_was_shown_undo_is_exact_and_no_decision_vanishes(slide):
    taken = Counter()
    quick = settings(max_examples=100, stateful_step_count=40)
    run_state_machine_as_test(lambda: Reviewing(slide.path, taken), settings=quick)
    reached = (
        "tabled",
        "tabled as signed",
        "undo",
        "redo",
        "signed",
        "CARRIED_OVER",
        "CUT_OUT",
        "OTHER_ASSAY",
        "NO_TILE",
    )
    assert all(taken[each] for each in reached), taken
