"""The paper's ablations, each trained from nothing on the focus task at the same budget.

Usage: python benchmarks/ablations.py OUT [--episodes N] [--jobs N]
OUT needs 7 GB. A broken-off run carries on.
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
import tile_bank
import torch

from napari_wheresee.agent.config import AgentConfig
from napari_wheresee.agent.devices import choose_device
from napari_wheresee.training.agent_loop import train_agent
from napari_wheresee.training.checkpoint import Checkpoint
from napari_wheresee.training.config import PRESETS, Settings, TrainingConfig, merged
from napari_wheresee.training.scenes import SceneMaker

TRAINED, TESTED = 240, 300
# A narrow network, so that all of them train in about 25 minutes on one core.
COMMON: Settings = {
    "batch_size": 8,
    "learning_rate": 0.002,
    "agent": {"glimpse_widths": (16, 16, 32, 48), "context_width": 16},
}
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
    "the paper preset": (PRESETS["paper"], None),
    "40× and 10×": ({"agent": {"reductions": (1, 4)}}, 0.742),
    "20× and 10×": ({"agent": {"reductions": (2, 4)}}, 0.65),
    **{f"{count} glimpses": ({"agent": {"glimpses": count}}, None) for count in (4, 5, 8)},
    **{f"{side} px glimpses": ({"agent": {"glimpse_size": side}}, None) for side in (48, 64)},
}


def measure(number: int, out: Path, episodes: int) -> dict:
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    changes, _ = list(VARIANTS.values())[number]
    config = TrainingConfig.of(merged(COMMON, changes) | {"episodes": episodes})
    batches = tile_bank.StoredBatches(out / "trained", TRAINED, config)
    checkpoint = Checkpoint(out / str(number) / "checkpoint.safetensors", config.model_dump_json())
    agent = train_agent(batches, config, checkpoint, lambda *_: None, choose_device())
    tiles = (tile_bank.StoredTile(out / "tested", tile, config.agent) for tile in range(TESTED))
    rows = [
        (
            truth.score,
            int(episode.logits[-1].argmax()) == truth.score,
            focus.overlap(episode, config.agent),
            truth.deciding[episode.cells.numpy()].mean(),
        )
        for truth, episode in focus.episodes(agent, tiles)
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
    with ProcessPoolExecutor(jobs, get_context("spawn")) as pool:
        for name, count, seed in (("trained", TRAINED, 0), ("tested", TESTED, focus.SEED)):
            maker = SceneMaker([], AgentConfig(), focus.SWATCHES, seed, out / "swatches")
            list(pool.map(maker.stock.store, maker.stock.names))
            render = partial(tile_bank.render, maker=maker, seed=seed, folder=out / name)
            list(pool.map(render, range(count), chunksize=20))
        job = partial(measure, out=out, episodes=episodes)
        results = list(pool.map(job, range(len(VARIANTS))))
    print(f"\n{episodes} episodes each; per cent of {TESTED} held-out tiles\n")
    print("| variant | 0 | 1+ | 2+ | 3+ | all | looks on the focus | overlap | the paper |")
    print("|---" * 9 + "|")
    for (name, (_, paper)), figures in zip(VARIANTS.items(), results, strict=True):
        shares = (*figures["classes"], figures["right"], figures["on_focus"])
        cells = [*(f"{100 * share:.0f}" for share in shares), f"{100 * figures['overlap']:.1f}"]
        print(f"| {name} | {' | '.join(cells)} | {f'{100 * paper:.1f}' if paper else ''} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--episodes", type=int, default=1600)
    parser.add_argument("--jobs", type=int, default=2)
    main(**vars(parser.parse_args()))
