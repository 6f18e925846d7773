import shutil

import pytest
from reviews import write_patchwork


@pytest.fixture(scope="session")
def originals(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cohort")
    write_patchwork(folder / "case 2/a.tif", "0")
    write_patchwork(folder / "case 10/a.tif", "33")
    write_patchwork(folder / "=b.tif", "21")
    return folder


@pytest.fixture
def folder(originals, tmp_path):
    return shutil.copytree(originals, tmp_path / "slides")
