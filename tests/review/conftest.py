import shutil

import pytest
from reviews import scored_editor, write_patchwork

from napari_wheresee import open_slide
from napari_wheresee.review.editor import Editor


@pytest.fixture(scope="session")
def scored_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scored")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WHERESEE_HOME", str(tmp_path_factory.mktemp("home")))
        with open_slide(write_patchwork(folder / "a.tif", "01", "03")) as slide:
            scored_editor(slide).close()
    return folder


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
