"""A user's caption model: its folder, and running it on a region or on files."""

import shutil
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from napari_wheresee.captions.bags import patches, timm_models
from napari_wheresee.captions.bags.captioned import Captioned
from napari_wheresee.captions.bags.config import CONFIG_FILE, BagConfig, Stain, read_config
from napari_wheresee.captions.bags.decoder import BEAM_WIDTH, BagDecoder
from napari_wheresee.captions.bags.encoder import PatchEncoder
from napari_wheresee.captions.phrases import Phrase
from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.common.files import replacing, write_text
from napari_wheresee.common.progress import Progress, unreported
from napari_wheresee.geometry.boxes import Box
from napari_wheresee.networks.devices import choose_device
from napari_wheresee.networks.trainable import with_weights
from napari_wheresee.networks.weights import arrays_of, read_network, write_weights
from napari_wheresee.slides import Slide
from napari_wheresee.slides.source import RGB
from napari_wheresee.tissue.survey import survey

_DECODER_FILE, _ENCODER_FOLDER = "decoder.safetensors", "encoder"
_STAIN_SAMPLE = 16


@dataclass(frozen=True, eq=False, repr=False)
class BagModel:
    config: BagConfig
    encoder: PatchEncoder
    decoder: BagDecoder

    def caption_region(
        self, slide: Slide, region: Box, outline: NDArray, progress: Progress = unreported
    ) -> tuple[list[Phrase], list[Box]]:
        """Return the caption, and the patches that its attention is over, cell by cell."""
        patching = self.config.patching
        boxes = patches.tissue_patches(slide, patching, region, outline)
        sample = patches.read_boxes(slide, patches.pick_evenly(boxes, _STAIN_SAMPLE), patching)
        self._check_stain(patches.stain_of(sample, survey(slide).glass))
        return self._caption(patches.read_boxes(slide, boxes, patching, progress)), boxes

    def caption_outline(self, slide: Slide, outline: NDArray, progress: Progress) -> Captioned:
        box = Box.around(*(outline.min(axis=0) + outline.max(axis=0)) / 2, *np.ptp(outline, axis=0))
        phrases, boxes = self.caption_region(slide, box, outline, progress)
        return Captioned(outline, boxes, phrases, self.config)

    def caption_files(
        self,
        paths: Sequence[Path],
        mpp: float | None = None,
        progress: Progress = unreported,
        beam: int = BEAM_WIDTH,
    ) -> list[Phrase]:
        self.check_files(paths, mpp)
        images = patches.read_files(paths, self.config.patching, mpp, progress=progress)
        return self._caption(images, beam)

    def check_files(self, paths: Sequence[Path], mpp: float | None) -> None:
        sample = patches.read_files(paths, self.config.patching, mpp, _STAIN_SAMPLE)
        self._check_stain(patches.stain_of(sample))

    def _caption(self, images: Iterable[RGB], beam: int = BEAM_WIDTH) -> list[Phrase]:
        return self.decoder.describe(self.encoder.encode(images, self.config.patching.cells), beam)

    def _check_stain(self, seen: Stain | None) -> None:
        if seen is None:
            raise patches.ExcludedError("There is too little tissue here to caption.")
        if self.config.stain not in (seen, Stain.ANY):
            looks = "looks like H&E" if seen is Stain.HE else "shows no eosin"
            raise patches.ExcludedError(
                f"This model is for {self.config.stain} only, and the tissue {looks}."
            )


def load_bag_model(folder: Path) -> BagModel:
    config = read_config(folder)
    decoder = BagDecoder(config.words, config.feature_size, config.sizes)
    read_network(folder / _DECODER_FILE, partial(with_weights, decoder), CONFIG_FILE)
    encoder = PatchEncoder(folder / _ENCODER_FOLDER)
    if encoder.feature_size != config.feature_size:
        raise WhereSeeError(f"Cannot use {encoder.folder}: it does not fit {CONFIG_FILE}.")
    return BagModel(config, encoder, decoder.to(choose_device(mps=False)))


def save_bag_model(model: BagModel, folder: Path) -> None:
    """Save the model with a copy of its encoder, so that it works offline and cannot change."""
    for name in timm_models.FILES:
        with replacing(folder / _ENCODER_FOLDER / name) as scratch:
            shutil.copyfile(model.encoder.folder / name, scratch)
    write_weights(arrays_of(model.decoder), folder / _DECODER_FILE)
    write_text(folder / CONFIG_FILE, model.config.model_dump_json(indent=2) + "\n")
