"""Loading and saving a model: a JSON config and safetensors weights, never a pickle."""

import os
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

import torch

from napari_wheresee.agent.devices import choose_device
from napari_wheresee.agent.network import Agent
from napari_wheresee.assays import Assay
from napari_wheresee.captions.config import PhraseConfig
from napari_wheresee.captions.glimpses.decoder import PhraseDecoder
from napari_wheresee.captions.legacy import LegacyDecoder
from napari_wheresee.captions.weights import load_weights, save_weights
from napari_wheresee.files import write_text
from napari_wheresee.models.config import (
    AGENT_FILE,
    BUNDLED,
    CAPTIONER_FILE,
    CONFIG_FILE,
    ModelConfig,
    hash_of,
    read_config,
)
from napari_wheresee.models.method import Choice, Method, has_agent

if TYPE_CHECKING:
    from napari_wheresee.cells.finding import CellFinder

# The faster copies of each agent, which all choices share.
_tuned: WeakKeyDictionary[Agent, dict[torch.device, Agent]] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A trained agent with its captioner, to hand to `score_tile` or `score_slide`."""

    config: ModelConfig
    agent: Agent
    captioner: PhraseDecoder | LegacyDecoder | None = None
    # Of the folder that it came from.
    folder: Path | None = None
    hash: str = ""
    choice: Choice = Choice()  # noqa: RUF009  it is frozen

    def choosing(self, choice: Choice) -> "Model":
        """The same agent, for another assay or without the count."""
        choice.method_of(self.config)
        return replace(self, choice=choice)

    @cached_property
    def assay(self) -> Assay | None:
        return self.choice.assay_of(self.config)

    @property
    def has_agent(self) -> bool:
        return has_agent(self.config, self.assay)

    @property
    def counting_assay(self) -> Assay | None:
        """None if no cells are counted."""
        return self.assay if self.method.finder else None

    @cached_property
    def method(self) -> Method:
        return self.choice.method_of(self.config)

    @property
    def finder(self) -> "CellFinder | None":
        return _finder(self.choice.weights) if self.method.finder else None

    @cached_property
    def scorer(self) -> Agent:
        from napari_wheresee.agent.tuned import tuned_for  # training needs no ONNX Runtime

        copies, device = _tuned.setdefault(self.agent, {}), choose_device()
        if device not in copies:
            copies[device] = tuned_for(self.agent, device)
        return copies[device]


def load_model(folder: str | os.PathLike[str] | None = None) -> Model:
    """The model in `folder`, or the bundled HER2 model."""
    return _bundled() if folder is None else _load(Path(folder))


def save_model(model: Model, folder: Path) -> None:
    for name, network in ((AGENT_FILE, model.agent), (CAPTIONER_FILE, model.captioner)):
        if network is not None:
            save_weights(network, folder / name)
    write_text(folder / CONFIG_FILE, model.config.model_dump_json(indent=2) + "\n")


@cache
def _finder(path: Path) -> "CellFinder":
    from napari_wheresee.cells.finding import CellFinder  # training needs no ONNX Runtime
    from napari_wheresee.cells.network import CellNetwork

    network = CellNetwork()
    load_weights(network, path, "the cell finder")
    return CellFinder(network)


@cache
def _bundled() -> Model:
    return _load(BUNDLED)


def _load(folder: Path) -> Model:
    config = read_config(folder)
    agent = Agent(config.agent, len(config.classes))
    load_weights(agent, folder / AGENT_FILE, CONFIG_FILE)
    origin = folder.resolve(), hash_of(folder, config)
    if config.captions is None:
        return Model(config, agent, None, *origin)
    captioner = (
        PhraseDecoder(config.captions, config.agent.feature_size)
        if isinstance(config.captions, PhraseConfig)
        else LegacyDecoder(config.agent.feature_size, len(config.classes), **dict(config.captions))
    )
    load_weights(captioner, folder / CAPTIONER_FILE, CONFIG_FILE)
    return Model(config, agent, captioner, *origin)
