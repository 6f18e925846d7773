import pytest
from fuzzing import PARSERS, faults

# Seeds of the long run that reach damage of a rare kind.
RARE = {"regions": [435], "tiff": [139], "reviews": [4914, 16058]}


@pytest.mark.parametrize("parser", PARSERS)
def test_damaged_files_are_read_soundly_or_refused_with_a_sentence(tmp_path, parser):
    seeds = [*range(120), *RARE.get(parser, ())]
    assert [*filter(None, faults(parser, tmp_path, seeds))] == []
