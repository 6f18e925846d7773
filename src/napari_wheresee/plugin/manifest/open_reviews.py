"""The manifest's writers are handed copies of layers; this leads from those to their review."""

import uuid
from pathlib import Path
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

from napari_wheresee.errors import WhereSeeError
from napari_wheresee.exchange.export import export
from napari_wheresee.plugin.layers.slide_layers import LayerData

if TYPE_CHECKING:
    from napari_wheresee.plugin.session import SlideSession

_KEY = "wheresee_review"
_sessions: "WeakValueDictionary[str, SlideSession]" = WeakValueDictionary()


def register(session: "SlideSession") -> dict[str, str]:
    """Returns the metadata that marks a layer as belonging to it."""
    token = uuid.uuid4().hex
    _sessions[token] = session
    session.layer.metadata[_KEY] = token
    return {_KEY: token}


def write_review(path: str, layers: list[LayerData]) -> list[str]:
    """The whole review of the slide that the layers belong to."""
    marked = [(state["metadata"].get(_KEY), state["visible"]) for _, state, _ in layers]
    known = [(token, visible) for token, visible in marked if token in _sessions]
    tokens = {token for token, visible in known if visible} or {token for token, _ in known}
    if len(tokens) != 1:
        raise WhereSeeError("Select one slide that is open in the WhereSee dock, or its layers.")
    session = _sessions[tokens.pop()]
    return [str(each) for each in export(Path(path), session.findings, session.slide)]
