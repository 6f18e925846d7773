import numpy as np
import pytest
from images import stained, write_pyramid
from PIL import Image

from napari_wheresee import WhereSeeError
from napari_wheresee.agent.field import point_of
from napari_wheresee.tissue.stains import brown
from napari_wheresee.training.config import TrainingConfig
from napari_wheresee.training.data.labels import LabelledImage, read_labels
from napari_wheresee.training.data.real.specimens import Specimen
from napari_wheresee.training.data.real.tiles import RealTiles
from napari_wheresee.training.data.scene_maker import SceneMaker

CONFIG = TrainingConfig()


@pytest.fixture(scope="module")
def specimens(images):
    return [Specimen(image, CONFIG) for image in read_labels(images).images]


@pytest.fixture(scope="module")
def scenes(specimens):
    return SceneMaker(specimens, CONFIG.agent, swatches=2, seed=0)


@pytest.mark.parametrize("kind", ["drawn", "re-stained", "focus", "real"])
def test_tiles_are_browner_with_each_score_where_the_truth_says(scenes, specimens, kind):
    make = {
        "drawn": lambda rng: scenes.make(rng, 0),
        "re-stained": lambda rng: scenes.make(rng, 1),
        "focus": scenes.make_focus,
        "real": RealTiles(specimens, CONFIG).make,
    }[kind]
    rng, peaks = np.random.default_rng(0), [[] for _ in CONFIG.classes]
    for _ in range(70):
        scene = make(rng)
        cell = rng.choice(np.flatnonzero(scene.truth.deciding))
        if not scene.truth.off_target:
            wide = scene.look(*point_of(cell, scene.visible, CONFIG.agent))[1]
            peaks[scene.truth.score].append(np.percentile(brown(wide), 95))
    assert (np.diff([np.median(each) for each in peaks]) > 0.01).all()


def test_tiles_overlap_by_half_and_keep_to_tissue_and_to_dab(tmp_path, small):
    glass = np.full((1024, 2048, 3), (240, 239, 243), np.uint8)
    path = tmp_path / "a.tif"
    write_pyramid(path, np.hstack([stained("3+", 1024), stained("0", 1024), glass]), 0.23)

    def centres(label="3+", **settings):
        specimen = Specimen(LabelledImage(path, label), TrainingConfig(**small, **settings))
        return specimen.tiles[:, 0].tolist()

    assert centres() == [512, 1024]
    assert (
        centres("0") == centres("Negative") == centres(dab_filter=False) == [512, 1024, 1536, 2048]
    )
    assert centres(dab_filter=False, tile_overlap=0) == [512, 1536]


def test_classes_are_balanced_whatever_their_numbers(specimens):
    tiles, rng = RealTiles([specimens[0]] * 30 + [specimens[-1]], CONFIG), np.random.default_rng(0)
    assert 0.35 < np.mean([tiles.make(rng).truth.score == 3 for _ in range(80)]) < 0.65


@pytest.mark.parametrize(("flips", "orientations"), [(False, 1), (True, 8)])
def test_the_eight_flips_and_rotations(tmp_path, small, flips, orientations):
    pixels = np.full((1024, 1024, 3), 240, np.uint8)
    pixels[130:250, 300:420] = stained("3+", 120)
    config = TrainingConfig(**small, flips=flips, vary_stains=False)
    image = LabelledImage(write_pyramid(tmp_path / "a.tif", pixels, 0.23), "3+")
    tiles, rng = RealTiles([Specimen(image, config)], config), np.random.default_rng(0)
    places = {
        tuple(np.argwhere(tiles.make(rng).context[..., 2] > 0.02).mean(axis=0) // 16)
        for _ in range(50)
    }
    assert len(places) == orientations


@pytest.mark.parametrize(
    ("pixels", "mpp", "cause"),
    [
        (lambda: stained("0", 300), None, "its pixel size is unknown"),
        (lambda: stained("0", 100), 0.23, "smaller than one glimpse"),
        (lambda: np.full((300, 300, 3), 240, np.uint8), 0.23, "no tissue"),
    ],
)
def test_an_image_that_cannot_teach_is_named(tmp_path, pixels, mpp, cause):
    Image.fromarray(pixels()).save(tmp_path / "a.png")
    with pytest.raises(WhereSeeError, match=rf"a\.png: .*{cause}"):
        Specimen(LabelledImage(tmp_path / "a.png", "0", mpp), CONFIG)
