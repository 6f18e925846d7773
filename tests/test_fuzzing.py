import pytest
from fuzzing import PARSERS, faults


@pytest.mark.parametrize("parser", PARSERS)
def test_damaged_files_are_read_soundly_or_refused_with_a_sentence(tmp_path, parser):
    assert [*filter(None, faults(parser, tmp_path, range(120)))] == []
