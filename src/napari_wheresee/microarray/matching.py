"""Laying a map of cases over a grid: sector on sector, and the right way up."""

import operator
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import combinations, islice, pairwise, product
from pathlib import Path
from typing import NamedTuple

from napari_wheresee.common.case_names import case_key
from napari_wheresee.common.errors import WhereSeeError, join_names
from napari_wheresee.microarray.case_map import SerialMap, read_case_maps
from napari_wheresee.microarray.cores import CaseMap, Core, Microarray, misfit_of_sizes
from napari_wheresee.microarray.names import Place, place_of
from napari_wheresee.microarray.sectors import Step, steps_of

UNORIENTED = (
    "The map fits the grid as well when that is turned or flipped. Check that A1 is the core "
    "that the map means."
)
_MOST_PLACEMENTS = 30


class _Lines(NamedTuple):
    """One way to lay the grid's rows, or its columns, on the map's."""

    on_map: dict[int, int]
    # How many gaps between sectors only one of the two has.
    misfits: int


class _Fit(NamedTuple):
    rows: _Lines
    columns: _Lines
    # Of each core that is there, by its number.
    cases: dict[int, str | None]

    @property
    def misfits(self) -> int:
        return [*self.cases.values()].count(None) + self.rows.misfits + self.columns.misfits


def with_map_from(array: Microarray, path: Path, slide_name: str) -> Microarray:
    """Return the array with a file's map: the sheet named after the slide, or the one that fits."""
    maps, stem = read_case_maps(path), case_key(Path(slide_name).stem)
    maps = {sheet: each for sheet, each in maps.items() if case_key(sheet or "") == stem} or maps
    mapped, causes = {}, []
    for sheet, each in maps.items():
        try:
            mapped[sheet] = with_map(array, each)
        except ValueError as error:
            causes.append(f"on its sheet {sheet}, {error}" if len(maps) > 1 else str(error))
    # A sheet that is refused for its orientation is as likely to be this block's as any other.
    rivals = [
        sheet for sheet, each in maps.items() if sheet in mapped or _fits_somehow(array, each)
    ]
    if len(rivals) > 1 and not (len(mapped) == len(rivals) and _are_alike([*mapped.values()])):
        causes = [
            f"several sheets fit the grid ({join_names([*map(str, rivals)])}). Name this slide's "
            "sheet after the slide, or save it by itself."
        ]
    elif mapped:
        return next(iter(mapped.values()))
    raise WhereSeeError(f"Cannot use {path} for {slide_name}: {' And '.join(causes[:3])}")


def with_map(array: Microarray, given: CaseMap | SerialMap) -> Microarray:
    """Return the array with the map's cases and names. Raises ValueError if it does not fit."""
    case_map = given.over(*array.shape) if isinstance(given, SerialMap) else given
    fits = {how: _best_fits(turned, case_map) for how, turned in _orientations(array)}
    own = fits.pop("")
    others = sorted(
        ((f.misfits, how, f.cases) for how in fits for f in fits[how]), key=lambda e: e[0]
    )
    if not own and (case_map.rows, case_map.columns) != array.shape:
        lost = " If a whole line of cores is lost, leave it empty in the map."
        sizes = case_map.rows, case_map.columns
        is_larger = sizes[::-1] != array.shape and any(map(operator.gt, sizes, array.shape))
        raise ValueError(misfit_of_sizes(sizes, array.shape) + lost * is_larger)
    if others and (not own or others[0][0] < own[0].misfits):
        blank = [core.name for core in array.present if own and not own[0].cases[core.number]]
        advice = f" If it lies right, name the cores at {join_names(blank)} in the map."
        raise ValueError(
            f"its empty places and gaps fit better if the grid is {others[0][1]}. Do that on the "
            f"Array page, or in the map.{advice if blank else ''}"
        )
    if len(own) != 1:
        raise ValueError("its sectors do not match the grid's. Correct the map, or the grid.")
    is_open = any(n == own[0].misfits and cases != own[0].cases for n, _, cases in others)
    doubts = (*(each for each in array.doubts if each != UNORIENTED), *[UNORIENTED] * is_open)
    return replace(_rename_by_map(array, own[0], case_map), doubts=doubts)


def _fits_somehow(array: Microarray, given: CaseMap | SerialMap) -> bool:
    with suppress(ValueError):
        case_map = given.over(*array.shape) if isinstance(given, SerialMap) else given
        return any(_best_fits(turned, case_map) for _, turned in _orientations(array))
    return False


def _are_alike(arrays: Sequence[Microarray]) -> bool:
    return all(each.case_map == arrays[0].case_map for each in arrays)


def _orientations(array: Microarray) -> Iterator[tuple[str, Microarray]]:
    turns = ("", *(f"turned clockwise {n}" for n in ("once", "twice", "three times")))
    for flip, turned in (("", array), ("flipped left for right", array.flipped())):
        for turn in turns:
            yield " and then ".join(filter(None, (flip, turn))), turned
            turned = turned.turned()


def _best_fits(array: Microarray, case_map: CaseMap) -> list[_Fit]:
    cases = {place_of(name): case_key(case) for name, case in case_map.cases.items()}
    fits = [
        _Fit(rows, columns, {c.number: cases.get(_locate(c, rows, columns)) for c in array.present})
        for rows, columns in product(*(_placements(array, case_map, axis) for axis in (0, 1)))
    ]
    least = min((each.misfits for each in fits), default=0)
    return [each for each in fits if each.misfits == least]


def _locate(core: Core, rows: _Lines, columns: _Lines) -> Place:
    return rows.on_map[core.place[0]], columns.on_map[core.place[1]]


def _placements(array: Microarray, case_map: CaseMap, axis: int) -> Iterator[_Lines]:
    """Yield each way to lay the grid's lines on the map's so that every line with a case has one.

    A gap never stands for a lost line, since the line may as well have been lost at the edge.
    """
    steps, lines = steps_of(array, axis), sorted({core.place[axis] for core in array.present})
    size = (case_map.rows, case_map.columns)[axis]
    used = {place[axis] for name in case_map.cases if (place := place_of(name))}
    options = [lines]
    if size != array.shape[axis]:
        spare = len(lines) - len(used)
        chosen = combinations(sorted({*range(size)} - used), spare) if spare >= 0 else ()
        options = [sorted({*used, *each}) for each in islice(chosen, _MOST_PLACEMENTS)]
    for each in options:
        if (misfits := _misfit_gaps(steps, each, case_map.sectors[axis])) is not None:
            yield _Lines(dict(zip(lines, each, strict=True)), misfits)


def _misfit_gaps(
    steps: Sequence[Step], on_map: Sequence[int], sectors: Sequence[int]
) -> int | None:
    """Return how many gaps only one of the two has, or None if both have gaps and share none."""
    drawn = {at for at, (a, b) in enumerate(pairwise(on_map)) if b - a > 1 or b in sectors}
    found = {at for at, step in enumerate(steps) if step.is_gap}
    # A map need not draw its gaps.
    if drawn and found and drawn.isdisjoint(found):
        return None
    return len(drawn ^ found)


def _rename_by_map(array: Microarray, fit: _Fit, case_map: CaseMap) -> Microarray:
    if (case_map.rows, case_map.columns) == array.shape:
        return replace(array, case_map=case_map)
    cores = [
        replace(core, place=_locate(core, fit.rows, fit.columns))
        for core in array.cores
        if core.place[0] in fit.rows.on_map and core.place[1] in fit.columns.on_map
    ]
    whole = Microarray.of(cores)
    # Empty lines at the map's end have no place in the grid.
    return replace(whole, case_map=replace(case_map, rows=whole.shape[0], columns=whole.shape[1]))
