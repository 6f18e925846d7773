import numpy as np
import pytest
import vendor_files
from images import distance, pattern, write_pyramid

from napari_wheresee.slides.label import read_label


@pytest.mark.parametrize("label_first", [False, True])
def test_the_label_of_an_svs_is_found_wherever_it_lies(tmp_path, label_first):
    label = read_label(vendor_files.svs(tmp_path, pattern(), label_first=label_first))
    assert distance(label, vendor_files.LABEL) < 3


def test_a_file_without_one_or_a_damaged_one_has_none(tmp_path):
    (tmp_path / "b.svs").write_bytes(np.arange(99).tobytes())
    paths = write_pyramid(tmp_path / "a.tif", pattern()), tmp_path / "b.svs", tmp_path
    assert [*map(read_label, paths)] == [None] * 3
