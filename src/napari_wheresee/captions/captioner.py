"""A model's two trained decoders: for glimpses alone, and for a tile whose cells were counted."""

from napari_wheresee.captions.config import PhraseConfig
from napari_wheresee.captions.counted.claiming import ClaimRater
from napari_wheresee.captions.glimpses.rating import CaptionRater
from napari_wheresee.networks.weights import Arrays, Weights


class Captioner:
    def __init__(self, config: PhraseConfig, feature_size: int, arrays: Arrays) -> None:
        self.arrays, weights = arrays, Weights(arrays)
        self.of_glimpses = CaptionRater(config, feature_size, weights)
        counts = config.format_version > 1
        self.counted = ClaimRater(config, feature_size, weights["counted"]) if counts else None
        weights.check_all_taken()
