"""The model that the dock scores with."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from napari_wheresee.models.config import BUNDLED, hash_of, read_config

if TYPE_CHECKING:
    from napari_wheresee.models.folder import Model


class ChosenModel:
    """Its config is read at once. Its weights, and torch, wait for the background thread."""

    def __init__(self, folder: Path | None = None) -> None:
        self._folder = folder
        self.config = read_config(folder or BUNDLED)
        self.hash = hash_of(folder or BUNDLED, self.config)

    @cached_property
    def loaded(self) -> "Model":
        from napari_wheresee.models.folder import load_model

        return load_model(self._folder)

    @property
    def description(self) -> str:
        config = self.config
        caveat = "may be too high on other tissue" if config.temperature else "are not calibrated"
        return f"Model {config.name}, trained on {config.trained_on}. Probabilities {caveat}."
