from pathlib import Path

import pytest
from made_up import basis_for, count, row, slide_result

from napari_wheresee.common.case_names import case_key
from napari_wheresee.study.cases import Case
from napari_wheresee.study.specimens import Answer, Specimen


def case_of(assay, slides):
    basis = basis_for(assay)
    result = slide_result(row((1, count(500, 0, 0, 0), None)), basis)
    return Case("P1", assay, [Specimen(Path("a"), "a", result, result, basis=basis)] * slides)


@pytest.mark.parametrize(
    ("assay", "signed", "final"),
    [
        ("her2-breast", [Answer("0")] * 3 + [Answer("3+")], Answer("3+")),
        ("her2-breast", [Answer("3+"), Answer("2+")], Answer("3+")),
        ("her2-breast", [Answer("0"), Answer("0", None, True)], Answer("0", None, True)),
        ("er", [Answer("negative", 0)] * 3 + [Answer("positive", 20)], Answer("positive", 20)),
        ("ki67", [Answer("low", 4), Answer("high", 36)], Answer("intermediate", 20)),
        ("her2-breast", [Answer("0"), None], None),
    ],
)
def test_the_highest_signed_result_stands_but_ki67_is_pooled(assay, signed, final):
    assert case_of(assay, len(signed)).final(signed) == final


def test_the_pooled_percentage_is_kept_beside_it():
    assert case_of("er", 2).pooled_percent([Answer("negative", 0), Answer("positive", 20)]) == 10


@pytest.mark.parametrize(
    ("first", "second", "is_one"),
    [("S26\u20114711", "s26-4711\0", True), ("101.0", "101", True), ("007", "7", False)],
)
def test_which_spellings_are_one_case(first, second, is_one):
    assert (case_key(first) == case_key(second)) == is_one
