import cv2
import pytest
from images import stained, write_pyramid

from napari_wheresee.assays import her2


@pytest.fixture(scope="session")
def small():
    """Settings that train in seconds."""
    # torch 2.13 crashes on strided convolutions narrower than the processor's vectors.
    widths = {"glimpse_widths": (16, 16), "context_width": 8, "feature_size": 16}
    agent = widths | {"core_sizes": (16, 16), "tile_size": 1024, "glimpse_size": 64}
    return {"agent": agent, "swatches": 1}


@pytest.fixture(scope="session")
def images(tmp_path_factory):
    """A folder for each score, each with two cases of one 20× patch."""
    folder = tmp_path_factory.mktemp("images")
    for score in her2.CLASSES:
        (folder / f"class_{score}").mkdir()
        pixels = cv2.resize(stained(score, 1400), (700, 700), interpolation=cv2.INTER_AREA)
        write_pyramid(folder / f"class_{score}/a.tif", pixels[:, :350].copy(), 0.46)
        write_pyramid(folder / f"class_{score}/b.tif", pixels[:, 350:].copy(), 0.46)
    return folder
