"""Tile captions: right how often on painted tiles, and how varied on real ones.

Usage: python benchmarks/captions_tiles.py RUNS [MODEL_FOLDER]
RUNS is the folder of `recipes/train-her2`, or a new one.
"""

from collections import Counter
from collections.abc import Sequence

from common import DATA, runs_and_model
from focus import SEED, agent_data

from napari_wheresee import load_model, open_slide, score_slide
from napari_wheresee.captions.phrases import Phrase
from napari_wheresee.captions.tiles import claims
from napari_wheresee.captions.tiles.claims import DARKNESS, KINDS, Claim
from napari_wheresee.captions.tiles.writing import write_phrases
from napari_wheresee.models.folder import Model, caption_decoder

from bundled_training.captions.examples import Example, describe, examples_of

TILES = 400
WORDINGS = ("WORDING", "AMONG_FAINTER", "FOCAL", "SCATTERED", "IN_A_ZERO", "OF_GLIMPSES")
CLAIM_OF = {text: claim for name in WORDINGS for claim, text in getattr(claims, name).items()}


def claim_in(phrases: Sequence[Phrase], kind: str) -> Claim | None:
    made = {CLAIM_OF.get(phrase.text) for phrase in phrases}
    return next((c for c in KINDS[kind] if c in made), Claim.SILENT) if phrases else None


def accuracies(name: str, examples: Sequence[Example]) -> None:
    shown = [write_phrases(caption_decoder(), each.seen) for each in examples]
    print(f"{len(shown)} captions {name}; {shown.count(())} fell back, which counts as wrong")
    for kind in KINDS:
        pairs = zip(examples, shown, strict=True)
        if asked := [(e.claims[kind], claim_in(p, kind)) for e, p in pairs if kind in e.claims]:
            right = sum(truth == said for truth, said in asked) / len(asked)
            commonest = max(Counter(truth for truth, _ in asked).values()) / len(asked)
            print(f"  {kind}, {len(asked)} tiles: {right:.0%} right, a constant {commonest:.0%}")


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


if __name__ == "__main__":
    runs, folder = runs_and_model(__doc__)
    cores(model := load_model(folder))
    agent_data.prepare(DATA, runs)
    scenes = agent_data.painted(runs, "test", agent_data.CONFIG)
    examples = [e for n in range(TILES) for e in examples_of(describe(scenes, SEED + n), model)]
    accuracies("of counted cells", [each for each in examples if each.seen.facts])
    accuracies("of the glimpses alone", [each for each in examples if not each.seen.facts])
