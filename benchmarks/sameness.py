"""Whether the fast way of scoring gives the scores of plain torch and Pillow, on real tiles."""

from unittest import mock

from common import DATA, require_data

from napari_wheresee import load_model, open_slide
from napari_wheresee.models.method import AGENT_ALONE
from napari_wheresee.scoring import grid
from napari_wheresee.scoring.threads import on_threads
from napari_wheresee.slides import resampling

require_data()
fast, plain = (load_model().choosing(AGENT_ALONE) for _ in range(2))
vars(plain)["_scorer"] = plain.agent
images = [(path, None) for path in sorted(DATA.glob("other-ihc/*.tiff"))]
images += [(path, 0.25) for path in sorted(DATA.glob("her2-cores/*.jpg"))]
pairs, lost = [], 0
for path, mpp in images:
    with open_slide(path, mpp) as slide:
        every = [
            tile for row in grid.grid_over(slide.bounds, slide, fast.config.agent) for tile in row
        ]
        searched = set(grid.tiles_with_tissue(slide, fast.config.agent))
        # The grid, and three more that are shifted by half a tile.
        tasks = [
            grid.Task(
                tile._replace(x=tile.x + x * tile.width // 2, y=tile.y + y * tile.height // 2)
            )
            for x, y in ((0, 0), (0, 1), (1, 0), (1, 1))
            for tile in every
        ]
        ours = [tile for batch in on_threads(slide, tasks, fast) for tile in batch]
        with mock.patch.object(resampling, "_LARGE", 0):
            theirs = [tile for batch in on_threads(slide, tasks, plain) for tile in batch]
    pairs += [(a, b) for a, b in zip(ours, theirs, strict=True) if a.glimpses or b.glimpses]
    lost += sum(bool(tile.glimpses) and tile.box not in searched for tile in theirs[: len(every)])
same = sum((a.score, a.reason) == (b.score, b.reason) for a, b in pairs)
scored = sum(bool(b.score) for _, b in pairs)
looks = sum([g.boxes for g in a.glimpses] == [g.boxes for g in b.glimpses] for a, b in pairs)
print(
    f"{len(pairs)} tiles, {scored} scored: {same} have the same answer, {looks} the same glimpses"
)
print(f"{lost} tiles with tissue were missed by the first search")
