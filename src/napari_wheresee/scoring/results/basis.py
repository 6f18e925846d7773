"""What tiles were scored with."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Self

from napari_wheresee.assays import Assay, assay_for
from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.models.config import ModelConfig
from napari_wheresee.models.method import Method, has_agent, scores_of
from napari_wheresee.slides import Slide, open_slide
from napari_wheresee.slides.source import PixelSize
from napari_wheresee.tissue.appearance import Appearance, appearance_of


@dataclass(frozen=True)
class Basis:
    """All that a tile's result depends on, besides the slide and the regions."""

    model: ModelConfig
    model_hash: str
    pixel_size: PixelSize | None
    # Whether the slide's colour profile was applied, if it has one.
    icc: bool | None
    method: Method = field(default_factory=Method)
    # For a laboratory's profile to judge the slide by. No measurement depends on it.
    appearance: Appearance = field(default=Appearance(), compare=False, repr=False)

    def __post_init__(self) -> None:
        # A stored one may name an assay that this release lacks.
        try:
            _ = self.assay
        except WhereSeeError as error:
            raise ValueError(str(error).rstrip(".")) from error

    @cached_property
    def assay(self) -> Assay | None:
        return assay_for(self.model.marker, self.model.classes, self.method.assay)

    @property
    def marker(self) -> str:
        return self.assay.marker if self.assay else self.model.marker

    @property
    def scores(self) -> tuple[str, ...]:
        return scores_of(self.model, self.assay)

    @property
    def cell_classes(self) -> tuple[str, ...]:
        return self.assay.classes if self.assay else ()

    @property
    def has_agent(self) -> bool:
        return has_agent(self.model, self.assay)

    @property
    def tile_scores(self) -> tuple[str, ...]:
        """The scores that an agent or a person can give to a tile."""
        return self.assay.tile_scores if self.assay else self.model.classes

    @property
    def rules(self) -> tuple[str, ...]:
        return self.assay.rules if self.assay else ("dominant",)

    @property
    def is_graded(self) -> bool:
        return bool(self.tile_scores)

    @property
    def readers(self) -> str:
        """Return a name for the networks and the code that measured the tiles."""
        return f"{self.method.version}-{self.model_hash[:12]}-{(self.method.finder or '')[:12]}"

    def with_appearance(self, slide: Slide) -> Self:
        """Add the slide's appearance. This reads pixels, so it is for results that are kept."""
        return replace(self, appearance=appearance_of(slide)) if self.method.finder else self

    @classmethod
    def of(cls, slide: Slide, model: ModelConfig, model_hash: str, method: Method) -> Self:
        size = slide.pixel_size
        # A pixel size that has been through napari's units comes back a hair different.
        rounded = (round(size[0], 9), round(size[1], 9)) if size else None
        return cls(model, model_hash, rounded, slide.profile_applied, method)


def open_as_scored(path: Path, basis: Basis | None) -> Slide:
    """Open a slide with the colours and the pixel size that its results rest on."""
    slide = open_slide(path, icc=not (basis and basis.icc is False))
    if basis and basis.pixel_size:
        slide.pixel_size = basis.pixel_size
    return slide
