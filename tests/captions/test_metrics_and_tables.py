import random
from collections import Counter

import pytest
from nltk.translate.bleu_score import sentence_bleu
from rouge_score.rouge_scorer import RougeScorer

from napari_wheresee import WhereSeeError
from napari_wheresee.training.captions.evaluation import summarise
from napari_wheresee.training.captions.metrics import (
    bleu4,
    plain_words,
    rouge_l,
    subtype_score,
)
from napari_wheresee.training.captions.record import Baselines
from napari_wheresee.training.captions.reports import Bag, bags_at, read_bags, read_reports
from napari_wheresee.training.captions.split import split_cases


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_bleu_and_rouge_agree_with_nltk_and_rouge_score():
    rng, rouge, partial = random.Random(0), RougeScorer(["rougeL"]), 0
    for _ in range(150):
        reference, caption = (
            " ".join(rng.choices(["Well", "formed,", "gland-like."], k=rng.randint(1, 20)))
            for _ in range(2)
        )
        wanted = sentence_bleu([plain_words(reference)], plain_words(caption))
        assert bleu4(reference, caption) == pytest.approx(wanted, abs=1e-9)
        assert rouge_l(reference, caption) == pytest.approx(
            rouge.score(reference, caption)["rougeL"].fmeasure
        )
        partial += 0.01 < wanted < 1
    assert partial > 50


@pytest.mark.parametrize(
    ("subtype", "caption", "score"),
    [
        ("Signet ring cell", "A signet-ring cell.", 1),
        ("Signet ring cell", "A ring cell.", (2 / 3 + 1 / 2) / 2),
        ("Signet ring cell", "cell ring signet", 0.5),
        ("Polyp", "A polyp.", 1),
        ("Polyp", "Polypoid.", 0),
    ],
)
def test_the_subtype_score(subtype, caption, score):
    assert subtype_score(subtype, caption) == pytest.approx(score)


def test_the_baselines_on_the_real_captions_are_near_the_known_ones(data):
    bags = read_reports(data / "captions" / "patchgastric" / "captions.csv")
    scores = summarise(bags, [bag.text for bag in bags], Baselines.learnt_from(bags))["overall"]
    assert scores["bags"] == 991
    assert scores["constant_caption"]["bleu4"]["mean"] == pytest.approx(0.314, abs=0.02)
    assert scores["true_subtype_caption"]["bleu4"]["mean"] == pytest.approx(0.633, abs=0.02)


def test_the_split_is_by_case_stratified_and_blind_to_row_order():
    bags = [Bag(f"b{n}", "text", "rare" if n < 40 else "usual", f"c{n // 2}") for n in range(200)]
    split = split_cases(bags, 0)
    assert Counter(split.values()) == {"train": 70, "validation": 10, "test": 20}
    assert Counter(split[f"c{n}"] for n in range(20)) == {"train": 14, "validation": 2, "test": 4}
    assert split == split_cases(bags[::-1], 0) != split_cases(bags, 1)
    with pytest.raises(WhereSeeError, match="at least 4 cases"):
        split_cases(bags[:6], 0)


def warnings_in(caplog):
    return [each.message for each in caplog.records if each.levelname == "WARNING"]


def test_each_image_goes_to_the_longest_id_that_fits(tmp_path, caplog):
    (tmp_path / "t.csv").write_text("ID;Report\na;one\na_1;two\nb.svs;three\nc;four\nd;five\n")
    names = ["a_0.jpg", "A_2_3.JPG", "a_1_0.jpg", "ab_0.jpg", "._a_0.jpg", "b.svs", "c/1.png"]
    for name in [*names, "a_notes.txt"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    bags = read_bags(tmp_path / "t.csv", None)
    assert {bag.id: [file.name for file in bag.files] for bag in bags} == {
        "a": ["A_2_3.JPG", "a_0.jpg"],
        "a_1": ["a_1_0.jpg"],
        "b.svs": ["b.svs"],
        "c": ["1.png"],
    }
    unclaimed, no_image, no_file = warnings_in(caplog)
    assert "ab_0.jpg: no id in the table fits" in unclaimed
    assert "a_notes.txt: a bag takes only images" in no_image
    assert "1 of 5 rows have no image" in no_file
    assert sorted(bags_at(tmp_path, False)) == ["A_2", "a", "a_1", "ab", "b.svs", "c"]
    assert [len(files) for files in bags_at(tmp_path, True).values()] == [6]


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("id,subtype\na,b", "the heading id and text"),
        ("id,text", "no rows"),
        ("id,text\na,one\nb,-", "row 3 has no text"),
        ("id,text\n,one", "row 2 has no id"),
        ("id,text\na,one\na,two", "row 3 repeats the id a"),
        ("id,text,case\na,one,x\nb,two,", "row 3 has no case"),
        ("id,text\na,one", "No image in"),
    ],
)
def test_a_bad_table_names_its_fault(tmp_path, table, cause):
    (tmp_path / "captions.csv").write_text(table)
    with pytest.raises(WhereSeeError, match=cause):
        read_bags(tmp_path, None)


def test_a_bag_takes_every_kind_of_image_in_plain_order_and_warns_of_the_rest(tmp_path, caplog):
    (tmp_path / "captions.csv").write_text("id,text\na,one\nb,two\nc,three\na,one\n")
    names = ["a/10.png", "a/2.webp", "a/3.qptiff", "b.dcm", "c.mrxs"]
    for name in [*names, "a/deeper/1.png", "c/Slidedat.ini"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    files = [file for bag in read_bags(tmp_path, None) for file in bag.files]
    assert files == [tmp_path / name for name in names]
    repeated, deeper = warnings_in(caplog)
    assert "the row 5: an earlier row" in repeated
    assert "deeper: a bag takes only images" in deeper
