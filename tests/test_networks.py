"""Scoring runs exported graphs, which must compute what the networks do."""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.numpy import load_file
from scipy.fft import dct
from scipy.special import softmax

from napari_wheresee import load_model, score_slide
from napari_wheresee.agent.config import AgentConfig
from napari_wheresee.agent.episode import rollout
from napari_wheresee.agent.exporting import export_agent
from napari_wheresee.agent.field import open_cells
from napari_wheresee.agent.network import Agent
from napari_wheresee.agent.scorer import Scorer
from napari_wheresee.cells.finding import CellFinder, network_input
from napari_wheresee.cells.network import CellNetwork, low_power_network
from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.geometry.boxes import Box
from napari_wheresee.models.folder import caption_decoder, save_model, tumour_guesser
from napari_wheresee.models.method import BUNDLED_DECODER, BUNDLED_FINDER, BUNDLED_GUESSER, Choice
from napari_wheresee.networks.trainable import with_weights
from napari_wheresee.networks.weights import MisfitError, arrays_of
from napari_wheresee.slides.samples import synthetic_slide

from bundled_training.captions.decoder import TileDecoder

GLASS = (240.0, 240.0, 240.0)
SMALL = {"glimpse_widths": (8, 8, 16), "context_width": 8, "tile_size": 1280}


class NoiseField:
    """What it shows depends on the place alone."""

    def __init__(self, seed, visible=(0, 0, 1280, 1280), side=80):
        self.visible, self._seed = Box(*visible), seed
        self.context = np.random.default_rng(seed).random((side, side, 3), np.float32)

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
    return Scorer(agent.config, export_agent(agent.config, 4), arrays_of(agent)).read(
        fields, allowed
    )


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
        assert np.allclose(softmax(ours.preferences, 1), theirs.log_policy.exp(), atol=1e-5)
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
    config = AgentConfig(**SMALL, context_blocks=blocks)
    with pytest.raises(MisfitError):
        Scorer(config, export_agent(config, 4), arrays_of(untrained(context_blocks=2)))


def test_the_bundled_agents_graphs_are_those_of_its_network():
    her2 = load_model()
    agent, field = her2.agent, NoiseField(0, (0, 0, 2048, 2048), 128)
    (ours,) = her2.scorer.read([field], open_cells(field.visible, agent.config)[None])
    (theirs,) = rollout(agent, [field]).of_each_tile()
    assert ours.cells.tolist() == theirs.cells.tolist()
    assert np.allclose(ours.logits, theirs.logits, atol=1e-3)


def test_the_low_power_graph_is_that_of_its_network():
    pixels = np.random.default_rng(0).integers(150, 240, size=(32, 48, 3), dtype=np.uint8)
    network = with_weights(low_power_network(), load_file(BUNDLED_GUESSER))
    expected = network(torch.from_numpy(network_input(pixels, GLASS))[None]).exp()[0, 0]
    assert np.allclose(tumour_guesser().tumour_cells(pixels, GLASS), expected, rtol=1e-3)


@pytest.mark.parametrize("glimpses", [1, 6, 9])
def test_the_bundled_caption_graph_is_that_of_its_network(glimpses):
    torch.manual_seed(0)
    decoder = with_weights(TileDecoder(), load_file(BUNDLED_DECODER))
    given = torch.randn(1, glimpses, 9), torch.rand(1, 21), torch.rand(1, 21), torch.ones(1, 8, 17)
    found = caption_decoder().run(*(each.numpy() for each in given))
    for ours, theirs in zip(found, decoder(*given), strict=True):
        assert np.allclose(ours, theirs, atol=1e-3)


def test_the_finder_computes_what_its_network_does_and_what_a_gpu_would():
    torch.manual_seed(0)
    pixels = np.random.default_rng(0).integers(256, size=(96, 128, 3), dtype=np.uint8)
    network, stains = CellNetwork(), torch.from_numpy(network_input(pixels, GLASS))[None]
    with torch.no_grad():
        network(stains)
        nuclei, tumour, *_ = network.eval()(stains)
    graph = BUNDLED_FINDER.with_suffix(".onnx").read_bytes()
    (maps, features), (torchs_maps, torchs_features) = (
        CellFinder(graph, arrays_of(network), device).maps_and_features(pixels, GLASS)
        for device in (None, torch.device("cpu"))
    )
    expected = (*nuclei[0], tumour[0, 0], *torchs_maps, *torchs_features)
    for ours, theirs in zip((*maps, *maps, *features), expected, strict=True):
        assert np.allclose(ours, theirs, atol=1e-4)


def test_traits_are_reduced_as_they_were_for_stored_classifiers():
    assert np.allclose(
        CellNetwork().reducing8[..., 0, 0], dct(np.eye(48), axis=0, norm="ortho")[1:15], atol=1e-5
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


def modules_that_scoring_loads(*options):
    program = (
        "import sys; from napari_wheresee.cli import app; app(standalone_mode=False); "
        "print(*sys.modules)"
    )
    command = [sys.executable, "-c", program, "score", synthetic_slide(), *options]
    return set(subprocess.check_output(command, text=True).split())


def test_scoring_on_a_processor_imports_no_torch(tmp_path, monkeypatch):
    monkeypatch.setenv("WHERESEE_DEVICE", "cpu")
    loaded = modules_that_scoring_loads("--out", tmp_path)
    assert "onnxruntime" in loaded
    assert not {"torch", "onnx", "napari", "dask"} & loaded


def test_an_older_folder_is_converted_once_and_left_as_it_is(tmp_path, monkeypatch):
    monkeypatch.setenv("WHERESEE_DEVICE", "cpu")
    folder = shutil.copytree(Path(__file__).with_name("frozen") / "model-v4", tmp_path / "model")
    before = {path: path.read_bytes() for path in folder.iterdir()}
    load_model(folder)
    assert "torch" not in modules_that_scoring_loads("--model", folder, "--no-cells")
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


@pytest.mark.parametrize("content", [None, b"", b"no graph"])
def test_a_lost_or_damaged_graph_is_refused_in_a_sentence(tmp_path, content):
    save_model(load_model(), tmp_path)
    (path := tmp_path / "step.onnx").unlink()
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(WhereSeeError, match=r"step\.onnx|ONNX"):
        load_model(tmp_path)
