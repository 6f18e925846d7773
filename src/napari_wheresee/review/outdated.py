"""Why a stored result would not be scored in the same way now."""

from napari_wheresee.review.entry import Entry
from napari_wheresee.review.findings import Findings
from napari_wheresee.scoring.results.basis import Basis


def why_outdated(then: Basis | None, now: Basis | None, what: str) -> str | None:
    if then is None or now is None:
        return None
    if then.pixel_size != now.pixel_size:
        return f"This {what} was scored at another pixel size; score it again."
    if now.has_agent and not then.has_agent and then.assay == now.assay:
        return f"This {what} was counted without this model; score it again to use it."
    if then.has_agent and then.model_hash != now.model_hash:
        which = "version of the model" if then.model.name == now.model.name else "model,"
        return f"This {what} was scored by another {which} {then.model.name}."
    if then.icc != now.icc:
        return f"This {what} was scored with the other setting of the colour profile."
    if then.assay and then.assay != now.assay:
        return f"This {what} was scored as {then.assay.title}; score it again for this assay."
    if now.method.finder and not then.method.finder:
        return f"This {what} was scored without counting cells; score it again to count them."
    if then.method != now.method:
        return f"This {what} was scored by an earlier method; score it again."
    return None


def why_tile_is_outdated(entry: Entry, findings: Findings, now: Basis | None) -> str | None:
    if problem := why_outdated(entry.basis, now, "tile"):
        return problem
    if findings.tiles.is_cut_otherwise(entry):
        return "The regions have changed since this tile was scored; score it again."
    return None


def lacks_more(now: Findings, before: Findings) -> bool:
    """Whether a change has left tiles to score, in the slide or a region that had none left."""
    if now.review.signed:
        return False
    if now.coverage.pending and not before.coverage.pending:
        return True
    earlier = before.tiles.of_regions
    return any(
        coverage.pending and not (region in earlier and earlier[region].pending)
        for region, coverage in now.tiles.of_regions.items()
    )
