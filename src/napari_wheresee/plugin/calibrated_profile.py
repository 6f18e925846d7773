"""Giving slides the calibrated profile that is in force for their marker."""

from dataclasses import replace

from napari.utils.notifications import show_warning

from napari_wheresee.assays import Assay
from napari_wheresee.assays.cut_offs import Profile
from napari_wheresee.assays.profile_in_force import profile_in_force
from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.review.editor import Editor


def calibrated_profile(assay: Assay | None) -> Profile | None:
    try:
        return profile_in_force(assay)
    except WhereSeeError as error:
        show_warning(f"{error} The defaults are used until you choose a profile.")
        return None


def prepare_scoring(editor: Editor, assay: Assay | None) -> None:
    """Give the calibrated profile to a slide before its first results for this marker.

    It replaces the profile of another marker.
    """
    present, scored = editor.review.corrections, editor.findings.basis
    if editor.obstacle or not assay or present.for_assay(assay).profile:
        return
    if scored and scored.marker == assay.marker:
        return
    if (profile := calibrated_profile(assay)) or present.calibrated:
        title = profile.title if profile else "the default cut-offs"
        editor.correct(f"Use {title}", replace(present, profile=profile))
