import numpy as np
import pytest
import torch
from images import AREAS, stained, write_pyramid
from PIL import Image
from typer.testing import CliRunner

from napari_wheresee import WhereSeeError, load_model, score_tile
from napari_wheresee.agent.config import AgentConfig
from napari_wheresee.agent.field import point_of
from napari_wheresee.cli import app
from napari_wheresee.tissue.stains import brown
from napari_wheresee.training import agent_loop
from napari_wheresee.training.checkpoint import Checkpoint
from napari_wheresee.training.config import TrainingConfig
from napari_wheresee.training.labels import CLASSES, LabelledImage, read_labels
from napari_wheresee.training.scenes import SceneMaker
from napari_wheresee.training.synthetic.reports import caption_of
from napari_wheresee.training.synthetic.staining import Traits

# torch 2.13 crashes on strided convolutions narrower than the processor's vectors.
SMALL = AgentConfig(glimpse_widths=(16, 16), context_width=8, feature_size=16, core_sizes=(16, 16))


@pytest.fixture(scope="module")
def images(tmp_path_factory):
    folder = tmp_path_factory.mktemp("images")
    for score in CLASSES:
        (folder / f"class_{score}").mkdir()
        write_pyramid(folder / f"class_{score}/a.tif", stained(score, 1400), 0.23)
    return folder


@pytest.fixture(scope="module")
def scenes(images):
    return SceneMaker(read_labels(images), SMALL, swatches=3, seed=0)


@pytest.mark.parametrize("real_share", [0, 1])
def test_tiles_are_browner_with_each_score_where_the_truth_says(scenes, real_share):
    rng, peaks = np.random.default_rng(0), [[] for _ in CLASSES]
    for _ in range(80):
        scene = scenes.make(rng, real_share)
        cell = rng.choice(np.flatnonzero(scene.truth.deciding))
        if not scene.truth.off_target:
            wide = scene.look(*point_of(cell, scene.visible, SMALL))[1]
            peaks[scene.truth.score].append(np.percentile(brown(wide), 98))
    medians = np.array([np.median(each) for each in peaks])
    assert (medians[1:] > 1.3 * medians[:-1]).all()


def test_training_learns(scenes, tmp_path):
    config, seen = TrainingConfig(agent=SMALL, episodes=400, batch_size=8, learning_rate=0.02), []
    agent_loop.train_agent(
        scenes, config, Checkpoint(tmp_path / "c", ""), lambda *a: seen.append(a[3])
    )
    for term in ("guide", "traits"):
        values = [figures[term] for figures in seen]
        assert np.mean(values[-15:]) < 0.9 * np.mean(values[:5]), term


def test_a_killed_run_resumes_to_the_weights_of_an_unbroken_one(scenes, tmp_path, monkeypatch):
    monkeypatch.setattr(agent_loop, "_SAVE_EVERY", 2)
    config = TrainingConfig(agent=SMALL, episodes=10, batch_size=2)

    def train(name, report=lambda *_: None, run="this"):
        return agent_loop.train_agent(scenes, config, Checkpoint(tmp_path / name, run), report)

    def kill(_stage, step, *_):
        if step == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train("broken", kill)
    with pytest.raises(WhereSeeError, match="other labels or settings"):
        train("broken", run="another")
    steps = []
    resumed = train("broken", lambda _stage, step, *_: steps.append(step))
    assert steps == [3, 4, 5]
    torch.testing.assert_close(resumed.state_dict(), train("whole").state_dict())


def test_the_command_writes_a_model_that_loads_and_is_never_overwritten(images, tmp_path, sample):
    arguments = ["train", str(images), "--out", str(tmp_path / "mine"), "--episodes", "32"]
    assert CliRunner().invoke(app, arguments).exit_code == 0
    model = load_model(tmp_path / "mine")
    assert len(score_tile(sample, *AREAS["3+"], model).glimpses) == 6
    assert "4 scored images" in (tmp_path / "mine/MODEL_CARD.md").read_text(encoding="utf-8")
    assert "already holds a model" in str(CliRunner().invoke(app, arguments).exception)


def test_an_image_without_a_pixel_size_is_named(tmp_path):
    Image.fromarray(stained("0", 300)).save(tmp_path / "a.png")
    with pytest.raises(WhereSeeError, match=r"a\.png: its pixel size is unknown"):
        SceneMaker([LabelledImage(tmp_path / "a.png", "0")], SMALL, 1, 0)


def test_captions_follow_the_traits_and_never_contradict_the_score():
    traits = np.array([Traits(2, 1, 1)] * 3 + [Traits(1, 0, 0)] * 3)
    assert caption_of(traits, 2) == (
        "Weak to moderate, complete membrane staining in several glimpses. "
        "Faint cytoplasmic staining."
    )
    assert caption_of(traits, 3) is None
    assert caption_of(traits, 0) is None
