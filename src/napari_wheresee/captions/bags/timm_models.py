"""Finding a timm model's files, and building it from them without loading a pickle."""

import json
import logging
import sys
from contextlib import suppress
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Any

from safetensors import SafetensorError
from safetensors.torch import load_file

from napari_wheresee.common.errors import WhereSeeError, cause_of
from napari_wheresee.common.logs import explain_error

_log = logging.getLogger(__name__)

FILES = CONFIG_FILE, WEIGHTS_FILE = "config.json", "model.safetensors"
# The paper's two encoders.
PRESETS = {"efficientnet-b3": "efficientnet_b3.ra2_in1k", "densenet-121": "densenet121.ra_in1k"}


def folder_of(name: str) -> Path:
    """Return a local folder as it is, or download a preset, timm name or hub repository."""
    if Path(name).is_dir():
        return Path(name)
    timm = import_timm()
    from huggingface_hub import hf_hub_download

    repository = PRESETS.get(name.lower(), name).removeprefix("hf-hub:").removeprefix("hf_hub:")
    if "/" not in repository:
        with suppress(RuntimeError, AttributeError):
            repository = timm.models.get_pretrained_cfg(repository).hf_hub_id or repository
    if repository.count("/") != 1 or repository.startswith(("/", ".")):
        raise WhereSeeError(
            f"The encoder {name!r} is not a folder, a pretrained timm model, "
            f"{' or '.join(PRESETS)}."
        )
    try:
        return [Path(hf_hub_download(repository, file)) for file in FILES][-1].parent
    except (OSError, ValueError) as error:
        raise WhereSeeError(
            f"Cannot download the encoder {repository} ({cause_of(error).split('. ')[0]}). "
            f"A folder with its {' and '.join(FILES)} can be given instead."
        ) from error
    except Exception as error:  # the hub's HTTP client has kinds of its own, and they change
        raise WhereSeeError(explain_error(error, f"download the encoder {repository}")) from error


def build_encoder(folder: Path) -> tuple[Any, dict[str, Any]]:
    """Return the frozen network, and timm's notes on the input that it expects."""
    if missing := [name for name in FILES if not (folder / name).is_file()]:
        raise WhereSeeError(f"Cannot use the encoder in {folder}: it has no {missing[0]}.")
    timm = import_timm()
    try:
        config = json.loads((folder / CONFIG_FILE).read_bytes())
        if not timm.is_model(str(config.get("architecture"))):
            raise ValueError(f"its {CONFIG_FILE} names no timm architecture")
        arguments = config.get("model_args", {}) | {"pretrained": False, "num_classes": 0}
        network = timm.models.model_entrypoint(config["architecture"])(**arguments)
        # The classifier's weights are left over.
        if network.load_state_dict(load_file(folder / WEIGHTS_FILE), strict=False).missing_keys:
            raise ValueError(f"its weights do not fit {CONFIG_FILE}")
        notes = network.pretrained_cfg | config.get("pretrained_cfg", {})
    except (OSError, ValueError, TypeError, AttributeError, RuntimeError, SafetensorError) as error:
        raise WhereSeeError(f"Cannot use the encoder in {folder}: {cause_of(error)}.") from error
    return network.eval().requires_grad_(False), notes


def import_timm() -> ModuleType:
    if not find_spec("timm"):
        raise WhereSeeError("Caption models need timm; install the project's `captions` extra.")
    try:
        _import_torchvision()
        import timm
    except (ImportError, OSError, RuntimeError) as error:
        _log.error("Cannot import timm.", exc_info=error)
        raise WhereSeeError(
            f"Cannot import timm ({cause_of(error)}); install torch and torchvision together, "
            "both for the CPU or both for CUDA."
        ) from error
    return timm


def _import_torchvision() -> None:
    """Import torchvision, even PyPI's build for Linux beside torch for the CPU. Its operators need
    CUDA, so the module that registers them would stop the import. timm uses none of them."""
    try:
        import_module("torchvision")
    except RuntimeError as error:
        if "torchvision::" not in str(error):
            raise
        name = "torchvision._meta_registrations"
        sys.modules[name] = ModuleType(name)
