"""Bringing stored tiles and maps of older formats into today's form, before they are validated.

Those formats held each tile's decided result among its measurements.
"""

from typing import Any, ClassVar

from pydantic import BaseModel, model_validator

# Any other reason was a refusal to read the tile.
_DECIDED = (None, "readers_disagree", "no_tumour", "not_nuclear")
_OF_THE_AGENT = {"divided": "The glimpses point to", "too_pale": "The pattern suggests 3+"}
_WORKED_OUT = (
    "score",
    "reason",
    "probabilities",
    "warnings",
    "agent_score",
    "count_score",
    "ultralow",
)
_RENAMED = {"portions": "pieces", "outlooks": "overviews", "portion": "piece"}


class Upgrading(BaseModel):
    """A stored format that also reads its older versions. Its own is the field's default."""

    # The last version that held decided results. Later ones only gained fields.
    last_with_results: ClassVar[int]

    @model_validator(mode="before")
    @classmethod
    def _upgrade(cls, content: Any) -> Any:
        version = cls.model_fields["format_version"].default
        found = content.get("format_version") if isinstance(content, dict) else None
        if not (isinstance(found, int) and 0 < found < version):
            return content
        try:
            upgraded = _upgrade_value(content) if found <= cls.last_with_results else content
            return upgraded | {"format_version": version}
        except (AttributeError, LookupError, TypeError) as error:
            raise ValueError("a tile is damaged") from error


def _upgrade_value(value: Any) -> Any:
    if isinstance(value, list):
        return [*map(_upgrade_value, value)]
    # A model's classes and a count's are the user's own words.
    if not isinstance(value, dict) or "marker" in value:
        return value
    found = {_RENAMED.get(name) or name: _upgrade_value(each) for name, each in value.items()}
    if found.keys() == {"piece", "outline"}:
        return {"number": found["piece"], "outline": found["outline"]}
    return _upgrade_tile(found) if {"x", "glimpses"} <= found.keys() else found


def _upgrade_tile(tile: dict[str, Any]) -> dict[str, Any]:
    kept = {name: each for name, each in tile.items() if name not in _WORKED_OUT}
    if cells := tile.get("cells"):
        kept["cells"] = {name: each for name, each in cells.items() if name != "coarse"}
    reason, chances = tile.get("reason"), tile.get("probabilities")
    if not (reason or tile.get("score")):
        raise ValueError(f"the tile at {tile['x']}, {tile.get('y')} is damaged")
    code = reason["code"] if isinstance(reason, dict) else reason and "other"
    said = " ".join(tile.get("warnings", ()))
    doubts = ({"code": c, "details": []} for c, words in _OF_THE_AGENT.items() if words in said)
    if code not in _DECIDED:
        return kept | {"refusal": reason}
    if code == "no_tumour" and tile.get("agent_score") and tile["glimpses"]:
        chances = dict(enumerate(tile["glimpses"][-1]["chances"]))
    agent = {"chances": [*chances.values()], "doubt": next(doubts, None)} if chances else None
    return kept | {"agent": agent, "recorded_score": tile.get("score")}
