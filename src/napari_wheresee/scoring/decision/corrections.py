"""What a person can change about the count without the slide being read again."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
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
from napari_wheresee.geometry.boxes import Box
from napari_wheresee.geometry.regions import Area
from napari_wheresee.scoring.decision.cell_edits import CellEdit


@dataclass(frozen=True)
class Stroke:
    """A brush stroke, in level-0 pixels. It says whether the cells under it are tumour."""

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
    # They outrank the strokes.
    cells: tuple[CellEdit, ...] = ()

    def __post_init__(self) -> None:
        check_profile(self.profile)

    def __bool__(self) -> bool:
        return bool(self.profile or self.classifier or self.strokes or self.cells)

    @classmethod
    def named(cls, profile: str | Path | None, *assays: Assay | None) -> Self:
        return cls(None if profile is None else load_profile(profile, *assays))

    def for_assay(self, assay: Assay | None) -> Self:
        """Return the corrections without any profile or edits that are for another marker."""
        marker = assay and assay.marker
        cells = tuple(each for each in self.cells if each.marker == marker)
        profile = self.profile if self.profile and self.profile.marker == marker else None
        is_same = profile is self.profile and len(cells) == len(self.cells)
        return self if is_same else replace(self, profile=profile, cells=cells)

    def within(self, area: Area) -> Self:
        """Return the corrections without the edits of cells that lie outside the area."""
        places = np.reshape([(each.x, each.y) for each in self.cells], (-1, 2))
        inside = shapely.intersects_xy(shapely.from_wkb(area.wkb), places) if self.cells else []
        return self if all(inside) else replace(self, cells=tuple(compress(self.cells, inside)))

    @property
    def calibrated(self) -> "Corrections":
        """Return the part that belongs to the machine's own answer: a calibrated profile."""
        return Corrections(self.profile if self.profile and self.profile.calibration else None)

    @cached_property
    def everywhere(self) -> str:
        """A hash of what applies to every tile: the classifier, and the profile less its name."""
        numbers = self.profile and replace(self.profile, name="")
        return hashlib.sha256(repr((numbers, self.classifier)).encode()).hexdigest()

    def strokes_on(self, box: Box) -> tuple[Stroke, ...]:
        """Return the strokes that touch the box, and any that only pass near it."""
        if not self.strokes:
            return ()
        extents = self._extents
        near = (extents[:, :2] <= (box.right, box.bottom)) & (extents[:, 2:] >= box[:2])
        return tuple(self.strokes[index] for index in np.flatnonzero(near.all(axis=1)))

    @cached_property
    def _extents(self) -> NDArray[np.float64]:
        return np.array([stroke.shape.bounds for stroke in self.strokes])
