"""Whether a fault of the image lowers the stained cores' scores without a word."""

from collections.abc import Callable, Iterator

import cv2
import numpy as np
from common import require_data
from counted import as_slide, scored
from dilution import ASSAYS, MPP, core

from napari_wheresee.models.method import Choice

CORES = ("0123a214", "da5928b4", "a1f1510c")
NOISE, QUALITY = 1.5, 85

Spoiling = Callable[[np.ndarray], np.ndarray]


def blurred(pixels: np.ndarray, microns: float) -> np.ndarray:
    """The sensor's noise and JPEG come after the lens, and stay sharp."""
    noise = np.random.default_rng(0).normal(0, NOISE, (*pixels.shape[:2], 1))
    return as_jpeg(cv2.convertScaleAbs(cv2.GaussianBlur(pixels, (0, 0), microns / MPP) + noise))


def coarsened(pixels: np.ndarray, mpp: float) -> np.ndarray:
    """A camera blurs by about half a pixel."""
    small = cv2.resize(pixels, None, None, MPP / mpp, MPP / mpp, cv2.INTER_AREA)
    return as_jpeg(cv2.GaussianBlur(small, (0, 0), 0.5))


def as_jpeg(pixels: np.ndarray) -> np.ndarray:
    stored = cv2.imencode(".jpg", pixels[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, QUALITY])[1]
    return cv2.imdecode(stored, cv2.IMREAD_COLOR)[..., ::-1]


def spoilings() -> Iterator[tuple[str, str, Spoiling]]:
    """With the word that a warning or a reason must hold."""
    for microns in (0.25, 0.5, 0.75, 1, 1.25, 1.5, 2, 4, 6):
        yield f"blur of {microns} µm", "blurred", lambda p, by=microns: blurred(p, by)
    for times in (0.6, 0.8, 1.1, 1.2, 1.3, 1.4):
        yield f"exposure × {times}", "clipped", lambda p, by=times: cv2.convertScaleAbs(p, alpha=by)
    for mpp in (0.7, 0.9, 1.1):
        yield f"JPEG at {mpp} µm", "coarser", lambda p, to=mpp: coarsened(p, to)
    yield "red and blue exchanged", "exchanged", lambda p: p[..., ::-1]


def main() -> None:
    require_data()
    choices = [Choice(ASSAYS[0], cells) for cells in (True, False)]
    cores = [core(name) for name in CORES]
    clean = [[scored(as_slide(p, MPP), choice).score for p in cores] for choice in choices]
    print("both readers | the agent alone. * names the cause, and ! is firmly lower without it")
    print(f"{'as scanned':24}", " | ".join(" ".join(f"{s:3}" for s in each) for each in clean))
    for title, word, spoil in spoilings():
        spoilt, columns = [spoil(pixels) for pixels in cores], []
        slides = [as_slide(each, MPP * len(cores[0]) / len(each)) for each in spoilt]
        for choice, scores in zip(choices, clean, strict=True):
            answers = []
            for slide, before in zip(slides, scores, strict=True):
                result = scored(slide, choice)
                named = any(word in each for each in (result.reason or "", *result.warnings))
                lower = result.score and result.plausible[-1] < before
                answers.append(f"{result.score or '-'}{'*' if named else '!' if lower else ''}")
            columns.append(" ".join(f"{each:3}" for each in answers))
        print(f"{title:24}", " | ".join(columns), flush=True)


if __name__ == "__main__":
    main()
