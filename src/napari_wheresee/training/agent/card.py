"""The model card that training and adapting write."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from napari_wheresee.common.files import write_text
from napari_wheresee.models.config import ModelConfig
from napari_wheresee.training.data.labels import LabelledImage


def write(folder: Path, model: ModelConfig, images: Sequence[LabelledImage], checks: str) -> None:
    counts = sorted(Counter(image.label for image in images).items())
    lines = [
        f"# Model card: {model.name}\n",
        "**For research use only. Not for diagnosis.**\n",
        f"It scores {model.marker}, and was trained on {model.trained_on}.\n",
        "| label | images |\n|---|---|",
        *(f"| {label} | {count} |" for label, count in counts),
        f"\n{checks}\n\nMeasure it on other cases with `wheresee evaluate`.\n",
    ]
    write_text(folder / "MODEL_CARD.md", "\n".join(lines))


def validation(images: Sequence[LabelledImage], logits: np.ndarray, grades: np.ndarray) -> str:
    return (
        f"On {len(grades)} tiles of {len({image.case for image in images})} held-out cases it got "
        f"{(logits.argmax(axis=1) == grades).mean():.0%} right, and the commonest score "
        f"{np.bincount(grades).max() / len(grades):.0%}. It was calibrated on those tiles."
    )
