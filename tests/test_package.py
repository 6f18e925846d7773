import json
import re
import shutil
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

import napari_wheresee
from napari_wheresee import WhereSeeError, load_model, open_slide, score_tile
from napari_wheresee.models.config import BUNDLED
from napari_wheresee.models.folder import save_model
from napari_wheresee.training.config import TrainingConfig, gather_settings


@pytest.mark.parametrize(
    "statement",
    [
        "import napari_wheresee",
        "from napari_wheresee import open_slide",
        "import napari_wheresee.cli",
    ],
)
def test_importing_loads_neither_torch_nor_qt(statement):
    program = f"{statement}; import sys; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"torch", "qtpy", "PyQt6", "PySide6", "napari"} & set(loaded)


def test_the_manifest_is_valid():
    npe2 = Path(sys.executable).with_name("npe2")
    done = subprocess.run([npe2, "validate", "--imports", "napari-wheresee"], capture_output=True)
    assert b"is valid" in done.stdout or b"valid!" in done.stdout, done


def test_the_public_names():
    assert all(callable(getattr(napari_wheresee, name)) for name in napari_wheresee.__all__)


def test_the_bundled_model_is_small_and_says_what_it_is():
    assert sum(file.stat().st_size for file in BUNDLED.iterdir()) < 10_000_000
    assert "research use only" in (BUNDLED / "MODEL_CARD.md").read_text(encoding="utf-8").lower()
    assert "synthetic" in load_model().config.trained_on


def test_a_model_folder_of_format_1_gives_the_result_it_always_gave(frozen):
    then = json.loads((frozen / "model-v1-result.json").read_text())
    with open_slide(frozen / "model-v1-input.png", mpp=0.23) as slide:
        now = score_tile(slide, 64, 64, load_model(frozen / "model-v1"))
    assert now.probabilities == pytest.approx(then["probabilities"], abs=1e-3)


def test_a_model_folder_of_format_2_gives_its_result_and_its_settings(frozen):
    then = json.loads((frozen / "model-v2-result.json").read_text())
    with open_slide(frozen / "model-v1-input.png", mpp=0.23) as slide:
        now = score_tile(slide, 64, 64, load_model(frozen / "model-v2"))
    assert now.probabilities == pytest.approx(then["probabilities"], abs=1e-3)
    path = frozen / "model-v2/settings.json"
    read = TrainingConfig.of(gather_settings("default", path, {})).model_dump(mode="json")
    stored = json.loads(path.read_text())
    assert {name for name in stored if stored[name] != read.get(name)} == {
        "caption_episodes",
        "caption_epochs",
    }


@pytest.mark.parametrize("name", ["model-v3", "model-v4", "model-v5"])
def test_a_later_model_folder_gives_its_result(frozen, name):
    model = load_model(frozen / name)
    then = json.loads((frozen / f"{name}-result.json").read_text())
    with open_slide(frozen / "model-v1-input.png", mpp=0.23) as slide:
        now = score_tile(slide, 64, 64, model, cells=False)
    assert now.glimpses[-1].chances == pytest.approx(then["chances"], abs=1e-4)


@pytest.mark.parametrize(
    ("name", "its_hash"),
    {
        "model-v1": "a62bcc8fe125",
        "phrase-captioner-v1": "0d496e9244fc",
        "model-v3": "371c059c40bb",
        "model-v4": "e546a90b12be",
        "model-v5": "777053d23255",
    }.items(),
)
def test_a_folder_with_a_captioner_of_its_own_keeps_its_hash_and_gets_checked_captions(
    frozen, name, its_hash, tmp_path
):
    model = load_model(frozen / name)
    assert model.hash.startswith(its_hash)
    save_model(model, tmp_path)
    with open_slide(frozen / "model-v1-input.png", mpp=0.23) as slide:
        old, saved = (
            score_tile(slide, 64, 64, m, cells=False) for m in (model, load_model(tmp_path))
        )
    # The untrained agent of version 3 refuses this image.
    assert old.phrases or name == "model-v3"
    assert all(phrase.attended for phrase in old.phrases)
    assert (saved.caption, saved.probabilities) == (old.caption, old.probabilities)


@pytest.mark.parametrize(
    ("name", "old", "new", "cause"),
    [
        ("config.json", b'"format_version": 1', b'"format_version": 99', "update napari-wheresee"),
        ("config.json", b'"marker"', b"marker", "config.json"),
        ("config.json", b'"glimpses": 6', b'"glimpses": 0', "agent.glimpses"),
        ("config.json", b'"context_width": 4', b'"context_width": 5', "does not fit"),
        ("agent.safetensors", b"dtype", b"", "agent.safetensors"),
    ],
)
def test_a_broken_model_folder_names_its_fault(frozen, tmp_path, name, old, new, cause):
    file = shutil.copytree(frozen / "model-v1", tmp_path / "model") / name
    file.write_bytes(file.read_bytes().replace(old, new))
    with pytest.raises(WhereSeeError, match=cause):
        load_model(file.parent)


def test_gui_tests_work_the_dock_through_the_user_only():
    sources = [each.read_text("utf-8") for each in Path(__file__).parent.glob("plugin/test_*.py")]
    assert len(sources) > 5
    assert not re.findall(r"qtbot|QTest|\._dock\b", "".join(sources))


def test_what_is_imported_is_declared_and_nothing_else():
    root = Path(__file__).parents[1]
    project = tomllib.loads((root / "pyproject.toml").read_text("utf-8"))["project"]
    required = (*project["dependencies"], *project["optional-dependencies"]["captions"])
    source = "\n".join(each.read_text("utf-8") for each in (root / "src").rglob("*.py"))
    imports = re.findall(
        r"^ *(?:from (\w+)[\w.]* import |import (\w+)[\w. ]*(?:#.*)?$)", source, re.M
    )
    modules = {"".join(each) for each in imports} - sys.stdlib_module_names - {"napari_wheresee"}
    providers = packages_distributions()

    def plain(name):
        return re.match(r"[\w-]+", name)[0].lower().replace("_", "-")

    declared = set(map(plain, required))
    used = [set(map(plain, providers.get(each, [each]))) for each in modules]
    assert [each for each in used if not each & declared] == []
    # It holds the library that openslide-python loads.
    assert declared - set().union(*used) == {"openslide-bin"}
