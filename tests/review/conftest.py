import shutil

import pytest
from reviews import scored_patchwork

from napari_wheresee import open_slide
from napari_wheresee.review.editor import Editor


@pytest.fixture(scope="session")
def scored_folder(tmp_path_factory):
    return scored_patchwork(tmp_path_factory, "01", "03")


@pytest.fixture
def slide(scored_folder, tmp_path):
    """Its tiles are 0, 1+, 0 and 3+, and their review lies beside it."""
    with open_slide(shutil.copytree(scored_folder, tmp_path / "tray") / "a.tif") as opened:
        yield opened


@pytest.fixture
def editor(slide):
    editor = Editor(slide)
    yield editor
    editor.close()
