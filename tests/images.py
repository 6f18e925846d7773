"""Small images and slide files that tests write for themselves."""

import cv2
import imagecodecs
import numpy as np
import tifffile
import zarr

from napari_wheresee import open_slide
from napari_wheresee.slides.samples import synthetic_slide

AREAS = {"0": (1024, 1024), "1+": (3072, 1024), "2+": (1024, 3072), "3+": (3072, 3072)}
LINEAR_PROFILE = imagecodecs.cms_profile(
    "rgb",
    whitepoint=(0.3127, 0.329, 1),
    primaries=(0.64, 0.33, 1, 0.3, 0.6, 1, 0.15, 0.06, 1),
    gamma=1.0,
)


def pattern(width=700, height=520, seed=0):
    """Smooth and colourful, so that JPEG keeps it and a shift or a swapped channel shows."""
    coarse = np.random.default_rng(seed).integers(70, 240, (height // 40 + 2, width // 40 + 2, 3))
    return cv2.resize(coarse.astype(np.uint8), (width, height), interpolation=cv2.INTER_CUBIC)


def stained(score, side=2048):
    """A square from the middle of one area of the sample slide, at 0.23 µm/px."""
    x, y = AREAS[score]
    with open_slide(synthetic_slide()) as slide:
        return slide.read_region(x - side // 2, y - side // 2, side, side)


def reduced(image, factor):
    height, width = (int(side // factor) for side in image.shape[:2])
    # Whole factors drop the leftover pixels; others stretch the image over the level.
    kept = image[: height * factor, : width * factor] if isinstance(factor, int) else image
    return cv2.resize(kept, (width, height), interpolation=cv2.INTER_AREA)


def distance(a, b):
    assert a.shape == b.shape
    return np.abs(a.astype(int) - b).mean()


def whole(slide):
    return slide.read_region(0, 0, slide.width, slide.height)


def write_pyramid(path, image, mpp=None, factors=(1, 4), **options):
    options = {"tile": (128, 128), "metadata": None, "photometric": "rgb"} | options
    with tifffile.TiffWriter(path) as tiff:
        for factor in factors:
            size = {}
            if mpp:
                per_cm = 1e4 / factor / np.broadcast_to(mpp, 2)
                size = {"resolution": tuple(per_cm), "resolutionunit": "centimeter"}
            tiff.write(reduced(image, factor), subfiletype=int(factor > 1), **options | size)
    return path


def write_ome_zarr(path, image, scale, unit="micrometer", version="0.5", factors=(1, 2), **more):
    group = zarr.open_group(path, mode="w", zarr_format=3 if version == "0.5" else 2)
    datasets = []
    for index, factor in enumerate(factors):
        planes = np.moveaxis(reduced(image, factor), 2, 0)
        layout = {"shape": planes.shape, "dtype": planes.dtype, "chunks": (1, 128, 128)}
        group.create_array(str(index), fill_value=0, **layout)[:] = planes
        # Declared as halving whatever the true factor, as some converters do.
        step = {"type": "scale", "scale": [1, scale * 2**index, scale * 2**index]}
        datasets.append({"path": str(index), "coordinateTransformations": [step]})
    space = [{"name": name, "type": "space", "unit": unit} for name in "yx"]
    axes = [{"name": "c", "type": "channel"}, *space]
    ome = {"multiscales": [{"version": version, "axes": axes, "datasets": datasets}], **more}
    group.attrs.update({"ome": ome} if version == "0.5" else ome)
    return path


def damage_tile(path, index):
    """Overwrites the middle of one stored level-0 tile, leaving its first and last bytes."""
    with tifffile.TiffFile(path) as tiff:
        page = tiff.pages.first
        offset, count = page.dataoffsets[index], page.databytecounts[index]
    with path.open("r+b") as file:
        file.seek(offset + count // 2)
        file.write(b"\xff\xd3" + bytes(count // 4))
