"""The numbers at which a cell passes from one class to the next, and a laboratory's own."""

from dataclasses import dataclass
from typing import ClassVar, Self

from pydantic import BaseModel, ConfigDict, model_validator


class CutOffs(BaseModel):
    """Each field has a title, a description and an upper limit, from which its slider is made."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    # Series of cut-offs on one measure, from the lowest.
    rising: ClassVar[tuple[tuple[str, ...], ...]] = ()

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        for names in self.rising:
            if (values := [getattr(self, name) for name in names]) != sorted(values):
                raise ValueError(f"the cut-offs must rise in the order {', '.join(names)}")
        return self

    @classmethod
    def limits(cls, name: str) -> tuple[float, float]:
        schema = cls.model_json_schema()["properties"][name]
        return schema["minimum"], schema["maximum"]

    def moved(self, name: str, value: float) -> Self:
        """It pushes along any that it would pass."""
        values = self.model_dump() | {name: value}
        for names in (each for each in self.rising if name in each):
            place = names.index(name)
            values |= {each: min(values[each], value) for each in names[:place]}
            values |= {each: max(values[each], value) for each in names[place:]}
        return self.model_validate(values)


@dataclass(frozen=True)
class Profile:
    """Cut-offs that take the place of a marker's defaults."""

    # Empty until they are saved.
    name: str
    marker: str
    cut_offs: dict[str, float]

    @property
    def title(self) -> str:
        return f"the profile {self.name}" if self.name else "cut-offs moved for this slide"
