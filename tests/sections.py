"""Other sections of an image, with the true place of every point: turned, bent, restained."""

import cv2
import numpy as np
import shapely

from napari_wheresee import open_slide
from napari_wheresee.tissue.stains import DAB, HAEMATOXYLIN, UNMIX, optical_density, to_pixels
from napari_wheresee.tissue.survey import survey
from napari_wheresee.training.data.synthetic.swatch import noise

EOSIN = np.float32([0.07, 0.99, 0.11])
SERIAL = ("cc10", "cd31", "ki67", "prospc")


def landmarks(folder, name):
    return np.loadtxt(folder / f"{name}.csv", delimiter=",", skiprows=1)[:, 1:]


def pixels_of(slide, mpp=None):
    shrink = mpp / slide.mpp if mpp else 1
    return slide.overview((round(slide.width / shrink), round(slide.height / shrink)))


def turned(pixels, degrees, mirrored=False, scale=1.0, glass=(255, 255, 255)):
    """Returns the image, and a function that takes points along."""
    size, angle = np.array(pixels.shape[1::-1]), np.radians(degrees)
    cos, sin = np.cos(angle), np.sin(angle)
    linear = scale * np.array([[cos, -sin], [sin, cos]]) * (-1 if mirrored else 1, 1)
    new = np.rint(np.abs(linear) @ size).astype(int)
    shift = new / 2 - linear @ size / 2
    source = cv2.GaussianBlur(pixels, (0, 0), 0.4 / scale) if scale < 1 else pixels
    matrix = np.c_[linear, shift + linear @ (0.5, 0.5) - 0.5]
    image = cv2.warpAffine(source, matrix, new.tolist(), borderValue=glass)
    return image, lambda points: np.asarray(points) @ linear.T + shift


def restained(pixels, haematoxylin=1.0, dab=1.0, eosin=0.0):
    """With `eosin`, all that was stained is pink as well."""
    glass = survey(open_slide(pixels)).glass
    blue, brown, _ = cv2.split(cv2.transform(optical_density(pixels, glass), UNMIX.T).clip(0))
    pink = np.tanh(12 * cv2.GaussianBlur(blue + brown, (0, 0), 1.5))
    dyes = np.float32([haematoxylin * HAEMATOXYLIN, dab * DAB, eosin * EOSIN])
    return to_pixels(cv2.transform(cv2.merge([blue, brown, pink]), dyes.T), glass)


class Bent:
    """A copy in smooth waves of `strength` times its size. What lies in the box `piece` is then
    turned and moved by itself, to `to`, and the box `lost` is gone."""

    def __init__(self, pixels, strength=0.012, piece=None, to=None, degrees=40, lost=None):
        self._size, self._strength = np.array(pixels.shape[1::-1]), strength
        self._piece, self._to = piece and np.array(piece), to
        cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
        self._turn = np.array([[cos, -sin], [sin, cos]])
        glass = survey(open_slide(pixels)).glass
        source = pixels.copy()
        for left, top, right, bottom in filter(None, (piece, lost)):
            source[top:bottom, left:right] = glass
        if piece:
            left, top, right, bottom = piece
            shift = to - self._turn @ ((right - left) / 2, (bottom - top) / 2)
            cut, matrix = pixels[top:bottom, left:right], np.c_[self._turn, shift]
            moved = cv2.warpAffine(cut, matrix, self._size.tolist(), borderValue=glass)
            source = np.minimum(source, moved, out=source)
        coarse = (np.dstack(np.indices((200, 200))[::-1]) + 0.5) / 200 * self._size
        origins = cv2.resize(np.float32(self._waves(coarse)), self._size.tolist())
        origins[..., 0] += np.arange(self._size[0])
        origins[..., 1] += np.arange(self._size[1])[:, None]
        self.pixels = cv2.remap(source, origins, None, cv2.INTER_LINEAR, borderValue=glass)

    def _waves(self, points):
        phases = points[..., ::-1] / self._size.max() * (7, 9) + (1, 2)
        return self._strength * self._size.max() * np.sin(phases)

    def forward(self, points):
        points = np.array(points, float)
        if self._piece is not None:
            inside = ((points >= self._piece[:2]) & (points < self._piece[2:])).all(axis=1)
            centre = self._piece.reshape(2, 2).mean(axis=0)
            points[inside] = (points[inside] - centre) @ self._turn.T + self._to
        found = points
        for _ in range(20):
            found = points - self._waves(found)
        return found

    def carry(self, shape):
        return shapely.transform(shapely.segmentize(shape, 10), self.forward)


def on_one_slide(*placed, size, glass=(255, 255, 255)):
    """Each is an image and its (x, y)."""
    slide = np.full((*size[::-1], 3), glass, np.uint8)
    for image, (x, y) in placed:
        part = slide[y : y + len(image), x : x + image.shape[1]]
        np.minimum(part, image, out=part)
    return slide


def overlap(shape, other):
    return (shape & other).area / (shape | other).area


def two_cores(data, names, mpp):
    """A slide with two real cores, and a copy like H&E whose second core has moved and turned."""
    cores = []
    for name in names:
        with open_slide(data / "her2-cores" / f"core-{name}.jpg", 0.25) as core:
            whitened = pixels_of(core, mpp) * (245 / np.float32(survey(core).glass))
        cores.append(whitened.clip(0, 255).astype(np.uint8))
    side = max(max(each.shape) for each in cores)
    placed = zip(cores, ((0, 0), (side, 0)), strict=True)
    pixels = on_one_slide(*placed, size=(2 * side, 2 * side), glass=(245, 245, 245))
    piece, to = (side, 0, 2 * side, side), (0.9 * side, 1.45 * side)
    return pixels, Bent(restained(pixels, 2, 0, 0.15), piece=piece, to=to, degrees=130)


def drawn_piece(seed, side=340):
    """A round piece of made-up tissue at low power, on white."""
    rng = np.random.default_rng(seed)
    grain = sum(noise(rng, side, each) for each in (4, 12, 40))
    radius = np.hypot(*(np.indices((side, side)) - side / 2)) / side + 0.01 * noise(rng, side, 50)
    density = 0.2 * np.exp(0.3 * grain) * (radius < 0.46)
    return to_pixels(np.float32(density[..., None] * HAEMATOXYLIN), (255, 255, 255))
