"""The paper's ablations, each trained from nothing on the focus task at the same budget.

Usage: python benchmarks/ablations.py OUT [--episodes N] [--jobs N]
A broken-off run carries on.
"""

import argparse
import json
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import cv2
import focus
import numpy as np
import torch

from napari_wheresee.training.agent_loop import train_agent
from napari_wheresee.training.batches import Batches
from napari_wheresee.training.checkpoint import Checkpoint
from napari_wheresee.training.config import PRESETS, Settings, TrainingConfig, merged
from napari_wheresee.training.curriculum import Curriculum
from napari_wheresee.training.optimising import choose_device

TILES = 500
TASK: Settings = {"synthetic_share": 1, "focus_share": 1, "swatches": 42}
COMMON: Settings = {"replays": 2, "replay_memory": 1024, "agent": {"context_blocks": 2}}
NO_INHIBITION: Settings = {"overlap_weight": 0, "agent": {"inhibition": "none"}}
NO_PENALTIES = NO_INHIBITION | {"score_distance_weight": 0}
NO_CONTEXT: Settings = {"agent": {"location": "coordinates", "context": False}}
# Each with its settings, and the accuracy that the paper gives it in Table I or II.
VARIANTS: dict[str, tuple[Settings, float | None]] = {
    "full": ({}, 0.794),
    "no context, inhibition or penalty (RMVA)": (merged(NO_PENALTIES, NO_CONTEXT), 0.355),
    "random glimpses": (merged(NO_INHIBITION, {"agent": {"location": "random"}}), 0.743),
    "random glimpses on DAB": (merged(NO_INHIBITION, {"agent": {"location": "random-dab"}}), 0.764),
    "no context": (NO_CONTEXT, 0.652),
    "no inhibition, no score penalty": (NO_PENALTIES, 0.733),
    "no inhibition": (NO_INHIBITION, 0.753),
    "the paper's location head": ({"agent": PRESETS["paper"]["agent"]}, None),
    "the paper preset": (PRESETS["paper"] | {"replays": 0}, None),
    "40× and 10×": ({"agent": {"reductions": (1, 4)}}, 0.742),
    "20× and 10×": ({"agent": {"reductions": (2, 4)}}, 0.65),
    **{f"{count} glimpses": ({"agent": {"glimpses": count}}, None) for count in (4, 5, 8)},
    **{f"{side} px glimpses": ({"agent": {"glimpse_size": side}}, None) for side in (48, 64)},
}


def measure(number: int, out: Path, episodes: int) -> dict:
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    changes, _ = list(VARIANTS.values())[number]
    config = TrainingConfig.of(merged(COMMON, changes) | TASK | {"episodes": episodes})
    batches = Batches()
    batches.use(Curriculum([], config, out / "swatches"))
    checkpoint = Checkpoint(out / str(number) / "checkpoint.safetensors", config.model_dump_json())
    agent = train_agent(batches, config, checkpoint, lambda *_: None, choose_device())
    maker = focus.held_out_maker(config.agent, out / "swatches")
    rows = [
        (
            scene.truth.score,
            int(episode.logits[-1].argmax()) == scene.truth.score,
            focus.overlap(episode, config.agent),
            focus.on_focus(scene, episode),
        )
        for scene, episode in focus.episodes(agent, maker, TILES)
    ]
    scores, right, overlap, on_focus = np.array(rows).T
    figures = {
        "classes": [right[scores == score].mean() for score in range(4)],
        "right": right.mean(),
        "overlap": overlap.mean(),
        "on_focus": on_focus[scores > 0].mean(),
    }
    print(json.dumps({list(VARIANTS)[number]: figures}, ensure_ascii=False), flush=True)
    return figures


def main(out: Path, episodes: int, jobs: int) -> None:
    config = TrainingConfig.of(TASK)
    makers = (
        Curriculum([], config, out / "swatches").synthetic,
        focus.held_out_maker(config.agent, out / "swatches"),
    )
    with ProcessPoolExecutor(jobs, get_context("spawn")) as pool:
        for maker in makers:
            list(pool.map(maker.stock.store, maker.stock.names))
        job = partial(measure, out=out, episodes=episodes)
        results = list(pool.map(job, range(len(VARIANTS))))
    print(f"\n{episodes} episodes each; per cent of {TILES} held-out tiles\n")
    print("| variant | 0 | 1+ | 2+ | 3+ | all | looks on the focus | overlap | the paper |")
    print("|---" * 9 + "|")
    for (name, (_, paper)), figures in zip(VARIANTS.items(), results, strict=True):
        shares = (*figures["classes"], figures["right"], figures["on_focus"])
        cells = [*(f"{100 * share:.0f}" for share in shares), f"{100 * figures['overlap']:.1f}"]
        print(f"| {name} | {' | '.join(cells)} | {f'{100 * paper:.1f}' if paper else ''} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--episodes", type=int, default=4000)
    parser.add_argument("--jobs", type=int, default=2)
    main(**vars(parser.parse_args()))
