import json
import shutil
import sys
from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pytest
import torch
from images import stained, write_pyramid
from PIL import Image
from tiny_bags import TEXTS, pink, write_encoder
from typer.testing import CliRunner

from napari_wheresee import WhereSeeError, open_slide
from napari_wheresee.captions.bags import patches, timm_models
from napari_wheresee.captions.bags.config import Patching, Stain
from napari_wheresee.captions.bags.encoder import PatchEncoder
from napari_wheresee.captions.bags.model import load_bag_model
from napari_wheresee.captions.phrases import text_of
from napari_wheresee.cli import app
from napari_wheresee.common.files import read_versioned
from napari_wheresee.common.progress import unreported
from napari_wheresee.slides.remembered import remember_mpp
from napari_wheresee.training.captions import features, loop, run
from napari_wheresee.training.captions.evaluation import evaluate
from napari_wheresee.training.captions.features import FeatureCache
from napari_wheresee.training.captions.record import Record
from napari_wheresee.training.captions.reports import read_bags
from napari_wheresee.training.captions.split import split_cases


def captions(*arguments):
    return CliRunner().invoke(app, ["captions", *map(str, arguments)], catch_exceptions=False)


def test_evaluate_scores_the_unseen_cases_beside_both_baselines(download, trained):
    result = json.loads(captions("evaluate", download, "--model", trained, "--json").stdout)
    assert (result["overall"]["bags"], result["seen_in_training"]) == (4, 0)
    assert all(each["caption"] == each["text"] for each in result["captions"])
    assert result["overall"]["constant_caption"]["bleu4"]["mean"] == pytest.approx(0.5)
    assert result["subtypes"]["Loose type"]["true_subtype_caption"]["rouge_l"]["mean"] == 1
    everything = captions("evaluate", download, "--model", trained, "--all")
    assert "16 of these bags" in everything.stderr
    assert everything.stdout.count("one constant caption") == 3


def test_a_training_record_of_format_2_opens(frozen):
    record = read_versioned(frozen / "caption-training-v2.json", Record)
    assert (len(record.split), len(set(record.seen_images))) == (20, 16)


def test_bags_of_training_are_known_under_other_names(download, trained, tmp_path):
    renamed = shutil.copytree(download, tmp_path / "renamed")
    table = renamed / "captions.csv"
    table.write_text(table.read_text().replace("\ns", "\nother-s"))
    for image in [*renamed.glob("*/*.jpg")]:
        image.rename(image.with_name(f"other-{image.name}"))
    result = json.loads(captions("evaluate", renamed, "--model", trained, "--json").stdout)
    assert (result["overall"]["bags"], result["seen_in_training"]) == (4, 0)


def test_generate_captions_slides_and_bags_and_says_why_not(trained, tmp_path):
    Image.fromarray(pink("Loose type")).save(tmp_path / "bag_1.png")
    write_pyramid(tmp_path / "slide.tif", pink("Dense type", 1100)[:200], 0.5)
    write_pyramid(tmp_path / "coarse.tif", pink("Dense type", 200), 1.0)
    write_pyramid(tmp_path / "ihc.tif", stained("3+", 400), 0.23)
    (tmp_path / "broken.svs").write_bytes(b"no slide")
    done = captions("generate", tmp_path, "--model", trained, "--json")
    lines = {line["id"]: line for line in map(json.loads, done.stdout.splitlines())}
    assert lines["bag"]["caption"] == TEXTS["Loose type"]
    assert lines["slide.tif"]["caption"] == TEXTS["Dense type"]
    assert "too coarse for this model" in lines["coarse.tif"]["reason"]
    assert "for H&E only" in lines["ihc.tif"]["reason"]
    assert done.exit_code == 1
    assert "broken.svs" in done.stderr


def test_the_command_trains_at_10x_with_global_pooling(download, encoder_folder, tmp_path):
    options = ("--magnification", 10, "--mpp", 0.5, "--pooling", "global", "--stain", "any")
    quick = ("--epochs", 1, "--batch-size", 16, "--augmentations", 0, "--encoder", encoder_folder)
    captions("train", download, "--out", tmp_path / "m", *options, *quick)
    config = load_bag_model(tmp_path / "m").config
    assert config.patching == Patching(magnification=10, size=32, cells=1)
    assert (config.stain, config.sizes.embedding) == (Stain.ANY, 256)
    with pytest.raises(WhereSeeError, match="already holds a model"):
        captions("train", download, "--out", tmp_path / "m", *quick)


def test_a_killed_run_resumes_to_the_same_model_without_opening_test_cases(
    download, recipe, trained, tmp_path, monkeypatch
):
    bags, encoded = read_bags(download, None), []
    split, view_of = split_cases(bags, 0), features.view_of

    def spy(patches, bag, view):
        encoded.append((split[bag.case], view))
        return view_of(patches, bag, view)

    def killed(stage, done, *_):
        if (stage, done) == ("epoch", 3):
            raise KeyboardInterrupt

    monkeypatch.setattr(features, "view_of", spy)
    with pytest.raises(KeyboardInterrupt):
        run.train(bags, tmp_path / "m", recipe, killed)
    stages = []
    run.train(bags, tmp_path / "m", recipe, lambda *report: stages.append(report[:2]))
    assert [done for stage, done in stages if stage == "epoch"] == [4, 5, 6]
    assert sorted(encoded) == [("train", 0)] * 14 + [("train", 1)] * 14 + [("validation", 0)] * 2
    weights = "decoder.safetensors"
    assert (tmp_path / "m" / weights).read_bytes() == (trained / weights).read_bytes()


def test_the_epoch_with_the_best_validation_bleu_is_kept(download, recipe, monkeypatch):
    bags = read_bags(download, None)

    def weights_after(*bleus):
        scores = iter(bleus)
        monkeypatch.setattr(loop, "bleu4", lambda *_: next(scores))
        schedule = recipe.schedule.model_copy(update={"epochs": len(bleus)})
        decoder, _ = loop.train_decoder(
            bags[:2], bags[2:3], lambda *_: torch.ones(1, 1, 3), schedule, lambda *_: None
        )
        return decoder.word.weight.tolist()

    assert weights_after(0.1, 0.9, 0.5) == weights_after(0.1, 0.2) != weights_after(0.1, 0.2, 0.3)


def test_cached_features_follow_their_files(download, encoder_folder, tmp_path):
    path = tmp_path / "a_1.png"
    bag = replace(read_bags(download, None)[0], files=(path,))

    def features(view=0):
        cache = FeatureCache(PatchEncoder(encoder_folder), Patching(), None, tmp_path / "cache")
        return cache(bag, view).tolist()

    Image.fromarray(pink("Dense type")).save(path)
    first = features()
    assert np.shape(first) == (1, 9, 16)
    (cached,) = (tmp_path / "cache").iterdir()
    cached.write_bytes(b"cut short")
    assert first == features() != features(view=1)
    Image.fromarray(pink("Loose type")).save(path)
    assert (second := features()) != first
    remember_mpp(path, 0.4)
    assert features() != second


def test_a_slide_is_cut_by_physical_size_and_glass_is_left_out(tmp_path):
    image = np.full((600, 1200, 3), 240, np.uint8)
    image[:, :600] = pink("Dense type", 600)
    with open_slide(write_pyramid(tmp_path / "a.tif", image, 0.25)) as slide:
        at_20x = patches.tissue_patches(slide, Patching(size=75))
        assert (len(at_20x), at_20x[-1]) == (16, (450, 450, 150, 150))
        assert len(patches.tissue_patches(slide, Patching(size=75, magnification=10))) == 4
        triangle = np.array([(0, 0), (620, 0), (0, 620)])
        assert len(patches.tissue_patches(slide, Patching(size=75), outline=triangle)) == 10


def test_a_transformer_can_be_the_encoder(tmp_path):
    encoder = PatchEncoder(write_encoder(tmp_path, "test_vit", depth=1))
    (features,) = encoder.encode([pink("Dense type")] * 2, cells=3)
    assert features.shape == (2, 9, encoder.feature_size)


def test_real_patches_through_a_pretrained_encoder_match_timms_own(data):
    try:
        encoder = PatchEncoder(timm_models.folder_of("resnet18.a1_in1k"))
    except WhereSeeError as error:
        pytest.skip(str(error))
    (bag,) = read_bags(data / "captions" / "patchgastric", None)
    images = list(patches.read_files(bag.files, Patching(), None))
    features = torch.cat(list(encoder.encode(images, cells=1)))
    assert features.shape == (20, 1, 512)
    assert patches.stain_of(images) is Stain.HE

    timm = timm_models.import_timm()
    network = timm.create_model("resnet18.a1_in1k", pretrained=True, num_classes=0).eval()
    prepared = timm.data.create_transform(300, crop_pct=1)(Image.fromarray(images[7]))
    assert torch.allclose(features[7].float(), network(prepared[None]), atol=0.01)


def test_a_caption_model_of_format_1_gives_the_caption_it_always_gave(frozen, download):
    model = load_bag_model(frozen / "caption-model-v1")
    for name, text in zip(("s0_0.jpg", "s1_0.jpg"), TEXTS.values(), strict=True):
        assert text_of(model.caption_files([download / "patches_captions" / name])) == text
    assert captions("evaluate", download, "--model", frozen / "caption-model-v1").exit_code == 0


@pytest.mark.parametrize(
    ("name", "old", "new", "cause"),
    [
        ("captioner.json", b'"format_version": 1', b'"format_version": 2', "update napari"),
        ("captioner.json", b'"hidden": 24', b'"hidden": 25', "does not fit"),
        ("encoder/config.json", b"test_resnet", b"unheard_of", "no timm architecture"),
        ("encoder/model.safetensors", b"dtype", b"", "Cannot use the encoder"),
    ],
)
def test_a_broken_caption_model_names_its_fault(frozen, tmp_path, name, old, new, cause):
    folder = shutil.copytree(frozen / "caption-model-v1", tmp_path / "model")
    (folder / name).write_bytes((folder / name).read_bytes().replace(old, new))
    with pytest.raises(WhereSeeError, match=cause):
        load_bag_model(folder)


def test_an_encoder_is_never_read_from_a_pickle(encoder_folder, tmp_path):
    shutil.copy(encoder_folder / "config.json", tmp_path)
    (tmp_path / "pytorch_model.bin").touch()
    with pytest.raises(WhereSeeError, match=r"no model\.safetensors"):
        PatchEncoder(timm_models.folder_of(str(tmp_path)))
    with pytest.raises(WhereSeeError, match="not a folder, a pretrained timm model"):
        timm_models.folder_of("unheard_of")


def test_a_timm_that_cannot_be_imported_gives_one_sentence(tmp_path, monkeypatch, caplog):
    (tmp_path / "timm.py").write_text("raise RuntimeError('operator nms does not exist')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "timm", raising=False)
    with pytest.raises(WhereSeeError, match=r"nms does not exist\); install torch and torchvision"):
        timm_models.import_timm()
    assert "Traceback" in caplog.text


@pytest.mark.parametrize(
    ("error", "words"),
    [(OSError("offline"), r"\(offline\). A folder"), (KeyError("etag"), "unexpected error")],
)
def test_a_failed_download_names_its_cause(monkeypatch, error, words):
    monkeypatch.setattr("huggingface_hub.hf_hub_download", Mock(side_effect=error))
    with pytest.raises(WhereSeeError, match=words):
        timm_models.folder_of("densenet-121")


def test_evaluation_warns_of_the_bags_that_it_skips_and_of_a_damaged_cache(
    download, trained, tmp_path, caplog
):
    caplog.set_level("WARNING", "napari_wheresee")
    arguments = (read_bags(download, None), trained, unreported, 1)
    first = evaluate(*arguments, cache=tmp_path / "cache")
    assert caplog.messages == ["Left out 16 of 20 bags: training used their cases; see --all."]
    next((tmp_path / "cache").iterdir()).write_bytes(b"damaged")
    assert evaluate(*arguments, cache=tmp_path / "cache") == first
    assert caplog.text.count("again: cannot read") == 1
