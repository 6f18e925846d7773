"""The entries of File > Open Sample."""

from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial
from pathlib import Path

from napari.utils import progress

from napari_wheresee.plugin.layers.slide_layers import LayerData
from napari_wheresee.plugin.manifest.reader import as_layer
from napari_wheresee.slides import open_slide, samples


def synthetic() -> list[LayerData]:
    return [as_layer(open_slide(samples.synthetic_slide()), "Synthetic HER2 slide")]


def _core(score: str) -> list[LayerData]:
    # napari shows a raised error's message; here it takes an empty answer for a fault of ours.
    slide = open_slide(_download(score), samples.CORES_MPP)
    return [as_layer(slide, f"Real core, scored {score}")]


def _download(score: str) -> Path:
    """Download a core. napari waits on the main thread, so a progress bar keeps it responsive."""
    with ThreadPoolExecutor(1) as thread, progress(total=0, desc="Downloading a core") as bar:
        download = thread.submit(samples.fetch_core, score)
        while wait([download], timeout=0.05).not_done:
            bar.update(1)
    return download.result()


core_0, core_1, core_2, core_3 = (partial(_core, score) for score in samples.CORES)
