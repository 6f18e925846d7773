"""Whether real tiles keep the answers that an earlier commit gave them. Run it after any tuning.

Usage: python benchmarks/sameness.py COMMIT
"""

import itertools
import json
import subprocess
import sys
import tempfile

from common import DATA, require_data
from earlier import environments

WAYS = {"the agent alone": False, "both readers": True}


def answers(cells: bool) -> list[dict[str, object]]:
    """Of each image's grid, and of three more that are shifted by half a tile."""
    from napari_wheresee import load_model, open_slide
    from napari_wheresee.models.method import Choice
    from napari_wheresee.scoring.slide.grid import tiles_with_tissue
    from napari_wheresee.scoring.slide.threads import on_threads
    from napari_wheresee.scoring.tile.task import Task

    model, found = load_model().choosing(Choice(cells=cells)), []
    images = [(path, None) for path in sorted(DATA.glob("other-ihc/*.tiff"))]
    for path, mpp in images + [(path, 0.25) for path in sorted(DATA.glob("her2-cores/*.jpg"))]:
        with open_slide(path, mpp) as slide:
            grid = tiles_with_tissue(slide, model.config.agent)
            tasks = [
                Task(box._replace(x=box.x + x * box.width // 2, y=box.y + y * box.height // 2))
                for x, y, box in itertools.product((0, 1), (0, 1), grid)
            ]
            found += itertools.chain(*on_threads(slide, tasks, model))
    return [
        {
            "score": tile.score,
            "reason": tile.reason_code,
            "glimpses": [each.boxes for each in tile.glimpses],
            "caption": tile.caption,
            "count of tumour cells": tile.cells and tile.cells.by_class,
        }
        for tile in found
    ]


def compare(name: str, then: list[dict[str, object]], now: list[dict[str, object]]) -> None:
    pairs = [(a, b) for a, b in zip(then, now, strict=True) if a["glimpses"] or b["glimpses"]]
    same = ", ".join(f"{sum(a[key] == b[key] for a, b in pairs)} their {key}" for key in then[0])
    print(f"{name}: of {len(pairs)} tiles, these keep: {same}")


def main(commit: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        sides = environments(commit, folder).values()
        for name in WAYS:
            command = [sys.executable, __file__, "--child", name]
            compare(name, *(json.loads(subprocess.check_output(command, env=e)) for e in sides))


if __name__ == "__main__":
    require_data()
    if sys.argv[1] == "--child":
        print(json.dumps(answers(WAYS[sys.argv[2]])))
    else:
        main(sys.argv[1])
