"""Fixation and cold ischaemia, read from what a person has typed, against ASCO/CAP's times."""

import re
from typing import NamedTuple

from napari_wheresee.review.record import Case

_NUMBER = r"\d+(?:[.,]\d+)?"
_HOURS = {"d": 24.0, "h": 1.0, "m": 1 / 60}
_TIME = re.compile(
    rf"(?:(?P<over>>|over|more than)|(?P<under><|under|less than))?\s*(?<![\d.,])"
    rf"(?:(?P<start>{_NUMBER})\s*(?:-|–|to)\s*)?(?P<number>{_NUMBER})[\s-]*"
    r"(?P<unit>days?|d|hours?|hrs?|h|minutes?|mins?)(?![a-z])"
    rf"(?:\s*(?:and\s*)?(?P<more>{_NUMBER})\s*(?:(?P<lesser>h|m)[a-z]*|$))?"
)
# From one time of day to another. Before six o'clock it is more likely a range of durations.
_CLOCKS = re.compile(r"\b(0?[6-9]|1\d|2[0-3]):(\d\d)\s*(?:-|–|to)\s*([01]?\d|2[0-3]):(\d\d)\b")


class Limit(NamedTuple):
    title: str
    # In hours.
    shortest: float
    longest: float
    words: str
    # The unit that a bare number is taken to have.
    unit: str


FIXATION = Limit("Fixation", 6, 72, "6 to 72 hours", "h")
ISCHAEMIA = Limit("Cold ischaemia", 0, 1, "1 hour or less", "min")


class Time(NamedTuple):
    limit: Limit
    typed: str
    # The shortest and the longest that the text allows, or none if it states no time.
    hours: tuple[float, ...]
    bound: str = ""

    @property
    def is_outside(self) -> bool:
        nudge, limit = {"over ": 1e-3, "under ": -1e-3}.get(self.bound, 0), self.limit
        return any(not limit.shortest <= each + nudge <= limit.longest for each in self.hours)

    @property
    def warning(self) -> str:
        """A warning without the typed text, since a signature keeps it in anonymous exports."""
        return f"{self.limit.title} of {self.words} is outside the guideline's {self.limit.words}."

    @property
    def words(self) -> str:
        factor, unit = (60, "minutes") if self.limit.unit == "min" else (1, "hours")
        span = " to ".join(f"{round(factor * each, 2):g}" for each in self.hours)
        return f"{self.bound}{span} {unit}"


def times_of(case: Case) -> list[Time]:
    """Return the times that were typed. Earlier releases had one field, which may hold both."""
    clauses = re.split(r";|,(?!\d)", case.fixation)
    of_ischaemia = [each for each in clauses if "isch" in each.casefold()]
    texts = (
        (FIXATION, ",".join(each for each in clauses if each not in of_ischaemia)),
        (ISCHAEMIA, case.ischaemia or ",".join(of_ischaemia)),
    )
    return [_time(limit, text.strip()) for limit, text in texts if text.strip()]


def _time(limit: Limit, typed: str) -> Time:
    text = _CLOCKS.sub(_minutes_between, typed.casefold())
    text = re.sub(r"(\d+):(\d\d)(\s*h\w*)?", r"\1 h \2 min", text)
    # In a fixative's recipe, M is its strength.
    text = re.sub(r"(?<=\d)\s*m\b", " min", text) if limit is ISCHAEMIA else text
    if re.fullmatch(rf"[<>]?\s*{_NUMBER}(\s*[-–]\s*{_NUMBER})?", text):
        text = f"{text} {limit.unit}"
    hours, bound = [], ""
    for found in _TIME.finditer(text):
        unit, lesser = found["unit"][0], found["lesser"] or "m"
        hours.append(_hours(found["number"], unit) + _hours(found["more"] or "0", lesser))
        hours += [_hours(found["start"], unit)] if found["start"] else []
        bound = "over " * bool(found["over"]) + "under " * bool(found["under"])
    return Time(limit, typed, tuple(sorted({min(hours), max(hours)})) if hours else (), bound)


def _minutes_between(clocks: re.Match[str]) -> str:
    start, end = (60 * int(clocks[at]) + int(clocks[at + 1]) for at in (1, 3))
    return f"{(end - start - 1) % (24 * 60) + 1} min"


def _hours(number: str, unit: str) -> float:
    return round(float(number.replace(",", ".")) * _HOURS[unit], 6)
