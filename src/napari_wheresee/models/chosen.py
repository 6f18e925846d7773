"""The model that the dock scores with."""

import copy
from functools import cache, partial
from pathlib import Path
from typing import Self

from napari_wheresee.assays import Assay, assays_for, usable_assays
from napari_wheresee.models.config import BUNDLED, hash_of, read_config
from napari_wheresee.models.folder import Model, load_model
from napari_wheresee.models.method import Choice, Method, has_agent


class ChosenModel:
    """A model whose config is read at once, and whose weights wait for the background thread."""

    def __init__(self, folder: Path | None = None) -> None:
        self._load = cache(partial(load_model, folder))
        self.choice = Choice()
        self.config = read_config(folder or BUNDLED)
        self.hash = hash_of(folder or BUNDLED, self.config)

    def for_assay(self, name: str | None) -> Self:
        """Return a copy for that assay, so that work under way keeps the one it began with."""
        other = copy.copy(self)
        other.choice = Choice(name)
        other.choice.assay_of(self.config)
        return other

    def for_its_marker(self, assay: Assay | None) -> Self:
        """Return a copy that keeps the assay only if this model's marker needs it to be chosen."""
        is_own = assay and assay.is_for(self.config.marker)
        return self.for_assay(assay.name if assay and is_own and not assay.tile_scores else None)

    @property
    def with_own_assay(self) -> Self:
        is_own = self.assay in assays_for(self.config.marker, self.config.classes)
        return self if is_own else self.for_assay(None)

    @property
    def method(self) -> Method:
        return self.choice.method_of(self.config)

    @property
    def assays(self) -> list[Assay]:
        return usable_assays(self.config.marker, self.config.classes)

    @property
    def assay(self) -> Assay | None:
        return self.choice.assay_of(self.config)

    @property
    def loaded(self) -> Model:
        return self._load().choosing(self.choice)

    @property
    def description(self) -> str:
        config, assay = self.config, self.assay
        if assay and not has_agent(config, assay):
            return f"Nuclei are counted. The {config.marker} agent is not run on {assay.marker}."
        caveat = "may be too high on other tissue" if config.temperature else "are not calibrated"
        return f"Model {config.name}, trained on {config.trained_on}. Probabilities {caveat}."
