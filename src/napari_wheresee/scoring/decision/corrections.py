"""What a person can change about the count without the slide being read again."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Annotated, Self

import numpy as np
import shapely
from numpy.typing import NDArray
from pydantic import Field, FiniteFloat

from napari_wheresee.assays import Assay
from napari_wheresee.assays.cut_offs import Profile
from napari_wheresee.assays.profiles import check_profile, load_profile
from napari_wheresee.cells.classifier import Classifier
from napari_wheresee.geometry import Box
from napari_wheresee.regions import Area


@dataclass(frozen=True)
class Stroke:
    """Of the brush, in level-0 pixels. It says of the cells under it whether they are tumour."""

    points: Annotated[tuple[tuple[FiniteFloat, FiniteFloat], ...], Field(min_length=1)]
    radius: Annotated[FiniteFloat, Field(gt=0)]
    tumour: bool

    @cached_property
    def shape(self) -> Area:
        return shapely.LineString([self.points[0], *self.points]).buffer(self.radius, quad_segs=4)


@dataclass(frozen=True)
class Corrections:
    profile: Profile | None = None
    classifier: Classifier | None = None
    # A later one covers an earlier one, and all of them outrank the classifier.
    strokes: tuple[Stroke, ...] = ()

    def __post_init__(self) -> None:
        check_profile(self.profile)

    def __bool__(self) -> bool:
        return bool(self.profile or self.classifier or self.strokes)

    @classmethod
    def named(cls, profile: str | Path | None, *assays: Assay | None) -> Self:
        return cls(None if profile is None else load_profile(profile, *assays))

    def for_assay(self, assay: Assay | None) -> Self:
        """Without a profile that is for another marker."""
        fits = self.profile and assay and self.profile.marker == assay.marker
        return self if fits else replace(self, profile=None)

    @property
    def calibrated(self) -> "Corrections":
        """Return the part that belongs to the machine's own answer: a calibrated profile."""
        return Corrections(self.profile if self.profile and self.profile.calibration else None)

    @cached_property
    def everywhere(self) -> str:
        """The same for all that differ only in their strokes and their profile's name."""
        numbers = self.profile and replace(self.profile, name="")
        return hashlib.sha256(repr((numbers, self.classifier)).encode()).hexdigest()

    def strokes_on(self, box: Box) -> tuple[Stroke, ...]:
        """With any that only pass near it."""
        if not self.strokes:
            return ()
        extents = self._extents
        near = (extents[:, :2] <= (box.right, box.bottom)) & (extents[:, 2:] >= box[:2])
        return tuple(self.strokes[index] for index in np.flatnonzero(near.all(axis=1)))

    @cached_property
    def _extents(self) -> NDArray[np.float64]:
        return np.array([stroke.shape.bounds for stroke in self.strokes])
