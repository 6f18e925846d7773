"""The folder that a run writes its model to."""

from pathlib import Path

from napari_wheresee.captions.bags.config import CONFIG_FILE as CAPTION_CONFIG_FILE
from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.common.files import check_writable
from napari_wheresee.models.config import CONFIG_FILE


def check_vacant(folder: Path) -> None:
    if any((folder / name).exists() for name in (CONFIG_FILE, CAPTION_CONFIG_FILE)):
        raise WhereSeeError(f"Cannot train into {folder}: it already holds a model.")


def claim(folder: Path) -> None:
    check_vacant(folder)
    check_writable(folder)
