"""The captions of counted tiles: right how often on painted tiles, and how varied on real ones.

Usage: python benchmarks/captions_counted.py RUNS [MODEL_FOLDER]
RUNS is the folder of `recipes/train-her2`, or a new one.
"""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from common import DATA, runs_and_model
from focus import SEED, agent_data

from napari_wheresee import load_model, open_slide, score_slide
from napari_wheresee.captions.counted.claiming import ClaimRater
from napari_wheresee.captions.counted.claims import (
    AGENT_SEES_LESS,
    AGENT_SEES_MORE,
    AMONG_FAINTER,
    DARKNESS,
    FOCAL,
    IN_A_ZERO,
    KINDS,
    PATTERNS,
    SCATTERED,
    WORDING,
    Claim,
)
from napari_wheresee.captions.counted.writing import write_counted
from napari_wheresee.captions.phrases import Phrase
from napari_wheresee.models.folder import Model

from bundled_training.counted_captions import Example, described, example, scored

TILES = 400
CLAIM_OF = {
    text: c
    for each in (WORDING, AMONG_FAINTER, FOCAL, SCATTERED, IN_A_ZERO)
    for c, text in each.items()
}


def claim_in(phrases: Sequence[Phrase], kind: str) -> Claim:
    made = {CLAIM_OF.get(phrase.text) for phrase in phrases}
    return next((claim for claim in KINDS[kind] if claim in made), Claim.SILENT)


def accuracies(rater: ClaimRater, seen: Sequence[Example]) -> None:
    shown = [write_counted(rater, each.features, each.facts, each.agent_grade) for each in seen]
    print(f"{len(seen)} were scored, and {shown.count(())} fell back, which counts as wrong")
    doubts = sum(p.text in (AGENT_SEES_MORE, AGENT_SEES_LESS) for each in shown for p in each)
    print(f"{doubts} say that the agent sees more or less staining")
    print("| claim | tiles | right | the commonest claim |")
    for kind, claims in KINDS.items():
        asked = [
            (e.claims[kind], p)
            for e, p in zip(seen, shown, strict=True)
            if e.claims[kind] in claims
        ]
        right = np.mean([bool(p) and claim_in(p, kind) == truth for truth, p in asked])
        commonest = Counter(truth for truth, _ in asked).most_common(1)[0][1] / len(asked)
        print(f"| {kind} | {len(asked)} | {right:.0%} | {commonest:.0%} |")
    pairs = Counter(
        (e.claims["pattern"], claim_in(p, "pattern")) for e, p in zip(seen, shown, strict=True)
    )
    for truth in PATTERNS:
        print(
            f"  {truth.name} are called", {c.name: n for (t, c), n in pairs.items() if t == truth}
        )


def cores(model: Model) -> None:
    tiles = []
    for path in sorted((DATA / "her2-cores").glob("*.jpg")):
        with open_slide(path, 0.25) as slide:
            tiles += score_slide(slide, model, assay="her2-gastric-resection").tiles
    captions = Counter((tile.score or "-", tile.caption) for tile in tiles if tile.caption)
    generated = [tile for tile in tiles if tile.score and tile.caption_source == "model"]
    # The likeliest slip: the darkness that is named against the score beside it.
    against = sum(
        DARKNESS.index(claim_in(tile.phrases, "darkness")) != model.config.classes.index(tile.score)
        for tile in generated
    )
    print(
        f"Real cores: {captions.total()} of {len(tiles)} tiles have a caption, and "
        f"{len({text for _, text in captions})} differ; {against} name another darkness than their "
        f"score; {sum(tile.caption_source == 'measurements' for tile in tiles)} fell back"
    )
    for (score, caption), count in sorted(captions.items()):
        print(f"  {count:3} × {score}: {caption}")


def main(runs: Path, model: Path | None) -> None:
    chosen = load_model(model)
    cores(chosen)
    agent_data.prepare(DATA, runs)
    scenes = agent_data.painted(runs, "test", agent_data.CONFIG)
    print(f"Of {TILES} painted tiles of the test cases:")
    seen = scored(example(chosen, *described(scenes, SEED + n)) for n in range(TILES))
    accuracies(chosen.captioner.counted, seen)


if __name__ == "__main__":
    main(*runs_and_model(__doc__))
