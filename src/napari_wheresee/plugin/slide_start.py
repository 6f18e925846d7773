"""What a slide starts with when it comes on show: its assay, pixel size and corrections."""

from contextlib import suppress
from dataclasses import replace

from napari_wheresee.assays import ASSAYS, Assay
from napari_wheresee.cohort.index import Expected
from napari_wheresee.cohort.worklist import Worklist
from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.models.chosen import ChosenModel
from napari_wheresee.plugin.calibrated_profile import calibrated_profile
from napari_wheresee.plugin.session import SlideSession
from napari_wheresee.scoring.decision.corrections import Corrections


def model_for(session: SlideSession, model: ChosenModel, row: Expected | None) -> ChosenModel:
    """Return `model` with the assay that the slide was scored with, or else that a sheet lists."""
    if (basis := session.editor.findings.basis) is None:
        is_other = row and ASSAYS.get(row.assay) in set(model.assays) - {model.assay}
        return model.for_assay(row.assay) if row and is_other else model
    if basis.method.assay and basis.assay in model.assays:
        return model.for_assay(basis.method.assay)
    return model.with_own_assay


def take_scored_pixel_size(session: SlideSession) -> bool:
    """Give a slide that lacks a pixel size the one it was scored with. Return whether it got it."""
    basis = session.editor.findings.basis
    if session.slide.mpp is None and basis and basis.pixel_size:
        with suppress(WhereSeeError):
            session.set_mpp(basis.pixel_size[0])
            session.follow_layer()
            return True
    return False


def first_corrections(
    session: SlideSession, usual: Corrections, assay: Assay | None, tray: Worklist | None
) -> Corrections:
    """Return the corrections that a slide starts with. Only a tray's slides get the classifier."""
    in_tray = tray and session.slide.path in tray.slides
    usual = (usual if in_tray else replace(usual, classifier=None)).for_assay(assay)
    # A look at a slide without results must leave no file behind.
    if session.editor.findings.basis and not usual.profile:
        return replace(usual, profile=calibrated_profile(assay))
    return usual
