"""The manifest's writer of whole reviews. It finds the review through the layers' metadata."""

from pathlib import Path

from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.exporting.export import export
from napari_wheresee.plugin.layers.slide_layers import LayerData
from napari_wheresee.plugin.session import session_of


def write_review(path: str, layers: list[LayerData]) -> list[str]:
    marked = [(session_of(state["metadata"]), state["visible"]) for _, state, _ in layers]
    known = [(session, visible) for session, visible in marked if session]
    sessions = {session for session, visible in known if visible} or {each for each, _ in known}
    if len(sessions) != 1:
        raise WhereSeeError("Select one slide that is open in the WhereSee dock, or its layers.")
    session = sessions.pop()
    return list(map(str, export(Path(path), session.findings, session.slide, confirmed=True)))
