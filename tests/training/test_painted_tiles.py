import runpy
import threading
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
import torch

from napari_wheresee.agent.config import AgentConfig
from napari_wheresee.agent.episode import Episode
from napari_wheresee.agent.field import point_of
from napari_wheresee.agent.network import Agent
from napari_wheresee.captions.tiles.claims import Claim
from napari_wheresee.tissue.stains import brown
from napari_wheresee.training.agent import losses
from napari_wheresee.training.agent.replay import Seen, reread
from napari_wheresee.training.config import TrainingConfig
from napari_wheresee.training.data.synthetic.staining import UNKNOWN, Content
from napari_wheresee.training.data.synthetic.stock import Stock

from bundled_training.captions.reports import claims_of
from bundled_training.painted.membranes import Brush, Paint
from bundled_training.painted.painting import Tissues
from bundled_training.painted.scenes import PaintedScenes, PaintedTile
from bundled_training.sections.canvas import Canvas, Channel, outlined_nuclei
from bundled_training.sections.section import Label
from bundled_training.stored import StoredBatches, StoredField, StoredTile

RECIPES = Path(__file__).parents[2] / "recipes"
AGENT = AgentConfig(tile_size=1024, binning=2)


@pytest.fixture(scope="module")
def maker():
    section = next(runpy.run_path(str(RECIPES / "cell_data.py"))["drawn"]())
    canvas = Canvas.of(section, outlined_nuclei(section.nuclei), np.random.default_rng(0))
    return PaintedScenes(Tissues([canvas], []), AGENT, Stock(1, 0))


def half_painted(maker, seed, share=0.4):
    rng = np.random.default_rng(seed)
    tile = PaintedTile(maker, maker.cut(rng, 0.8), rng)
    tile.paint(Paint())
    tile.paint(Paint(3, 1.5, 2, 1, 0.4), share)
    tile.lay()
    return tile


def test_paint_has_the_darkness_and_completeness_that_it_states(maker):
    rng, ratios, shares = np.random.default_rng(0), [], []
    for _ in range(8):
        cut = maker.tissues.cut(rng, 256, 0.46, Label.TUMOUR).planes
        brush = Brush(cut, rng)
        whole, half = (brush.dab(Paint(2, 0.6, 1, each)) for each in (1, 0.5))
        ratios.append(np.percentile(whole[cut[Channel.CELL] > 0], 95) / 0.6)
        shares.append(half.sum() / whole.sum())
        assert not brush.dab(Paint()).any()
    assert np.mean(ratios) == pytest.approx(1, abs=0.3)
    assert np.mean(shares) == pytest.approx(0.5, abs=0.12)


def test_a_stored_tile_keeps_its_truth_and_its_glimpses_together_in_every_turn(maker):
    stored = StoredTile.of(half_painted(maker, 1).finish(3, False, None), AGENT)
    contexts = set()
    for seed in range(40):
        field = StoredField(stored, AGENT, np.random.default_rng(seed))
        contexts.add(field.truth.deciding.tobytes())
        unstained = field.truth.relevant & (field.truth.traits[:, 0] == 0)
        browns = [
            np.mean([brown(field.look(*point_of(c, field.visible, AGENT))).mean() for c in cells])
            for cells in (np.flatnonzero(field.truth.deciding), np.flatnonzero(unstained))
        ]
        assert browns[0] > 8 * browns[1]
        by_cell = cv2.resize(brown(field.context), (16, 16), interpolation=cv2.INTER_AREA).ravel()
        assert by_cell[field.truth.deciding].mean() > 8 * by_cell[unstained].mean()
        painted, bare = (field.truth.contents == c for c in (Content.INTENSE, Content.UNSTAINED))
        assert brown(field.context)[painted].mean() > 8 * brown(field.context)[bare].mean()
    assert len(contexts) == 8


def test_stored_glimpses_are_read_as_rendered_ones_are(maker):
    scene = half_painted(maker, 2).finish(3, False, None)
    point = point_of(np.flatnonzero(scene.truth.deciding)[20], scene.visible, AGENT)
    crops = (scene.look(*point), StoredField(StoredTile.of(scene, AGENT), AGENT).look(*point))
    torch.manual_seed(0)
    network = Agent(AGENT, 4).eval().glimpse.requires_grad_(False)
    rendered, stored = (network(torch.from_numpy(each)[None])[0] for each in crops)
    elsewhere = network(torch.zeros(1, *crops[1].shape))[0]
    assert (rendered - stored).norm() < 0.15 * (rendered - elsewhere).norm()


def test_a_resumed_run_meets_the_same_tiles_and_old_ones_make_way(maker):
    one = StoredTile.of(maker.make(np.random.default_rng(0)), AGENT)
    config = TrainingConfig(agent=AGENT, batch_size=8)

    def numbered(number):
        return replace(one, truth=replace(one.truth, score=number))

    def numbers(steps):
        with StoredBatches(numbered, config, 5, 4) as batches:
            found = [[truth.score for truth in batches.batch(step)[1]] for step in steps]
        assert set(threading.enumerate()) <= threads
        return found

    threads = set(threading.enumerate())
    whole = numbers(range(10))
    assert whole[7:] == numbers(range(7, 10))
    assert set(whole[0]) <= set(range(5))
    assert set(whole[9]) <= set(range(18, 23))


@pytest.mark.parametrize(("share", "extent"), [(0.05, "FEW"), (0.5, "HALF"), (0.8, "MOST")])
def test_a_painted_tiles_report_follows_its_paint(maker, share, extent):
    claims = claims_of(half_painted(maker, 3, share), 3.68)
    said = [claims[kind] for kind in ("darkness", "completeness", "extent", "spread")]
    assert said == [Claim.INTENSE, Claim.COMPLETE, Claim[extent], Claim.PATCHY]


def test_off_target_brown_is_not_taught_as_a_score_of_0():
    logits = torch.zeros(2, 6, 4, requires_grad=True)
    seen = Seen(None, None, torch.tensor([0, 0]), torch.tensor([True, False]))
    loss = losses.classification(logits, torch.zeros(2, 6), seen, 0.05)
    (loss + losses.score_distance(logits, seen)).backward()
    assert [bool(each.any()) for each in logits.grad] == [False, True]


def with_a_focus(contents=Content.MODERATE):
    """A 2+ tile of 8 × 8 cells. Its focus fills 3 × 3 of them, and shows from 5 × 5."""
    shown, deciding = torch.zeros(1, 32, 32, dtype=torch.int8), torch.zeros(8, 8, dtype=bool)
    shown[:, 8:20, 8:20], deciding[1:6, 1:6] = contents, True
    score, off_target = torch.tensor([2]), torch.tensor([False])
    return losses.Targets(score, off_target, None, deciding.view(1, -1), None, shown)


def pull_on_looks(targets):
    log_policy = torch.zeros(1, 1, 64, requires_grad=True)
    losses.coverage(Episode(None, log_policy, *[None] * 6), targets).sum().backward()
    return -log_policy.grad.view(8, 8)


def test_looks_are_drawn_to_the_middle_of_a_focus_before_its_rim():
    pull = pull_on_looks(with_a_focus())
    assert pull[3, 3] > 5 * pull[1, 1] > pull[0, 0] == 0
    assert pull.sum() == pytest.approx(1)
    unknown = pull_on_looks(with_a_focus(UNKNOWN))
    assert unknown[3, 3] == unknown[1, 1] == pytest.approx(1 / 25)


def test_a_look_is_worth_more_until_the_focus_is_found_and_at_a_higher_score():
    deciding = torch.tensor([[False, True]] * 2)
    targets = losses.Targets(torch.tensor([1, 3]), None, None, deciding, None, None)
    episode = SimpleNamespace(cells=torch.tensor([[0, 1, 0, 1, 1]] * 2))
    assert (losses.worth_of_looks(episode, targets, TrainingConfig()) == 1).all()
    config = TrainingConfig(repeat_weight=0.5, grade_weight=1)
    worth = losses.worth_of_looks(episode, targets, config)
    wanted = torch.tensor([[4, 4, 2, 2, 1], [8, 8, 4, 4, 2]])
    assert torch.allclose(worth, wanted / 3.9)


@pytest.mark.parametrize(("contents", "taught"), [(Content.MODERATE, [3]), (UNKNOWN, [])])
def test_a_map_cell_is_taught_only_what_it_is_known_to_show(contents, taught):
    logits = torch.zeros(1, len(Content), 8, 8, requires_grad=True)
    losses.content(logits, with_a_focus(contents)).backward()
    raised = [(logits.grad[0, :, at, at] < 0).nonzero().ravel().tolist() for at in (0, 3)]
    assert raised == [[Content.NO_TUMOUR], taught]


def test_the_second_stage_starts_by_reading_glimpses_as_the_first_did(monkeypatch):
    monkeypatch.syspath_prepend(RECIPES)
    recipe = runpy.run_path(str(RECIPES / "train_her2.py"))
    first = Agent(recipe["CONFIG"].agent, 4).eval().requires_grad_(False)
    crops = torch.rand(2, 6, 2, 64, 64, 3)
    for before, after in zip(
        reread(first, crops), reread(recipe["grown"](first), crops), strict=True
    ):
        assert torch.allclose(before, after, atol=1e-5)


def test_no_held_out_case_is_trained_on(monkeypatch, data):
    monkeypatch.syspath_prepend(RECIPES)
    recipe = runpy.run_path(str(RECIPES / "agent_data.py"))
    held_out = [case for cases in recipe["HELD_OUT"].values() for case in cases]
    assert len(held_out) == len(set(held_out))
    # A misspelt case would be trained on without a word.
    tables = "".join(path.read_text("utf-8") for path in data.glob("**/labels.csv"))
    assert all(f",{case}," in tables for case in held_out)
