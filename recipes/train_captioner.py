"""What `recipes/train-captioner [MODEL_FOLDER]` runs."""

import sys
from pathlib import Path

from napari_wheresee.assays import can_be_drawn
from napari_wheresee.captions.config import PhraseConfig
from napari_wheresee.captions.glimpses.decoder import PhraseDecoder
from napari_wheresee.cli.progress import progress_display
from napari_wheresee.errors import WhereSeeError
from napari_wheresee.models.config import BUNDLED, ModelConfig
from napari_wheresee.models.folder import Model, load_model, save_model
from napari_wheresee.networks.trainable import with_weights
from napari_wheresee.training.captions.glimpses import train_captioner
from napari_wheresee.training.config import TrainingConfig
from napari_wheresee.training.data.scene_maker import SceneMaker


def retrain(folder: Path) -> None:
    model = load_model(folder)
    if not can_be_drawn(model.config.marker, model.config.classes):
        raise WhereSeeError(f"Cannot caption {model.config.marker}: the synthetic text is of HER2.")
    config = TrainingConfig(agent=model.config.agent, swatches=42, caption_episodes=4000)
    scenes = SceneMaker([], config.agent, config.swatches, config.seed)
    with progress_display() as progress:
        captioner = train_captioner(model.agent, scenes, config, progress)
    if isinstance(earlier := model.config.captions, PhraseConfig):
        # The decoder of counted tiles needs real tissue, so it is kept as it is.
        kept = PhraseDecoder(earlier, config.agent.feature_size)
        captioner.counted = with_weights(kept, model.captioner.arrays).counted
        captioner.config = earlier
    newest = ModelConfig.model_fields["format_version"].default
    changes = {"captions": captioner.config, "format_version": newest}
    save_model(Model.of(model.config.model_copy(update=changes), model.agent, captioner), folder)


if __name__ == "__main__":
    try:
        retrain(Path(sys.argv[1]) if len(sys.argv) > 1 else BUNDLED)
    except WhereSeeError as error:
        sys.exit(str(error))
