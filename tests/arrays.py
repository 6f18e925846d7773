"""Microarrays put together from pictures of single cores, with the right name for each."""

from typing import NamedTuple

import cv2
import numpy as np
from images import reduced, stained, write_pyramid
from PIL import Image

from napari_wheresee.microarray.names import name_of

GLASS, MPP = (240, 239, 243), 0.46
OVERVIEW_MPP = 4


class Laid(NamedTuple):
    pixels: np.ndarray
    # By name: the x and y of each core that is there, and which picture it is.
    centres: dict[str, tuple[float, float]]
    sources: dict[str, int]


def round_core(pixels, side):
    """The middle of a picture, with glass around a circle."""
    top, left = ((length - side) // 2 for length in pixels.shape[:2])
    down, across = np.indices((side, side)) - side / 2
    inside = np.hypot(down, across) < 0.47 * side
    return np.where(inside[..., None], pixels[top : top + side, left : left + side], GLASS).astype(
        "u1"
    )


def broken(core, rng):
    """With a wide crack across it, and perhaps a part lost."""
    angle, side = rng.uniform(0, np.pi), len(core)
    down, across = np.indices(core.shape[:2]) / side - 0.5
    distance = down * np.sin(angle) + across * np.cos(angle) - rng.uniform(-0.1, 0.1)
    lost = (distance > -0.05) & (distance < rng.choice([0.05, 1]))
    return np.where(lost[..., None], GLASS, core).astype("u1")


def array_of(cores, rows, columns, degrees=0, missing=0, pitch=1.2, jitter=0.05, breaks=0, seed=0):
    """`pitch` is in sides of a picture, and `jitter` in pitches. The share `missing` is left out at
    random, unless it is a list of names. A pixel is the darkest of the pictures over it."""
    rng, side = np.random.default_rng(seed), max(len(core) for core in cores)
    names = {name_of(place): place for place in np.ndindex(rows, columns)}
    if not isinstance(missing, list):
        missing = rng.permutation([*names])[: round(missing * len(names))].tolist()
    # Whole rows and columns are unevenly spaced, and each core is off by a little more.
    ys, xs = (np.arange(count) + rng.uniform(-jitter, jitter, count) for count in (rows, columns))
    points = np.array([complex(xs[column], ys[row]) for row, column in names.values()])
    points += rng.uniform(-jitter, jitter, (len(points), 2)) @ (1, 1j)
    points *= pitch * side * np.exp(1j * np.radians(degrees))
    corners = np.column_stack([points.real, points.imag])
    corners = (corners - corners.min(axis=0) + side / 3).astype(int)
    pixels = np.full((*(corners.max(axis=0)[::-1] + side * 4 // 3), 3), GLASS, np.uint8)
    laid = Laid(pixels, {}, {})
    for index, (name, (x, y)) in enumerate(zip(names, corners.tolist(), strict=True)):
        if name not in missing:
            source = (index + seed) % len(cores)
            core = broken(cores[source], rng) if rng.random() < breaks else cores[source]
            under = pixels[y : y + len(core), x : x + core.shape[1]]
            under[...] = np.where(
                (core != GLASS).any(axis=2)[..., None], cv2.min(under, core), under
            )
            laid.centres[name] = x + len(core) / 2, y + len(core) / 2
            laid.sources[name] = source
    return laid


def rightly_named(array, laid):
    found = {name: array.core_at(*centre) for name, centre in laid.centres.items()}
    return [
        name for name, core in found.items() if core and not core.is_missing and core.name == name
    ]


def drawn_array(scores, missing=(), **choices):
    """At `MPP`, from rows of the sample slide's scores. Each core is 0.35 mm across."""
    cores = [round_core(reduced(stained(score), 2), 800) for row in scores for score in row]
    return array_of(cores, len(scores), len(scores[0]), missing=[*missing], **choices)


def write_array(path, scores, missing=(), **choices):
    laid = drawn_array(scores, missing, **choices)
    write_pyramid(path, laid.pixels, MPP, tile=(256, 256))
    return laid


def enlarged_overview(path, data):
    """A real array at `OVERVIEW_MPP` and its marked centres, taking a mark to be 1 mm across. The
    overview has lost the texture by which tissue is found, so it gets the grain of a real core."""
    marks = np.loadtxt(path.with_suffix(".csv"), delimiter=",", skiprows=1)
    zoom, overview = 500 / OVERVIEW_MPP / np.median(marks[:, 2]), Image.open(path).convert("RGB")
    glass = np.percentile(np.asarray(overview), 70, axis=(0, 1)).astype("f4")
    density = np.log(glass / np.asarray(overview, "f4").clip(1)).clip(0)
    density = cv2.resize(density, None, fx=zoom, fy=zoom)
    core = Image.open(data / "her2-cores/core-ccb66c10.jpg").convert("L").reduce(16)
    grain = np.log(255 / np.asarray(core, "f4")[90:250, 90:250])
    grain = grain / cv2.GaussianBlur(grain, (0, 0), 4)
    lacking = np.subtract(density.shape[:2], grain.shape)
    density *= np.pad(grain, [(0, each) for each in lacking], "symmetric")[..., None]
    return (glass * np.exp(-density)).round().astype("u1"), marks[:, :2] * zoom
