"""A whole run: labelled images in, a model folder out."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from napari_wheresee.errors import WhereSeeError
from napari_wheresee.files import write_text
from napari_wheresee.models.config import CONFIG_FILE, ModelConfig
from napari_wheresee.models.folder import Model, save_model
from napari_wheresee.training.agent_loop import Report, train_agent
from napari_wheresee.training.caption_loop import train_captioner
from napari_wheresee.training.checkpoint import Checkpoint
from napari_wheresee.training.config import TrainingConfig
from napari_wheresee.training.labels import CLASSES, LabelledImage
from napari_wheresee.training.scenes import SceneMaker


def train(
    images: Sequence[LabelledImage],
    folder: Path,
    config: TrainingConfig,
    report: Report,
    description: str | None = None,
) -> Model:
    """`description` names the images, for the dock and the model card."""
    if (folder / CONFIG_FILE).exists():
        raise WhereSeeError(f"Cannot train into {folder}: it already holds a model.")
    listed = [(image.path.name, image.label, image.mpp, image.region) for image in images]
    checkpoint = Checkpoint(folder / "checkpoint.safetensors", f"{config!r} {listed}")
    # Written first, so that a folder that cannot be written fails now and not in an hour.
    write_text(folder / ".writable", "")
    (folder / ".writable").unlink()

    report("tiles", 0, 1, {})
    scenes = SceneMaker(images, config.agent, config.swatches, config.seed)
    report("tiles", 1, 1, {})
    agent = train_agent(scenes, config, checkpoint, report)
    captioner = train_captioner(agent, scenes, config, report)

    described = ModelConfig(
        name=folder.resolve().name,
        marker="HER2",
        classes=CLASSES,
        trained_on=f"{description or f'{len(images)} scored images'}, and synthetic tiles",
        agent=config.agent,
        captions=captioner.config,
    )
    model = Model(described, agent, captioner)
    write_text(folder / "MODEL_CARD.md", _card(described, images, config))
    save_model(model, folder)
    checkpoint.path.unlink()
    return model


def _card(model: ModelConfig, images: Sequence[LabelledImage], config: TrainingConfig) -> str:
    counts = sorted(Counter(image.label for image in images).items())
    return "\n".join(
        [
            f"# Model card: {model.name}\n",
            "**For research use only. Not for diagnosis.** Training does not evaluate a model.\n",
            f"Trained on {model.trained_on}. Its captions were learnt from synthetic text.\n",
            "| label | images |\n|---|---|",
            *(f"| {label} | {count} |" for label, count in counts),
            f"\n## Settings\n\n```json\n{config.model_dump_json(indent=2)}\n```\n",
        ]
    )
