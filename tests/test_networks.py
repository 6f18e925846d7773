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
from scipy.spatial import KDTree
from scipy.special import softmax

from napari_wheresee import load_model, open_slide, score_slide
from napari_wheresee.agent.config import AgentConfig
from napari_wheresee.agent.episode import rollout
from napari_wheresee.agent.exporting import export_agent
from napari_wheresee.agent.field import open_cells
from napari_wheresee.agent.network import Agent
from napari_wheresee.agent.scorer import Scorer
from napari_wheresee.cells.finding import CellFinder, Maps, nuclei_in
from napari_wheresee.cells.inputs import network_input
from napari_wheresee.cells.network import CellNetwork
from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.geometry.boxes import Box
from napari_wheresee.models.folder import caption_decoder, save_model, tumour_guesser
from napari_wheresee.models.method import BUNDLED_DECODER, BUNDLED_FINDER, BUNDLED_GUESSER, Choice
from napari_wheresee.networks.integers import LARGEST_WEIGHT, Layer
from napari_wheresee.networks.trainable import with_weights
from napari_wheresee.networks.weights import MisfitError, arrays_of
from napari_wheresee.scoring.tile.counting import finder_window
from napari_wheresee.slides.samples import synthetic_slide
from napari_wheresee.tissue.survey import survey

from bundled_training.captions.decoder import TileDecoder
from bundled_training.cells.networks import FLOAT_FINDER, FloatNetwork, low_power_network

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


@pytest.mark.parametrize("levels", [range(256), (0, 255)], ids=["noise", "black and white"])
def test_the_finders_graph_gives_what_a_gpu_would(levels):
    """One byte that differed would move the outputs by a hundred times the tolerance."""
    pixels = np.random.default_rng(0).choice(levels, size=(96, 160, 3)).astype(np.uint8)
    graph = BUNDLED_FINDER.with_suffix(".onnx").read_bytes()
    (maps, features), (torchs_maps, torchs_features) = (
        CellFinder(graph, load_file(BUNDLED_FINDER), device).maps_and_features(pixels, GLASS)
        for device in (None, torch.device("cpu"))
    )
    for ours, theirs in zip((*maps, *features), (*torchs_maps, *torchs_features), strict=True):
        assert np.allclose(ours, theirs, atol=2e-5)


def test_no_sum_of_the_finder_can_overflow():
    network = with_weights(CellNetwork(), load_file(BUNDLED_FINDER))
    layers = [each for each in network.modules() if isinstance(each, Layer)]
    assert max(each.weight.abs().max() for each in layers) == LARGEST_WEIGHT
    assert (
        max((255 * e.weight.abs().sum(dim=(1, 2, 3)) + e.bias.abs()).max() for e in layers) < 2**24
    )


@pytest.mark.parametrize("name", ["duodenum-cytoplasmic-40x.tiff", "stomach-negative-20x.tiff"])
def test_bytes_find_the_nuclei_and_the_tumour_that_floating_point_does(data, name):
    with open_slide(data / "other-ihc" / name) as slide:
        glass, places = survey(slide).glass, survey(slide).blue_places
        side = 400 / slide.mpp
        pixels = finder_window(slide, Box.around(*places[len(places) // 2], side, side)).pixels
    trained = with_weights(FloatNetwork(), load_file(FLOAT_FINDER))
    nuclei, tumour, *_ = trained(torch.from_numpy(network_input(pixels, glass))[None])
    expected = nuclei_in(Maps(*nuclei[0].contiguous().numpy(), tumour[0, 0].numpy()))
    found = nuclei_in(load_model().finder.maps(pixels, glass))
    apart, nearest = KDTree(np.c_[found.x, found.y]).query(np.c_[expected.x, expected.y])
    assert len(found.x) == pytest.approx(len(expected.x), rel=0.02) and len(found.x) > 100
    assert np.mean(apart < 5) > 0.97
    assert np.abs(found.tumour[nearest] - expected.tumour).mean() < 0.02


def test_traits_are_reduced_as_they_were_for_stored_classifiers():
    assert np.allclose(
        FloatNetwork().reducing8[..., 0, 0], dct(np.eye(48), axis=0, norm="ortho")[1:15], atol=1e-5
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
