"""A review without any name or typed text, from which every anonymous export is written."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

from napari_wheresee.common.case_names import case_key
from napari_wheresee.geometry.regions import Region
from napari_wheresee.microarray.cores import Microarray
from napari_wheresee.review.decisions import Decision, Spot
from napari_wheresee.review.findings import Findings
from napari_wheresee.review.record import Case, Review, Signature
from napari_wheresee.scoring.results.measured import MeasuredTile
from napari_wheresee.scoring.results.reasons import Code

_SLIDE, PERSON, _TEXT = "the slide", "a reviewer", "(left out)"

Signed = TypeVar("Signed", bound=Signature)


def anonymise(findings: Findings) -> Findings:
    """Return the findings without names or typed text, any of which can hold a patient's name."""
    review = findings.review
    score_map, profile = review.score_map, review.corrections.profile
    if score_map:
        array = score_map.array and _rename_cases(score_map.array)
        score_map = replace(score_map, tiles=tuple(map(_strip_tile, score_map.tiles)), array=array)
    if profile and profile.name:
        profile = replace(profile, name="of the laboratory")
    is_other = (
        profile and profile.calibration and not profile.calibration.knows(review.case.antibody)
    )
    # It is built anew, so that a field which is added later stays out until it is listed here.
    kept = Review(
        slide=review.slide,
        reader=review.reader and PERSON,
        regions=_strip_regions(review.regions),
        whole_slide=review.whole_slide,
        rule=review.rule,
        decisions=tuple(map(_strip_decision, review.decisions)),
        corrections=replace(review.corrections, profile=profile),
        control_pieces=tuple(
            replace(each, name="", outline=_strip_regions(each.outline))
            for each in findings.control_pieces
        ),
        no_control=review.no_control,
        case=Case(antibody="not the profile's" if is_other else ""),
        final=review.final,
        controls=review.controls,
        percent=review.percent,
        spots=tuple(map(_strip_spot, review.spots)),
        score_map=score_map,
        numbered=review.numbered,
        sign_offs=tuple(replace(without_name(each), review=None) for each in review.sign_offs),
        ish_counts=tuple(replace(each, by=PERSON) for each in review.ish_counts),
        core_sign_offs=tuple(map(without_name, review.core_sign_offs)),
    )
    return Findings(kept, _SLIDE)


def _rename_cases(array: Microarray) -> Microarray:
    """Return the array with each case named after its cores, so that they stay together."""
    if array.case_map is None:
        return array
    cores = defaultdict[str, list[str]](list)
    for core, case in array.case_map.cases.items():
        cores[case_key(case)].append(core)
    cases = {core: "+".join(own) for own in cores.values() for core in own}
    return replace(array, case_map=replace(array.case_map, cases=cases))


def _strip_regions(regions: Sequence[Region]) -> tuple[Region, ...]:
    return tuple(
        replace(each, name="", origin=each.origin and "another section") if each.is_drawn else each
        for each in regions
    )


def _strip_decision(decision: Decision) -> Decision:
    return replace(
        decision,
        by=PERSON,
        reason="",
        caption=None if decision.caption is None else _TEXT,
        guided=decision.guided and _strip_spot(decision.guided),
    )


def without_name(signed: Signed) -> Signed:
    reason = signed.amendment_reason and _TEXT
    return replace(signed, by=PERSON, comment="", amendment_reason=reason)


def _strip_spot(spot: Spot) -> Spot:
    return replace(spot, tile=_strip_tile(spot.tile))


def _strip_tile(tile: MeasuredTile) -> MeasuredTile:
    """Return the tile without free text or the file's name in its reason for having no score."""
    reason = tile.refusal
    if reason and reason.code is Code.DAMAGED:
        return replace(tile, refusal=Code.DAMAGED(_SLIDE, *reason.details[1:]))
    if reason and reason.code is Code.OTHER:
        return replace(tile, refusal=Code.OTHER(_TEXT))
    return tile
