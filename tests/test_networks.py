"""Scoring runs its own copies of the networks, which must compute what the trained ones do."""

import subprocess
import sys

import numpy as np
import pytest
import torch
from scipy.fft import dct

from napari_wheresee import load_model, score_slide
from napari_wheresee.agent.config import AgentConfig
from napari_wheresee.agent.episode import rollout
from napari_wheresee.agent.field import open_cells
from napari_wheresee.agent.network import Agent
from napari_wheresee.agent.scorer import Scorer
from napari_wheresee.captions.captioner import Captioner
from napari_wheresee.captions.config import PhraseConfig
from napari_wheresee.captions.counted.claiming import figures_read_by
from napari_wheresee.captions.glimpses.decoder import PhraseDecoder
from napari_wheresee.cells.finding import CellFinder, network_input
from napari_wheresee.cells.graph import reduction
from napari_wheresee.cells.network import CellNetwork
from napari_wheresee.geometry import Box
from napari_wheresee.models.method import Choice
from napari_wheresee.networks.layers import softmax
from napari_wheresee.networks.weights import MisfitError, arrays_of
from napari_wheresee.samples import synthetic_slide

GLASS = (240.0, 240.0, 240.0)
SMALL = {"glimpse_widths": (8, 8, 16), "context_width": 8, "tile_size": 1280}


class NoiseField:
    """What it shows depends on the place alone."""

    def __init__(self, seed, visible=(0, 0, 1280, 1280)):
        self.visible, self._seed = Box(*visible), seed
        self.context = np.random.default_rng(seed).random((80, 80, 3), np.float32)

    def look(self, x, y):
        rng = np.random.default_rng([self._seed, int(x), int(y)])
        return rng.random((2, 128, 128, 3), np.float32) * rng.random(3, np.float32)


def untrained(**settings):
    torch.manual_seed(0)
    agent = Agent(AgentConfig(**SMALL | settings), 4).requires_grad_(False)
    # In training mode, so that batch norm has statistics to merge.
    rollout(agent, [NoiseField(8), NoiseField(9)])
    return agent.eval()


def read(agent, fields):
    allowed = np.stack([open_cells(field.visible, agent.config) for field in fields])
    return Scorer(agent.config, 4, arrays_of(agent)).read(fields, allowed)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"binning": 2, "context_blocks": 2},
        {"binning": 2, "deep_context": True},
        {"deep_context": True, "context_blocks": 2, "location": "coordinates"},
        {"first_look_brown": 0.95},
        {"inhibition": "blank"},
        {"inhibition": "none", "random_first_look": True},
        {"location": "coordinates"},
        {"location": "coordinates", "context": False, "random_first_look": True},
        {"location": "random"},
        {"location": "random-dab"},
    ],
)
def test_the_scorer_looks_and_answers_as_the_trained_agent_does(settings):
    agent, fields = untrained(**settings), [NoiseField(0), NoiseField(1, (0, 0, 300, 140))]
    episodes = rollout(agent, fields).of_each_tile()
    for ours, theirs in zip(read(agent, fields), episodes, strict=True):
        assert ours.cells.tolist() == theirs.cells.tolist()
        assert np.array_equal(ours.inhibited, theirs.inhibited)
        assert np.allclose(softmax(ours.preferences), theirs.log_policy.exp(), atol=1e-5)
        for name in ("features", "logits", "off_target"):
            assert np.allclose(getattr(ours, name), getattr(theirs, name), atol=1e-4)


@pytest.mark.parametrize("deeper", [False, True])
def test_a_tile_is_read_the_same_to_the_last_digit_in_any_batch(deeper):
    agent = untrained(binning=2, deep_context=deeper)
    (alone,) = read(agent, [NoiseField(3)])
    for count in (4, 6):
        among = read(agent, [NoiseField(seed) for seed in range(count)])[3]
        assert all(map(np.array_equal, alone, among))


@pytest.mark.parametrize("blocks", [1, 3])
def test_weights_of_a_deeper_or_shallower_network_do_not_fit(blocks):
    with pytest.raises(MisfitError):
        Scorer(
            AgentConfig(**SMALL, context_blocks=blocks), 4, arrays_of(untrained(context_blocks=2))
        )


def test_the_captioner_rates_as_the_trained_decoders_do():
    torch.manual_seed(0)
    config = PhraseConfig(format_version=3)
    decoder = PhraseDecoder(config, 8).eval().requires_grad_(False)
    captioner, evidence = Captioner(config, 8, arrays_of(decoder)), torch.randn(1, 6, 12)
    for candidate in captioner.of_glimpses.candidates(evidence[0].numpy()):
        tokens = torch.tensor([[*candidate.claims, 0]])
        logits, energies = decoder(evidence, tokens)
        total = logits.log_softmax(2).gather(2, tokens[..., None]).sum()
        assert candidate.log_probability == pytest.approx(total.item(), abs=1e-4)
        assert np.allclose(candidate.attention, energies[0, :-1].softmax(1), atol=1e-5)

    given = torch.randn(1, 6, 8), torch.randn(1, figures_read_by(config)), torch.randn(1, 6, 5)
    after = captioner.counted.start(*(each[0].numpy() for each in given))
    writing = decoder.counted.start(*given)
    for claim in (0, 3, 7):
        (logits, attention), theirs = after(claim), writing.after(torch.tensor([claim]))
        assert np.allclose(logits, theirs[0][0], atol=1e-4)
        assert np.allclose(attention, theirs[1][0].softmax(0), atol=1e-5)


def test_the_finder_computes_what_its_network_does_and_what_a_gpu_would():
    torch.manual_seed(0)
    pixels = np.random.default_rng(0).integers(256, size=(96, 128, 3), dtype=np.uint8)
    network, stains = CellNetwork(), torch.from_numpy(network_input(pixels, GLASS))[None]
    with torch.no_grad():
        network(stains)
        nuclei, tumour = network.eval()(stains)
    (maps, features), (torchs_maps, torchs_features) = (
        CellFinder(arrays_of(network), device).maps_and_features(pixels, GLASS)
        for device in (None, torch.device("cpu"))
    )
    expected = (*nuclei[0], tumour[0, 0], *torchs_maps, *torchs_features)
    for ours, theirs in zip((*maps, *maps, *features), expected, strict=True):
        assert np.allclose(ours, theirs, atol=1e-4)


def test_traits_are_reduced_as_they_were_for_stored_classifiers():
    assert np.allclose(
        reduction(48)[..., 0, 0], dct(np.eye(48), axis=0, norm="ortho")[1:15], atol=1e-6
    )


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
def test_cuda_gives_the_scores_of_the_cpu(sample, monkeypatch):
    scores = []
    for device in ("cpu", "cuda"):
        monkeypatch.setenv("WHERESEE_DEVICE", device)
        scores.append(
            [tile.score for tile in score_slide(sample, load_model().choosing(Choice())).tiles]
        )
    assert scores[0] == scores[1]


def test_scoring_on_a_processor_imports_no_torch(tmp_path, monkeypatch):
    monkeypatch.setenv("WHERESEE_DEVICE", "cpu")
    program = (
        "import sys; from napari_wheresee.cli import app; app(standalone_mode=False); "
        "print(*sys.modules)"
    )
    command = [sys.executable, "-c", program, "score", synthetic_slide(), "--out", tmp_path]
    loaded = set(subprocess.check_output(command, text=True).split())
    assert "onnxruntime" in loaded
    assert not {"torch", "onnx", "napari", "dask"} & loaded
