import gc
import os
from pathlib import Path

import hypothesis
import pytest

from napari_wheresee import open_slide
from napari_wheresee.slides.samples import synthetic_slide

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")

HERE = Path(__file__).parent
DATA = Path(os.environ.get("WHERESEE_DATA", Path(__file__).parents[2] / "shared" / "data"))


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A folder shares costly fixtures, but for the dock's, whose tests take half of the time."""
    for item in items:
        folder = item.path.parent
        group = item.path.stem if folder in (HERE, HERE / "plugin") else folder.name
        item.add_marker(pytest.mark.xdist_group(group))
    # The longest groups start first, so that both processes end together.
    items.sort(
        key=lambda item: {"review": 0, "training": 0, "plugin": 1}.get(item.path.parent.name, 2)
    )


def pytest_collection_finish():
    """napari collects garbage whenever a layer goes, which is slow with all of torch to walk."""
    gc.freeze()


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Keeps tests out of the user's own cache and data folders."""
    monkeypatch.setenv("WHERESEE_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture(scope="session")
def data():
    if not DATA.is_dir():
        pytest.skip(f"the real images are not in {DATA}; set WHERESEE_DATA")
    return DATA


@pytest.fixture(scope="session")
def large_slide_path():
    real = DATA / "other-ihc" / "duodenum-cytoplasmic-40x.tiff"
    return real if real.exists() else synthetic_slide()


@pytest.fixture(scope="session")
def frozen():
    """Files as earlier releases wrote them. Never edit these."""
    return Path(__file__).with_name("frozen")


@pytest.fixture
def sample():
    with open_slide(synthetic_slide()) as slide:
        yield slide


@pytest.fixture(scope="session")
def other_marker(tmp_path_factory):
    """A model of other classes and geometry, with no captioner, that always says "strong"."""
    from napari_wheresee.agent.config import AgentConfig
    from napari_wheresee.agent.network import Agent
    from napari_wheresee.models.config import ModelConfig
    from napari_wheresee.models.folder import Model, save_model

    config = ModelConfig(
        name="glo1",
        marker="Glo1",
        classes=("weak", "moderate", "strong"),
        trained_on="nothing",
        agent=AgentConfig(tile_size=1024, glimpses=4, reductions=(1, 4)),
        knows_off_target=False,
    )
    agent, folder = Agent(config.agent, 3), tmp_path_factory.mktemp("glo1")
    agent.score.bias.data[2] = 5
    save_model(Model.of(config, agent), folder)
    return folder


@pytest.fixture(scope="session")
def drawn_case(tmp_path_factory):
    """The demo's five slides with their sheet. Copy it before use."""
    from napari_wheresee.cases.demo import synthetic_case

    return synthetic_case(tmp_path_factory.mktemp("case"))
