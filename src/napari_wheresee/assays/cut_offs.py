"""The numbers at which a cell passes from one class to the next, and a laboratory's own."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import ClassVar, Self

from pydantic import BaseModel, ConfigDict, model_validator

from napari_wheresee.assays.calibration import Calibration


class CutOffs(BaseModel):
    """Each field has a title, a description and an upper limit, from which its slider is made."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    # Series of cut-offs on one measure, from the lowest.
    rising: ClassVar[tuple[tuple[str, ...], ...]] = ()

    # How many offsets `shifted` takes.
    freedoms: ClassVar[int]

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        for names in self.rising:
            if (values := [getattr(self, name) for name in names]) != sorted(values):
                raise ValueError(f"the cut-offs must rise in the order {', '.join(names)}")
        return self

    @classmethod
    @cache
    def limits(cls, name: str) -> tuple[float, float]:
        schema = cls.model_json_schema()["properties"][name]
        return schema["minimum"], schema["maximum"]

    def moved(self, name: str, value: float) -> Self:
        """Return the cut-offs with one moved, pushing along any that it would pass."""
        values = self.model_dump() | {name: value}
        for names in (each for each in self.rising if name in each):
            place = names.index(name)
            values |= {each: min(values[each], value) for each in names[:place]}
            values |= {each: max(values[each], value) for each in names[place:]}
        return self.model_validate(values)

    def shifted(self, offsets: Sequence[float]) -> Self:
        """Return cut-offs that read the stain as if it had been doubled `offsets` times."""
        wanted, values = self._shifted(offsets), self.model_dump()
        for name, value in wanted.items():
            low, high = self.limits(name)
            values[name] = round(min(max(value, low), high), 3)
        for names in self.rising:
            for lower, higher in reversed([*pairwise(names)]):
                values[lower] = min(values[lower], values[higher])
        return self.model_validate(values)

    @abstractmethod
    def _shifted(self, offsets: Sequence[float]) -> dict[str, float]: ...


@dataclass(frozen=True)
class Profile:
    """Cut-offs that take the place of a marker's defaults."""

    # Empty until they are saved.
    name: str
    marker: str
    cut_offs: dict[str, float]
    # None if they were set by hand.
    calibration: Calibration | None = None

    @property
    def title(self) -> str:
        return f"the profile {self.name}" if self.name else "cut-offs moved for this slide"
