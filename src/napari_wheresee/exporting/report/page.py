"""One slide's report as a page that needs no other file."""

from importlib.metadata import version

from napari_wheresee.common.files import APP_NAME, write_text
from napari_wheresee.common.pages import render_page
from napari_wheresee.drawing.palette import TUMOUR_OUTLINE, region_colour, score_colour
from napari_wheresee.exporting.format import Format, Request
from napari_wheresee.exporting.map_picture import legend_of
from napari_wheresee.exporting.report import pictures
from napari_wheresee.exporting.shapes import FORMAT_VERSION
from napari_wheresee.review.conclusion import Conclusion
from napari_wheresee.review.counted_cells import has_cells
from napari_wheresee.review.entry import TileState
from napari_wheresee.review.headlines import with_ish
from napari_wheresee.review.record import now
from napari_wheresee.review.region_list import named_regions
from napari_wheresee.scoring.results import wording
from napari_wheresee.slides.pixel_size import override_warning


def _write(request: Request) -> None:
    findings, slide, anonymous = request.findings, request.slide, request.anonymous
    basis, signed = findings.basis, findings.review.signed
    assert basis is not None
    result, review, recount = findings.reviewed, findings.review, findings.tiles.recount(basis)
    unsigned = Conclusion.given(result.score, result.ultralow, review.controls, basis.assay)
    legend, keyed = legend_of(findings), len(basis.cell_classes or basis.scores)
    page = render_page(
        "exporting/report/page.html",
        name=None if anonymous else slide.name,
        findings=findings,
        result=result,
        basis=basis,
        signed=signed,
        review=review,
        final=findings.conclusion if signed else unsigned,
        case={name: text for name, text in vars(review.case).items() if text},
        recount=recount,
        wording=wording,
        with_ish=with_ish,
        map_keys=legend[:keyed],
        other_keys=legend[keyed:],
        cores=[
            (findings.result_of(core), findings.signed_core(core))
            for core in (review.array.cores if review.array else ())
        ],
        signed_as=lambda signature: Conclusion.signed_as(signature, basis.assay),
        outline_colour=TUMOUR_OUTLINE,
        has_tumour_map=has_cells(findings),
        regions=named_regions(findings),
        colours={name: score_colour(name, basis.cell_classes) for name in basis.cell_classes},
        region_colours={each.class_name: region_colour(each) for each in findings.regions},
        overviews=pictures.overviews(findings, slide),
        gallery=pictures.gallery(findings, slide),
        controls=[(c, pictures.control_pictures(c, findings, slide)) for c in findings.controls],
        evidence=[pictures.evidence(entry, slide) for entry in findings.deciding],
        about_slide=[
            *slide.notes,
            *filter(None, [override_warning(basis.pixel_size, slide.source.pixel_size)]),
        ],
        changed=[entry for entry in findings.entries if entry.is_changed],
        accepted=sum(entry.state is TileState.ACCEPTED for entry in findings.entries),
        most_listed=pictures.MOST_LISTED,
        written=now(),
        version=version(APP_NAME),
        format_version=FORMAT_VERSION,
    )
    write_text(request.path, page)


FORMAT = Format(".html", "Report", _write, lambda head: b'<meta name="format_version"' in head)
