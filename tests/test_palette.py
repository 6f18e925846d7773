import itertools

import numpy as np
import pytest
from PIL import ImageColor
from skimage.color import deltaE_cie76, rgb2lab

from napari_wheresee.assays.her2 import CLASSES
from napari_wheresee.drawing.palette import glimpse_colour, score_colour
from napari_wheresee.tissue.stains import DAB, to_pixels

# For linear RGB, from Machado, Oliveira and Fernandes (2009), at full severity.
VISION = {
    "typical": np.eye(3),
    "protan": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deutan": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    "tritan": [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
}


def as_seen(colours, vision):
    linear = (np.array(colours) / 255) ** 2.2 @ np.transpose(VISION[vision])
    return rgb2lab(linear.clip(0, 1) ** (1 / 2.2))


@pytest.mark.parametrize("vision", VISION)
def test_the_scores_differ_from_one_another_and_from_dab(vision):
    scores = as_seen([ImageColor.getrgb(score_colour(each, CLASSES)) for each in CLASSES], vision)
    densities = np.linspace(0.3, 1.5, 13, dtype=np.float32)[None, :, None]
    browns = as_seen(to_pixels(densities * DAB, (240.0, 239.0, 243.0))[0], vision)
    assert min(deltaE_cie76(*pair) for pair in itertools.combinations(scores, 2)) > 20
    assert min(deltaE_cie76(*pair) for pair in itertools.product(scores, browns)) > 15


def test_no_glimpse_has_the_colour_of_a_score_or_of_another_glimpse():
    glimpses = [glimpse_colour(step) for step in range(1, 7)]
    colours = [*glimpses, *(score_colour(each, CLASSES) for each in CLASSES)]
    seen = as_seen([*map(ImageColor.getrgb, colours)], "typical")
    assert min(deltaE_cie76(*pair) for pair in itertools.combinations(seen, 2)) > 30
