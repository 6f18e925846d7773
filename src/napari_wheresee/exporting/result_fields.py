"""What every export says of the slide as a whole."""

from napari_wheresee.review.findings import Findings
from napari_wheresee.scoring.results.decided import TileResult

NAMES = ("assay", "profile", "final_result", "final_category", "signed_by", "signed_at")


def result_fields(findings: Findings) -> dict[str, str]:
    """Return the assay, the profile and the final result, which is empty until it is signed."""
    basis, signed, fields = findings.basis, findings.review.signed, dict.fromkeys(NAMES, "")
    if basis:
        fields["assay"] = basis.assay.name if basis.assay else basis.marker
        if profile := findings.tiles.recount(basis).profile:
            fields["profile"] = profile.name or "not saved"
    if signed:
        conclusion = findings.conclusion
        fields |= {"final_result": conclusion.name, "final_category": conclusion.category or ""}
        fields |= {"signed_by": signed.by, "signed_at": signed.at.isoformat()}
    return fields


def core_fields(findings: Findings, tile: TileResult | None = None) -> dict[str, str]:
    """Return the names of a tile's core and case, or no fields unless it is a microarray."""
    if (array := findings.review.array) is None:
        return {}
    core = tile and findings.core_of(tile)
    return {"core": core.name if core else "", "case": (core and array.case_of(core)) or ""}
