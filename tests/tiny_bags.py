"""Synthetic pink patches with a report each, and an encoder small enough to keep."""

import json

import cv2
import numpy as np
import pandas as pd
import torch
from PIL import Image
from safetensors.torch import save_file

from napari_wheresee.captions.bags import timm_models
from napari_wheresee.captions.bags.config import DecoderSizes

SIZES = DecoderSizes(embedding=16, attention=8, hidden=24)
TEXTS = {
    "Dense type": "Nuclei are crowded, with little stroma. Dense type.",
    "Loose type": "Nuclei are sparse, in HE-stained stroma. Loose type.",
}


def pink(subtype, side=64, seed=0):
    rng = np.random.default_rng(seed)
    image = np.full((side, side, 3), (225, 150, 200), np.uint8)
    nuclei = side**2 // (60 if subtype == "Dense type" else 700)
    for x, y in rng.integers(side, size=(nuclei, 2)).tolist():
        cv2.circle(image, (x, y), 4, (80, 30, 120), -1)
    return image


def write_reports(folder, count=20):
    rows = [(f"s{n}", *list(TEXTS.items())[n % 2]) for n in range(count)]
    pd.DataFrame(rows, columns=["id", "subtype", "text"]).to_csv(
        folder / "captions.csv", index=False
    )
    (folder / "patches_captions").mkdir()
    for n, (name, subtype, _) in enumerate(rows):
        for patch in range(1 + n % 3):
            image = Image.fromarray(pink(subtype, seed=10 * n + patch))
            image.save(folder / "patches_captions" / f"{name}_{patch}.jpg")
    return folder


def write_encoder(folder, architecture="test_resnet", **arguments):
    """With random weights, in the layout of timm's own downloads."""
    arguments = arguments or {"channels": [4, 4, 8, 16], "stem_width": 4}
    torch.manual_seed(0)
    timm = timm_models.import_timm()
    network = timm.create_model(architecture, num_classes=2, **arguments)
    for layer in network.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = 1
    # One pass sets its batch norms to the scale of these patches, as pretraining would.
    network(
        torch.tensor(np.stack([pink(name, 160) for name in TEXTS])).permute(0, 3, 1, 2) / 58 - 2
    )
    save_file(network.state_dict(), folder / "model.safetensors")
    config = {"architecture": architecture, "model_args": arguments}
    (folder / "config.json").write_text(json.dumps(config))
    return folder
