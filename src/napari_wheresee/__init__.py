"""HER2 scoring by an agent that shows where it looked. For research use only."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from napari_wheresee.alignment.aligning import align
    from napari_wheresee.cohort.run import score_cohort
    from napari_wheresee.common.errors import WhereSeeError
    from napari_wheresee.importing.region_files import read_regions
    from napari_wheresee.models.folder import load_model
    from napari_wheresee.notebook import draw_result, open_review, to_frame
    from napari_wheresee.plugin.showing import show_result
    from napari_wheresee.scoring.score import score_slide, score_tile
    from napari_wheresee.slides import open_slide

# Both libraries report to their makers unless these are set before they are first imported. Every
# process that runs our code, a Dask worker too, comes through here first.
os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")

__all__ = [
    "WhereSeeError",
    "align",
    "draw_result",
    "load_model",
    "open_review",
    "open_slide",
    "read_regions",
    "score_cohort",
    "score_slide",
    "score_tile",
    "show_result",
    "to_frame",
]

# Resolved on first use, so that importing the package loads neither torch nor Qt.
_HOMES = {
    "WhereSeeError": "common.errors",
    "align": "alignment.aligning",
    "draw_result": "notebook",
    "load_model": "models.folder",
    "open_review": "notebook",
    "open_slide": "slides",
    "read_regions": "importing.region_files",
    "score_cohort": "cohort.run",
    "score_slide": "scoring.score",
    "score_tile": "scoring.score",
    "show_result": "plugin.showing",
    "to_frame": "notebook",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return list(__all__)
