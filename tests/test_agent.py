import numpy as np
import pytest
import torch

from napari_wheresee.agent.config import AgentConfig
from napari_wheresee.agent.episode import cell_offsets, rollout
from napari_wheresee.agent.network import Agent
from napari_wheresee.geometry.boxes import Box
from napari_wheresee.training.agent import losses

CONFIG = AgentConfig()


class NoiseField:
    def __init__(self, seed=0, visible=(0, 0, 2048, 2048)):
        self.visible, self.points = Box(*visible), []
        self._rng = np.random.default_rng(seed)
        self.context = self._rng.random((128, 128, 3), np.float32)

    def look(self, x, y):
        self.points.append((x, y))
        return self._rng.random((2, 128, 128, 3), np.float32)


@pytest.fixture
def agent():
    torch.manual_seed(0)
    return Agent(CONFIG, 4).eval()


def test_no_look_lands_in_a_cell_that_an_earlier_one_inhibited(agent):
    episode = rollout(agent, [NoiseField(seed) for seed in range(4)], torch.ones(4, dtype=bool))
    closed = episode.inhibited.cumsum(dim=1).bool()[:, :-1]
    assert torch.equal(episode.log_policy[:, 1:].exp() == 0, closed)
    assert not closed.take_along_dim(episode.cells[:, 1:, None], dim=2).any()
    assert torch.equal(episode.inhibited, cell_offsets(episode.cells, CONFIG).amax(0) <= 2)


@pytest.mark.parametrize("visible", [(960, 960, 128, 128), (0, 0, 300, 140), (1500, 0, 548, 2048)])
def test_looks_stay_on_a_small_image(agent, visible):
    field = NoiseField(visible=visible)
    rollout(agent, [field])
    assert len(field.points) == 6
    for point in field.points:
        crop = Box.around(*point, 128, 128)
        assert crop.clipped(field.visible) == crop


def test_a_tile_goes_the_same_way_alone_and_in_a_batch(agent):
    alone = rollout(agent, [NoiseField(1)])
    together = rollout(agent, [NoiseField(0), NoiseField(1)])
    assert torch.equal(alone.cells[0], together.cells[1])
    assert torch.allclose(alone.logits[0], together.logits[1], atol=1e-5)


def test_what_was_seen_changes_where_to_look_next(agent):
    first, second = NoiseField(), NoiseField()
    second.look = lambda *_: np.zeros((2, 128, 128, 3), np.float32)
    policy = rollout(agent, [first, second]).log_policy
    assert torch.allclose(policy[0, 0], policy[1, 0])
    assert (policy[0, 1] - policy[1, 1]).abs().max() > 5e-6


@pytest.mark.parametrize("term", ["policy", "baseline", "score_distance", "overlap"])
def test_each_of_the_papers_terms_falls_along_its_own_gradient(agent, term):
    explore = torch.ones(4, dtype=bool)
    scores = losses.Targets(torch.arange(4), ~explore, None, None, None, None)
    moved = {"baseline": agent.baseline, "score_distance": agent.score}.get(term, agent.location)

    def value():
        torch.manual_seed(1)
        episode = rollout(agent, [NoiseField(seed) for seed in range(4)], explore)
        policy, baseline = losses.reinforce(episode, scores, explore)
        return {
            "policy": policy,
            "baseline": baseline,
            "score_distance": losses.score_distance(episode.logits, scores),
            "overlap": losses.overlap(episode, CONFIG),
        }[term]

    before = value()
    gradients = torch.autograd.grad(before, list(moved.parameters()))
    length = torch.cat([each.ravel() for each in gradients]).norm()
    with torch.no_grad():
        for weights, gradient in zip(moved.parameters(), gradients, strict=True):
            weights -= 0.003 * gradient / length
    assert value() < before


def test_the_penalties_have_the_papers_values_when_the_agent_is_certain(agent):
    episode = rollout(agent, [NoiseField()])
    # Only the first two wide crops overlap: by a quarter, in one of 15 pairs.
    cells = torch.tensor([[0, 3, 10, 20, 500, 900]])
    certain = episode._replace(
        cells=cells,
        log_policy=torch.nn.functional.one_hot(cells, 1024).float().log(),
        logits=torch.tensor([0.0, 0, 0, 50]).expand(1, 6, 4),
    )
    assert losses.overlap(certain, CONFIG).item() == pytest.approx(0.25 / 15)
    truth = losses.Targets(torch.tensor([1]), torch.tensor([False]), None, None, None, None)
    assert losses.score_distance(certain.logits, truth).item() == pytest.approx(2)


def looks(field, **settings):
    torch.manual_seed(0)
    return rollout(Agent(AgentConfig(**settings), 4).eval(), [field])


def test_random_looks_repeat_on_one_tile_and_differ_between_tiles():
    for settings in ({"location": "random"}, {"random_first_look": True}):
        first, again, other = (looks(NoiseField(seed), **settings).cells for seed in (0, 0, 1))
        assert torch.equal(first, again)
        assert first[0, 0] != other[0, 0]


def test_the_first_look_goes_to_the_strongest_brown_on_the_image():
    field = NoiseField(visible=(0, 0, 1024, 2048))
    field.context[:] = (0.1, 0.2, 0.25)
    field.context[96:112, 16:32] = (0.2, 0.5, 0.7)
    field.context[:, 80:] = (0.5, 1.0, 1.5)
    episode = looks(field, first_look_brown=0.8)
    assert Box(256, 1536, 256, 256).holds(*field.points[0])
    assert episode.is_open[0, 0].sum() <= 16 < episode.is_open[0, 1].sum()


def test_without_visible_brown_the_first_look_is_free():
    field = NoiseField()
    field.context[:] = (0.4, 0.4, 0.2)
    field.context[:16, :16] = (0.2, 0.2, 0.21)
    assert looks(field, first_look_brown=0.8).is_open[0, 0].all()


def test_random_looks_on_dab_keep_to_it():
    field = NoiseField()
    field.context[:] = (0.4, 0.4, 0.2)
    field.context[:64, 64:] = (0.1, 0.3, 0.4)
    looks(field, location="random-dab")
    assert all(x > 1024 > y for x, y in field.points)


@pytest.mark.parametrize("context", [True, False])
def test_the_papers_head_is_a_gaussian_that_the_context_moves(context):
    settings = {"location": "coordinates", "inhibition": "none", "context": context}
    plain = NoiseField()
    plain.context[:] = 0
    seen, unseen = (looks(field, **settings).log_policy[0, 1] for field in (NoiseField(), plain))
    bends = seen.view(32, 32).diff(n=2, dim=1)
    assert torch.allclose(bends, bends[0, 0], atol=1e-3)
    assert torch.equal(seen, unseen) != context


def test_blanking_hides_what_was_seen_from_the_context_but_closes_nothing():
    blanked, plain = (looks(NoiseField(), inhibition=kind) for kind in ("blank", "none"))
    seen = blanked.cells[0, 0]
    assert -1e3 < blanked.log_policy[0, 1, seen] < plain.log_policy[0, 1, seen]
