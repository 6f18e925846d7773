import json
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from images import AREAS
from typer.testing import CliRunner

from napari_wheresee import WhereSeeError, load_model, open_slide, score_slide, score_tile
from napari_wheresee.agent.config import AgentConfig
from napari_wheresee.cli import app
from napari_wheresee.training.agent import loop, optimising, run
from napari_wheresee.training.agent.validation import fit_temperature
from napari_wheresee.training.config import PRESETS, TrainingConfig, gather_settings, merge_settings
from napari_wheresee.training.data.labels import LabelledImage, read_labels


@pytest.fixture
def train(images, tmp_path, small):
    def train(name, progress=lambda *_: None, workers=0, device="cpu", **settings):
        quick = small | {"episodes": 10, "batch_size": 2, "synthetic_share": 0}
        config, hardware = (
            TrainingConfig.of(merge_settings(quick, settings)),
            run.Hardware(device, workers),
        )
        return run.train(
            read_labels(images).images, tmp_path / name, config, progress, None, hardware
        )

    return train


def test_another_marker_is_learnt_with_no_change_of_code(images, tmp_path, small):
    for score, name in (("0", "1+"), ("2+", "2+"), ("3+", "3+")):
        shutil.copytree(images / f"class_{score}", tmp_path / "glo1" / name)
    settings = {"batch_size": 8, "learning_rate": 0.01, "replays": 2, "validation_share": 0.5}
    (tmp_path / "s.json").write_text(json.dumps(small | settings | {"vary_stains": False}))
    arguments = f"train {tmp_path}/glo1 --out {tmp_path}/m --marker Glo1 --episodes 240 --workers 0"
    assert CliRunner().invoke(app, f"{arguments} --config {tmp_path}/s.json").exit_code == 0
    model = load_model(tmp_path / "m")
    assert (model.config.marker, model.config.classes) == ("Glo1", ("1+", "2+", "3+"))
    assert model.config.temperature >= 1
    for path in tmp_path.glob("glo1/*/*.tif"):
        with open_slide(path) as slide:
            result = score_slide(slide, model)
        assert (result.score, result.caption) == (path.parent.name, None)
    assert pd.read_csv(tmp_path / "m/curves.csv").held_out_right.iloc[-1] > 0.8
    assert "3 held-out cases" in (tmp_path / "m/MODEL_CARD.md").read_text(encoding="utf-8")
    assert "already holds a model" in str(CliRunner().invoke(app, arguments).exception)


def test_her2_gets_synthetic_tiles(train, sample, tmp_path):
    train("mine", synthetic_share=0.6)
    model = load_model(tmp_path / "mine")
    assert len(score_tile(sample, *AREAS["3+"], model).glimpses) == 6
    assert model.config.trained_on == "8 scored images, and synthetic tiles"
    assert {path.name for path in (tmp_path / "mine").iterdir()} == {
        *("agent.safetensors", "config.json", "settings.json"),
        *("MODEL_CARD.md", "curves.csv", "curves.png"),
        *("context.onnx", "location.onnx", "step.onnx"),
    }


def test_a_killed_run_resumes_to_the_weights_of_an_unbroken_one(train, tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "SAVE_EVERY", 2)

    def kill(stage, step, *_):
        if (stage, step) == ("agent", 3):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train("broken", kill)
    with pytest.raises(WhereSeeError, match="other labels or settings"):
        train("broken", seed=1)
    steps = []
    resumed = train("broken", lambda stage, step, *_: stage == "agent" and steps.append(step))
    assert steps == [3, 4, 5]
    torch.testing.assert_close(resumed.agent.state_dict(), train("whole").agent.state_dict())
    curves = [(tmp_path / name / "curves.csv").read_text() for name in ("broken", "whole")]
    assert curves[0] == curves[1]


def test_workers_change_nothing_and_the_seed_does(train):
    alone = train("alone").agent
    torch.testing.assert_close(train("helped", workers=2).agent.state_dict(), alone.state_dict())
    assert not torch.allclose(train("other", seed=1).agent.score.weight, alone.score.weight)


def test_a_run_can_go_on_from_a_model_of_other_classes(train, other_marker):
    start = load_model(other_marker)
    agent = {"agent": start.config.agent.model_dump(), "start_from": str(other_marker)}
    joined = train("on", **agent, episodes=2, learning_rate=1e-6).agent.glimpse.join.weight
    assert torch.allclose(joined, start.agent.glimpse.join.weight, atol=1e-4)
    with pytest.raises(WhereSeeError, match="its network differs"):
        train("unlike", start_from=str(other_marker), agent={"feature_size": 7})


def test_settings_that_spell_out_the_defaults_still_go_on_from_the_bundled_model():
    stored = {"start_from": "bundled", "agent": AgentConfig(glimpses=4).model_dump()}
    wanted = load_model().config.agent.model_copy(update={"glimpses": 4})
    assert TrainingConfig.of(stored).agent == wanted != AgentConfig(glimpses=4)


def test_settings_that_went_on_from_an_earlier_bundled_model_go_on_from_todays():
    sizes = {"binning": 2, "glimpse_widths": [24, 40, 64], "context_width": 16, "context_blocks": 2}
    stored = {"start_from": "bundled", "agent": AgentConfig(**sizes).model_dump()}
    assert TrainingConfig.of(stored).agent == load_model().config.agent


def test_a_deep_context_is_trained_by_each_of_its_losses(train):
    def trained(name, **weights):
        agent = {"deep_context": True}
        settings = {"agent": agent, "episodes": 4, "synthetic_share": 1}
        return train(name, **settings | weights).agent.context.up.weight

    plain = trained("plain")
    assert torch.equal(trained("again"), plain)
    assert not torch.equal(trained("a", coverage_weight=1), plain)
    assert not torch.equal(trained("b", content_weight=1), plain)


def test_with_fixed_reading_only_the_looking_is_learnt(train, tmp_path):
    before = train("before").agent.state_dict()
    after = train("after", start_from=str(tmp_path / "before"), fixed_reading=True).agent
    changed = {k for k, v in after.state_dict().items() if not torch.equal(v, before[k])}
    assert {name.split(".")[0] for name in changed} == {"context", "location", "baseline"}


def test_each_of_the_papers_penalties_changes_the_weights(train):
    def weights(name, **settings):
        return train(name, **PRESETS["paper"] | {"batch_size": 2} | settings).agent

    paper = weights("paper")
    assert not torch.equal(weights("a", score_distance_weight=0).score.bias, paper.score.bias)
    assert not torch.equal(
        weights("b", overlap_weight=0).location.mean.bias, paper.location.mean.bias
    )


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")
def test_a_model_trained_on_cuda_scores_on_the_processor(train, sample, tmp_path):
    train("cuda", device="cuda", replays=1)
    assert len(score_tile(sample, *AREAS["3+"], load_model(tmp_path / "cuda")).glimpses) == 6


def test_the_paper_preset_has_the_published_values():
    config = TrainingConfig.of(PRESETS["paper"])
    agent = config.agent
    assert (agent.glimpses, agent.glimpse_size, agent.field_names) == (6, 128, ("40×", "20×"))
    assert (config.batch_size, config.momentum, config.overlap_weight) == (10, 0.9, 0.04)
    assert (config.optimiser, config.initial_spread) == ("adamw", None)


def test_the_papers_schedule_falls_by_its_factor_in_each_epoch():
    config = TrainingConfig(schedule="exponential", learning_rate=1e-3)
    epoch = config.decay_episodes / config.episodes
    assert [optimising.rate_at(n * epoch, config) for n in (0, 1)] == pytest.approx([1e-3, 0.97e-3])


def test_options_go_over_the_file_and_the_file_over_the_preset(tmp_path):
    (tmp_path / "s.toml").write_text("seed = 3\nepisodes = 9\n[agent]\nglimpses = 4\n")
    options = {"seed": 5, "episodes": None}
    config = TrainingConfig.of(gather_settings("paper", tmp_path / "s.toml", options))
    assert (config.seed, config.episodes, config.agent.glimpses) == (5, 9, 4)
    assert config.agent.location == "coordinates"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("epochs = 3", "epochs"),
        ("[agent]\nglimpses = 0", "agent.glimpses"),
        ("[agent]\ncontext = false", "coordinates"),
        ("marker = 'Ki-67'\nsynthetic_share = 0.5", "HER2 0 to 3. only"),
        ("content_weight = 1\n[agent]\nlocation = 'random'", "reads the context"),
        ("[agent]\ndeep_context = true\ntile_size = 1088", "128 divides"),
        ("seed = = 1", "line 1"),
        ("learning_rate = inf", "finite"),
        ("", "it is empty"),
    ],
)
def test_a_wrong_setting_is_named(tmp_path, text, cause):
    (tmp_path / "s.toml").write_text(text)
    with pytest.raises(WhereSeeError, match=cause):
        TrainingConfig.of(gather_settings("default", tmp_path / "s.toml", {}))


def test_every_setting_is_documented():
    page = (Path(__file__).parents[2] / "docs/reference/settings.md").read_text(encoding="utf-8")
    settings = {*TrainingConfig.model_fields, *AgentConfig.model_fields}
    assert settings - set(re.findall(r"`(\w+)`", page)) == set()


def test_the_temperature_undoes_overconfidence():
    rng = np.random.default_rng(0)
    logits = 2 * rng.normal(size=(4000, 4))
    grades = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
    assert fit_temperature(3 * logits, grades) == pytest.approx(3, rel=0.1)
    assert fit_temperature(logits / 2, grades) == 1


def test_a_run_is_not_resumed_on_other_images_of_the_same_names(tmp_path, small):
    images, marks = [LabelledImage(tmp_path / "a.png", "0")], set()
    for content in (b"one", b"two", b"one"):
        images[0].path.write_bytes(content)
        marks.add(run.fingerprint(images, TrainingConfig.of(small)))
    assert len(marks) == 2
