"""The mix of training tiles, each with the score and the map of traits that go with it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

import cv2
import numpy as np
from numpy.typing import NDArray

from napari_wheresee.agent.config import CONTEXT_STRIDE, AgentConfig
from napari_wheresee.agent.field import open_cells
from napari_wheresee.geometry import Box
from napari_wheresee.tissue.mask import tissue_mask
from napari_wheresee.training.labels import CLASSES, OFF_TARGET, LabelledImage
from napari_wheresee.training.specimens import VISIBLE_BROWN, RealLayer, Specimen, local_brown
from napari_wheresee.training.synthetic.laboratory import Dyes, log_uniform
from napari_wheresee.training.synthetic.layers import DrawnLayer, FlatLayer, Layer, Placement
from napari_wheresee.training.synthetic.scene import Scene, Stack, Truth, context_crop
from napari_wheresee.training.synthetic.staining import (
    UNKNOWN,
    Staining,
    Traits,
    off_target_staining,
    random_staining,
)
from napari_wheresee.training.synthetic.stroma import draw_stroma
from napari_wheresee.training.synthetic.swatch import Map, Part, blobs, soft
from napari_wheresee.training.synthetic.tumour import GROWTHS, draw_tumour

Option = TypeVar("Option")

_OFF_TARGET_SHARE = 0.16
_SMALL_IMAGE_SHARE = 0.3
# The 98th percentile of DAB to which real membranes are re-stained, for each score.
_RESTAINED_PEAKS = ((0.001, 0.015), (0.09, 0.2), (0.33, 0.68), (1.15, 2.0))
_RESTAINED_SHARES = (0.3, 0.7, 0.45, 0.5)
_LARGEST_GAIN = 3.5
# Mean densities of brown off the membranes: the least that is refused, the most that scores 0.
_REFUSED_BROWN, _HARMLESS_BROWN = 0.14, 0.08
# Shares of a 20× crop: enough to be told, and too little to be seen.
_SEEN, _UNSEEN = 0.15, 0.01


class SceneMaker:
    def __init__(
        self, images: Sequence[LabelledImage], config: AgentConfig, swatches: int, seed: int
    ) -> None:
        rng = np.random.default_rng(seed)
        self.config = config
        self.specimens: dict[str, list[Specimen]] = {label: [] for label in (*CLASSES, OFF_TARGET)}
        for image in images:
            self.specimens[image.label].append(Specimen(image, config, rng))
        self.tumours = [draw_tumour(rng, GROWTHS[i % len(GROWTHS)]) for i in range(swatches)]
        self.stromas = [draw_stroma(rng, fat=i % 4 == 3) for i in range(1 + swatches // 4)]

    def make(self, rng: np.random.Generator, real_share: float) -> Scene:
        """A tile of any score, each as likely as the others."""
        builder = _Builder(self, rng)
        off_target = rng.random() < _OFF_TARGET_SHARE
        score = 0 if off_target else int(rng.integers(len(CLASSES)))
        if off_target or (score == 0 and rng.random() < 0.25):
            real = rng.random() < 1.4 * real_share and builder.add_real_without_membranes(
                off_target
            )
        else:
            real = rng.random() < real_share and builder.add_real(score)
        if not real:
            builder.add_drawn(score, off_target)
        builder.add_artefacts()
        return builder.finish(score, off_target) or self.make(rng, real_share)


def _pick(rng: np.random.Generator, options: Sequence[Option]) -> Option:
    return options[int(rng.integers(len(options)))]


class _Builder:
    """Stacks the layers of one tile, and tracks what shows where."""

    def __init__(self, maker: SceneMaker, rng: np.random.Generator) -> None:
        self._maker, self._config, self._rng = maker, maker.config, rng
        self._dyes = Dyes.random(rng)
        self._crop = context_crop(maker.config)
        self._stack: Stack = []
        self._shown: list[tuple[Traits, Map]] = []
        self._body, self._refraction = rng.uniform(0.05, 0.4), rng.uniform(0.01, 0.13)
        side = self._config.tile_size
        self._visible = Box(0, 0, side, side)
        if rng.random() < _SMALL_IMAGE_SHARE:
            width = rng.choice([log_uniform(rng, self._config.glimpse_size, side), side / 2])
            height = np.clip(width * rng.uniform(0.7, 1.3), self._config.glimpse_size, side)
            self._visible = Box.around(side / 2, side / 2, width, height)

    def add_real(self, score: int) -> bool:
        """Real tissue as it was scored, or real membranes made as dark as `score` asks."""
        rng, specimens = self._rng, self._maker.specimens
        own, donors = specimens[CLASSES[score]], specimens["2+"] + specimens["3+"]
        restain = bool(donors) and (not own or rng.random() < _RESTAINED_SHARES[score])
        if not (restain or own):
            return False
        layer = self._real_layer(_pick(rng, donors if restain else own))
        tissue, browns, top = self._measure(layer)
        gain = rng.uniform(0.9, 1.2)
        if restain:
            gain = log_uniform(rng, *_RESTAINED_PEAKS[score]) / (top * layer.specimen.peak_ratio)
            if gain > _LARGEST_GAIN:
                return False
        # Breast tumours show more brown in their cytoplasm than the gastric ones we have.
        seepage = rng.choice([0, rng.uniform(0.2, 1.4 if score == 3 else 0.5)])
        haze = rng.choice([0, rng.uniform(0, 0.11)])
        self._add(replace(layer, gain=gain, seepage=seepage, haze=haze), None)
        if score:
            self._show(Traits(UNKNOWN, UNKNOWN, UNKNOWN), tissue & (browns > top / 8))
            self._show(Traits(score, UNKNOWN, UNKNOWN), browns > 0.7 * top)
        else:
            self._show(Traits(cytoplasm=UNKNOWN), browns > 0.5 * top if restain else tissue)
        return True

    def add_real_without_membranes(self, off_target: bool) -> bool:
        """Real brown that is not on membranes: strong enough to refuse, or faint enough for 0."""
        rng, specimens = self._rng, self._maker.specimens
        traits = Traits(cytoplasm=UNKNOWN, off_target=int(off_target))
        if off_target and specimens["0"] and rng.random() < 0.15:
            layer = self._real_layer(_pick(rng, specimens["0"]))
            self._add(replace(layer, haze=log_uniform(rng, 0.45, 1.3)), None)
            self._show(traits, self._measure(layer)[0])
            return True
        if not specimens[OFF_TARGET]:
            return False
        layer = self._real_layer(_pick(rng, specimens[OFF_TARGET]))
        _, browns, top = self._measure(layer)
        gain = log_uniform(rng, 0.7, 1.4)
        gain = max(gain, _REFUSED_BROWN / top) if off_target else min(gain, _HARMLESS_BROWN / top)
        if gain > _LARGEST_GAIN:
            return False
        self._add(replace(layer, gain=gain), None)
        self._show(traits, browns > min(0.5 * top, 2 * VISIBLE_BROWN))
        return True

    def _measure(self, layer: RealLayer) -> tuple[NDArray[np.bool_], Map, float]:
        """Its tissue, its brown, and the mean of the brownest six glimpses' worth."""
        original = layer.original(self._crop)
        browns = local_brown(original) * self._on_image()
        telling = round(min(400, 0.4 * self._on_image().sum()))
        top = float(np.sort(browns, axis=None)[-telling:].mean()) + 1e-3
        return tissue_mask(original), browns, top

    def add_drawn(self, score: int, off_target: bool) -> None:
        """Drawn tumour in real or drawn stroma, among weaker clones and brown distractors."""
        rng = self._rng
        self._add_backdrop()
        cells = Placement.random(rng, _pick(rng, self._maker.tumours))
        whole_tile = self._visible.width == self._config.tile_size
        if whole_tile and not off_target and score in (0, 2) and rng.random() < 0.12:
            # The guideline's small foci: faint in under 10% is 0, intense in under 10% is 2+.
            self._add_cells(cells, random_staining(rng, 0), None)
            self._add_cells(cells, random_staining(rng, score + 1), self._spot(rng.uniform(4, 8)))
            return
        extent = self._zone(rng.uniform(0.15, 0.9)) if rng.random() < 0.5 else None
        staining = off_target_staining(rng) if off_target else random_staining(rng, score)
        if rng.random() < 0.5:
            self._add_cells(cells, staining, extent)
            return
        self._add_cells(cells, random_staining(rng, int(rng.integers(max(1, score)))), extent)
        if score and rng.random() < 0.35:
            self._add_distractor()
        self._add_cells(cells, staining, self._zone(log_uniform(rng, 0.13, 0.8)))

    def add_artefacts(self) -> None:
        rng = self._rng
        if rng.random() < 0.2:
            self._add(FlatLayer(np.zeros(3, np.float32)), self._zone(rng.uniform(0.1, 0.75), 0.4))
        if rng.random() < 0.2:
            dust, ink = np.ones(3), rng.permutation([1, 0.8, 0.3])
            colour = _pick(rng, [dust, ink, self._dyes.dab]) * log_uniform(rng, 0.15, 1.5)
            self._add(FlatLayer(colour.astype(np.float32)), self._spot(rng.uniform(1, 5)))

    def finish(self, score: int, off_target: bool) -> Scene | None:
        """None if the evidence for the score was covered up, or fell off the image."""
        cells = self._config.cells
        on_image = open_cells(self._visible, self._config).ravel()
        traits = np.tile(np.array(Traits()), (cells**2, 1))
        anything = np.zeros(cells**2, bool)
        for each, cover in sorted(self._shown, key=lambda shown: _rank(shown[0])):
            share = self._share_in_view(cover)
            traits[(share > _UNSEEN)[:, None] & (traits != each)] = UNKNOWN
            traits[share > _SEEN] = each
            anything |= share > _SEEN
        darkness, _, _, strays = traits.T
        deciding = on_image & (strays == 1 if off_target else anything & (darkness >= score))
        if not deciding.any():
            return None
        truth = Truth(score, off_target, traits, deciding)
        return Scene(self._stack, self._visible, truth, self._config, self._rng)

    def _add_backdrop(self) -> None:
        rng, negatives = self._rng, self._maker.specimens["0"]
        if negatives and rng.random() < 0.5:
            self._add(self._real_layer(_pick(rng, negatives)), None)
            return
        pigment = rng.choice([0, rng.uniform(0.3, 1.2)], p=[0.8, 0.2])
        staining = Staining(cytoplasm=rng.choice([0, rng.uniform(0, 0.08)]), spots=pigment)
        self._add(
            self._drawn(Placement.random(rng, _pick(rng, self._maker.stromas)), staining), None
        )

    def _add_distractor(self) -> None:
        rng, strays = self._rng, self._maker.specimens[OFF_TARGET]
        zone = self._zone(rng.uniform(0.1, 0.4))
        if strays and rng.random() < 0.3:
            self._add(self._real_layer(_pick(rng, strays)), zone)
            self._show(Traits(cytoplasm=UNKNOWN, off_target=UNKNOWN), zone)
        else:
            cells = Placement.random(rng, _pick(rng, self._maker.tumours))
            self._add_cells(cells, off_target_staining(rng), zone)

    def _add_cells(self, cells: Placement, staining: Staining, zone: Map | None) -> None:
        parts = cells.parts(self._crop) * (1 if zone is None else zone[..., None])
        self._stack.append((self._drawn(cells, staining), zone))
        self._hide(parts[..., Part.COVER])
        body = parts[..., Part.CYTOPLASM] + parts[..., Part.CHROMATIN]
        stained = 2 * parts[..., Part.SPOTS] if staining.spots else body
        self._show(staining.traits, stained.clip(0, 1))

    def _add(self, layer: Layer, zone: Map | None) -> None:
        self._stack.append((layer, zone))
        if zone is not None:
            self._hide(zone)

    def _show(self, traits: Traits, cover: NDArray) -> None:
        self._hide(cover)
        self._shown.append((traits, cover.astype(np.float32)))

    def _hide(self, cover: NDArray) -> None:
        self._shown = [(traits, (below - cover).clip(0)) for traits, below in self._shown]

    def _drawn(self, placement: Placement, staining: Staining) -> DrawnLayer:
        return DrawnLayer(placement, staining.matrix(self._dyes, self._body, self._refraction))

    def _real_layer(self, specimen: Specimen) -> RealLayer:
        spread = self._rng.uniform(-0.35, 0.35, 2) * self._visible[2:]
        return RealLayer.random(self._rng, specimen, self._dyes, self._visible.centre + spread)

    def _zone(self, share: float, edge: float = 0.7) -> Map:
        return soft(blobs(self._rng, self._crop.size, self._rng.uniform(25, 70), share), edge)

    def _spot(self, radius: float) -> Map:
        rows, columns = np.indices((self._crop.size,) * 2)
        x, y = self._rng.uniform(0.1, 0.9, 2) * self._crop.size
        return soft(np.hypot(columns - x, rows - y) < radius, 0.7)

    def _on_image(self) -> Map:
        centres = (np.arange(self._crop.size) + 0.5) * self._crop.reduction
        across = (centres > self._visible.x) & (centres < self._visible.right)
        down = (centres > self._visible.y) & (centres < self._visible.bottom)
        return np.outer(down, across).astype(np.float32)

    def _share_in_view(self, cover: Map) -> Map:
        """For each map cell, how much of a 20× crop there is covered."""
        config = self._config
        side = config.glimpse_size * config.reductions[1] // config.context_reduction
        share = cv2.blur(cover * self._on_image(), (side, side))
        middle = slice(CONTEXT_STRIDE // 2, None, CONTEXT_STRIDE)
        return np.asarray(share[middle, middle].ravel(), np.float32)


def _rank(traits: Traits) -> tuple[float, int]:
    """Where two patterns share a crop, the darker membrane speaks for it."""
    return 0.5 if traits.darkness == UNKNOWN else traits.darkness, abs(traits.off_target)
