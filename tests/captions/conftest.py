import pytest
from tiny_bags import SIZES, write_encoder, write_reports

from napari_wheresee.captions.bags.config import Patching
from napari_wheresee.training.captions import run
from napari_wheresee.training.captions.loop import Schedule
from napari_wheresee.training.captions.reports import read_bags


@pytest.fixture(scope="session")
def encoder_folder(tmp_path_factory):
    return write_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture(scope="session")
def download(tmp_path_factory):
    """Laid out as PatchGastricADC22 is."""
    return write_reports(tmp_path_factory.mktemp("reports"))


@pytest.fixture(scope="session")
def recipe(encoder_folder):
    schedule = Schedule(epochs=6, batch_size=4, learning_rate=0.03, augmentations=1, sizes=SIZES)
    return run.Recipe(str(encoder_folder), Patching(), schedule)


@pytest.fixture(scope="session")
def trained(download, recipe, tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    bags = read_bags(download, None)
    run.train(bags, folder / "model", recipe, lambda *_: None, folder / "cache")
    return folder / "model"
