"""Scoring many slides, carrying on past bad files and from where an earlier run stopped."""

import logging
import os
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Self

from napari_wheresee.assays import ASSAYS
from napari_wheresee.assays.stains import GUIDES
from napari_wheresee.cohort.carried_regions import RegionSources, drawn_on, unchecked_warning
from napari_wheresee.cohort.index import TABLE_FILE, Index, Listed, Status, figures_of
from napari_wheresee.cohort.kept_sheet import confirmed_stains
from napari_wheresee.cohort.output import Output
from napari_wheresee.cohort.region_folder import RegionFolder
from napari_wheresee.cohort.sheet import Listing, Sheet
from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.common.files import check_writable, make_printable
from napari_wheresee.common.logs import explain_error
from napari_wheresee.common.progress import Progress, unreported
from napari_wheresee.geometry.regions import (
    Region,
    all_tumour_in,
    area_of,
    counting_every_cell,
    outside_warning,
)
from napari_wheresee.importing import region_files
from napari_wheresee.importing.annotations import Annotation
from napari_wheresee.importing.imported_cores import imported_cores
from napari_wheresee.importing.region_classes import Uses, check_uses
from napari_wheresee.microarray.case_map import read_case_maps
from napari_wheresee.microarray.cores import Microarray
from napari_wheresee.models.folder import Model, load_model
from napari_wheresee.models.method import Choice
from napari_wheresee.review.decisions import Spot
from napari_wheresee.review.record import Case, Review
from napari_wheresee.review.stamp import SlideStamp
from napari_wheresee.scoring.decision.corrections import Corrections
from napari_wheresee.scoring.decision.groups import rule_for
from napari_wheresee.scoring.decision.recounting import Recount
from napari_wheresee.scoring.results.basis import Basis
from napari_wheresee.scoring.results.cautions import Caution
from napari_wheresee.scoring.results.decided import (
    Rule,
    SlideResult,
    as_slide_result,
    with_warnings,
)
from napari_wheresee.scoring.score import Request, check_options, read_tile_at, score_map
from napari_wheresee.scoring.slide.filling import Runner, start_map
from napari_wheresee.scoring.slide.publishing import Origin, publish
from napari_wheresee.scoring.slide.threads import on_threads
from napari_wheresee.slides import Slide, open_slide, pixel_size
from napari_wheresee.slides.finding import slide_files_at, slides_at
from napari_wheresee.slides.identity import edition_of
from napari_wheresee.tissue.survey import survey

PathLike = str | os.PathLike[str]

# A slide's regions, any cores of a microarray, and warnings.
_Regions = tuple[list[Region], Microarray | None, list[str]]

_SLIDES_AT_ONCE = 8

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Outcome:
    """What became of one slide. Either `result` or `error` is set."""

    path: Path
    result: SlideResult | None = None
    error: str | None = None
    # Whether an earlier run had done all the work.
    reused: bool = False


def score_cohort(
    paths: PathLike | Iterable[PathLike],
    out: PathLike | None = None,
    *,
    model: Model | None = None,
    mpp: float | None = None,
    regions: PathLike | None = None,
    rule: Rule | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    assay: str | None = None,
    cells: bool = True,
    every_cell: bool = False,
    profile: PathLike | None = None,
    tma: bool = False,
    tma_map: PathLike | None = None,
    sheet: PathLike | None = None,
    quick: bool = False,
    region_classes: Mapping[str, str] | None = None,
    no_control: bool = False,
    regions_from: str | None = None,
) -> list[Outcome]:
    """Score the slides and folders in `paths` as `wheresee score` does, with an outcome for each.

    Results are written to the folder `out`, if there is one, and slides that are done there are
    skipped. `model` is one from `load_model`. `rule="dominant"` scores by the largest area,
    `cells=False` lets the agent score alone, and `region_classes` says of a class whether to
    "include", "exclude" or "ignore" it. The other arguments are the command's options with the
    same names. A slide that fails gets an outcome with an `error`, and the rest are still scored.
    """
    given = [paths] if isinstance(paths, str | os.PathLike) else paths
    folder, annotations, case_map, listing, cut_offs = (
        None if each is None else Path(each) for each in (out, regions, tma_map, sheet, profile)
    )
    model = (model or load_model()).choosing(Choice(assay, cells))
    run = Run(model, folder, mpp, annotations, rule, every_cell=every_cell, quick=quick)
    run = replace(run, tma=tma, tma_map=case_map, sheet=listing).with_profile(cut_offs)
    run = replace(run, region_classes=check_uses(region_classes or {}), no_control=no_control)
    run = replace(run, regions_from=regions_from)
    return list(run.over([Path(path) for path in given], workers, scheduler))


@dataclass(frozen=True)
class Run:
    model: Model
    out: Path | None = None
    mpp: float | None = None
    # A file for all the slides, or a folder with a file named after each.
    regions: Path | None = None
    rule: Rule | None = None
    icc: bool = True
    # Scores only the tile around this point.
    centre: tuple[float, float] | None = None
    progress: Progress = unreported
    every_cell: bool = False
    corrections: Corrections = Corrections()  # noqa: RUF009  it is frozen
    tma: bool = False
    tma_map: Path | None = None
    # It gives each slide its assay and its `case`.
    sheet: Path | None = None
    case: Case = Case()  # noqa: RUF009  it is frozen
    # The stain of the sheet's slide whose regions are carried to the others of its block.
    regions_from: str | None = None
    quick: bool = False
    no_control: bool = False
    region_classes: Uses | None = None
    # Set once the slides are known.
    region_folder: RegionFolder | None = None
    sources: RegionSources | None = None
    confirmed: Mapping[Path, str] = field(default_factory=dict)

    def with_profile(self, profile: str | Path | None) -> Self:
        own = self.model.counting_assay
        assays = ASSAYS.values() if self.sheet and self.model.choice.cells else [own]
        return replace(self, corrections=Corrections.named(profile, *assays))

    def over(
        self, given: list[Path], workers: int | None = None, scheduler: str | None = None
    ) -> Iterator[Outcome]:
        """Score the given slides and folders, and yield the outcomes in the slides' order."""
        self._check(workers, scheduler)
        paths, is_for_one_image = [], self.centre or self._shared_annotations or self.tma_map
        for path in given:
            try:
                paths += slide_files_at(path) if is_for_one_image else slides_at(path)
            except WhereSeeError as error:
                yield Outcome(path, error=str(error))
        sheet = Sheet(self.sheet, paths) if self.sheet else None
        for name in sheet.absent if sheet else ():
            yield Outcome(Path(name), error=f"{self.sheet} lists {name}, which is not there.")
        run = self
        if self.regions and self.regions.is_dir():
            run = replace(run, region_folder=RegionFolder(self.regions, paths))
        if sheet and self.regions_from:
            run = replace(run, sources=RegionSources(sheet, self.regions_from))
        paths = [path for path in paths if not sheet or sheet.is_scored(path)]
        if not (sheet or self.model.choice.assay) and self.model.assay:
            stains = confirmed_stains(paths)
            run = replace(run, confirmed={k: e for k, e in stains.items() if e not in GUIDES})
            paths = [e for e in paths if stains.get(e) not in GUIDES or given == [e]]
        index = Index(self.out, paths) if self.out else None
        if index and sheet:
            index.expect(sheet.path, sheet.expected)
        elif index and self.tma_map:
            listing = Listing("", self.model.assay.name if self.model.assay else "", self.tma_map)
            index.expect(self.tma_map, [listing.expected(path.name, path) for path in paths])
        yield from run._outcomes(paths, index, sheet, workers, scheduler)  # noqa: SLF001
        if index and index.problem:
            yield Outcome(index.folder / TABLE_FILE, error=index.problem)

    def _outcomes(
        self,
        paths: list[Path],
        index: Index | None,
        sheet: Sheet | None,
        workers: int | None,
        scheduler: str | None,
    ) -> Iterator[Outcome]:
        jobs = list(zip(paths, index.keys if index else [""] * len(paths), strict=True))
        with ExitStack() as stack:
            if index:
                stack.callback(index.write)
            if not (paths and (workers or scheduler)):
                yield from (self._outcome(on_threads, index, sheet, job) for job in jobs)
                return
            from napari_wheresee.cohort.cluster import Cluster  # distributed is slow to import

            # Several slides at once, or small ones would leave most workers idle.
            pool = ThreadPoolExecutor(min(workers or _SLIDES_AT_ONCE, _SLIDES_AT_ONCE))
            stack.callback(pool.shutdown, cancel_futures=True)
            cluster = stack.enter_context(Cluster(workers, scheduler))
            yield from pool.map(partial(self._outcome, cluster.run, index, sheet), jobs)

    def _check(self, workers: int | None, scheduler: str | None) -> None:
        """Refuse options that would fail for every slide, before the first is scored."""
        if workers is not None and (scheduler or workers < 1):
            raise WhereSeeError("Give either a number of workers, 1 or more, or a scheduler.")
        if self.mpp is not None:
            pixel_size.check_pixel_size(self.mpp)
        check_options(self.model, self.rule, self.every_cell, self.quick)
        if self.sheet and self.model.choice.assay:
            raise WhereSeeError("The sheet gives each slide its assay, so give no other.")
        if self.regions_from and not self.sheet:
            raise WhereSeeError("--regions-from needs a --sheet that gives each slide its case.")
        if self.centre and (self.tma or self.tma_map):
            raise WhereSeeError("Score either one tile or a microarray's cores.")
        if self.tma_map:
            read_case_maps(self.tma_map)
        if self.region_classes and not self.regions:
            raise WhereSeeError("--region-class is for the classes of a file given by --regions.")
        _ = self._shared_annotations
        if self.out:
            check_writable(self.out)

    @cached_property
    def _shared_annotations(self) -> list[Annotation] | None:
        file = self.regions
        return region_files.read_annotations(file) if file and not file.is_dir() else None

    def _for_listing(self, listing: Listing) -> "Run":
        """Return the run for a sheet's row, with the bundled model if its own does not fit."""
        assay = ASSAYS[listing.assay]
        model = self.model if assay.is_for(self.model.config.marker) else load_model()
        rule_for(model.config, self.rule, assay.name)
        return replace(
            self,
            model=model.choosing(replace(self.model.choice, assay=assay.name)),
            corrections=self.corrections.for_assay(assay),
            tma_map=listing.case_map or self.tma_map,
            case=Case(listing.case, listing.block),
        )

    def _outcome(
        self, runner: Runner, index: Index | None, sheet: Sheet | None, job: tuple[Path, str]
    ) -> Outcome:
        path, key = job
        try:
            # A confirmed case is not stored, so that its sheet can still be corrected.
            confirmed = Listing("", self.confirmed[path], None) if path in self.confirmed else None
            listing = sheet.listing_of(path) if sheet else confirmed
            run = self._for_listing(listing) if listing else self
            with open_slide(path, self.mpp, self.icc) as slide:
                if index:
                    return run._update(slide, path, runner, index, key)  # noqa: SLF001
                return Outcome(path, run._score(slide, path, runner, None)[1])  # noqa: SLF001
        except Exception as error:  # whatever one slide does, the others are still scored
            problem = explain_error(error, f"score {path}")
            # A tile that fails says nothing against the slide's own result.
            if index and not (self.centre and index.listed[key].edition):
                figures = {"status": Status.FAILED, "reason": make_printable(problem)}
                with suppress(WhereSeeError):
                    index.record(key, index.listed[key].model_copy(update={"figures": figures}))
            return Outcome(path, error=problem)

    def _update(self, slide: Slide, path: Path, runner: Runner, index: Index, key: str) -> Outcome:
        """Score what the output folder lacks of a slide, and update its files and its row."""
        listed, edition, counts = index.listed[key], edition_of(path), self.model.method.finder
        output = Output(index.folder, listed.name, bool(counts))
        stored = output.earlier(SlideStamp.of(slide)) if listed.edition else None
        earlier = stored if listed.edition == edition else None
        if self.centre and stored and stored.score_map:
            review, result = self._score(slide, path, runner, None)
            # The slide's own files and its row stay as they are.
            name = "{}.tile-{:.0f}-{:.0f}".format(listed.name, *self.centre)
            Output(index.folder, name, bool(counts)).write(review, slide)
            return Outcome(path, result)
        if earlier is None:
            output.check_replaceable()
        review, result = self._score(slide, path, runner, earlier)
        reused = bool(
            earlier and review == replace(earlier, slide=review.slide) and output.is_whole
        )
        if not reused:
            output.check_replaceable()
            index.retract(key)
            output.write(review, slide)
        agent = (self.model.config.name, self.model.hash) if self.model.has_agent else ("", "")
        figures = figures_of(result, *agent)
        stamps = {"identity": review.slide.identity, "edition": edition}
        index.record(key, Listed(name=listed.name, figures=figures, **stamps))
        return Outcome(path, result, reused=reused)

    def _score(
        self, slide: Slide, path: Path, runner: Runner, earlier: Review | None
    ) -> tuple[Review, SlideResult]:
        model, (regions, cores, warnings) = self.model, self._regions_of(slide, path)
        if self.every_cell:
            regions = counting_every_cell(regions, slide.bounds)
        review = Review(
            slide=SlideStamp.of(slide),
            regions=tuple(regions),
            rule=self.rule,
            corrections=self.corrections,
            case=self.case,
            no_control=self.no_control,
        )
        # Without a pixel size there is no tile, and the slide's result says why.
        single = self.centre if slide.mpp else None
        basis = Basis.of(slide, model.config, model.hash, model.method)
        known = earlier.score_map if earlier else None
        if single or not (known and known.basis == basis):
            survey(slide, self.progress)
        if single:
            basis = basis.with_appearance(slide)
            area = area_of(regions, slide.bounds) if regions else None
            tile = read_tile_at(slide, *single, model, area, all_tumour_in(regions))
            spot, recount = Spot(tile, basis), Recount(self.corrections, basis, slide.bounds)
            review = replace(review, spots=(spot,))
            result = as_slide_result(str(slide.path), recount.tile(spot.result), model.method)
            origin = Origin(basis, slide.bounds, tile, self.corrections, regions)
            result = publish(recount.labelled(result), origin)
            warnings += filter(None, [outside_warning(regions, slide.bounds)])
        else:
            is_unsaid = not (self.tma or self.tma_map or self.case.accession)
            if is_unsaid and known and known.array and known.array.case_map:
                # Its cores are of many patients, and must not become one slide's score.
                cores = known.array
            start = start_map(slide, model, known, cores or self.tma, self.tma_map)
            request = Request(regions, self.rule, self.corrections, self.no_control, self.quick)
            filled, result = score_map(start, slide, model, request, self.progress, runner)
            review = replace(review, score_map=filled)
        log.info("%s: %s", path, result.score or result.category or result.reason)
        return review, with_warnings(
            result, *map(Caution.SLIDE_FILE, slide.warnings), *map(Caution.REGIONS, warnings)
        )

    def _regions_of(self, slide: Slide, path: Path) -> _Regions:
        if self.sources is None or (source := self.sources.source_of(path)) == path:
            return self._own_regions(slide, path)
        # SciPy is slow to import.
        from napari_wheresee.alignment.aligning import align
        from napari_wheresee.alignment.carrying import carry_regions

        try:
            with open_slide(source, self.mpp, self.icc) as first:
                drawn, _, warnings = self._own_regions(first, source)
                origin = f"the {self.sources.title} ({first.name})"
                regions, remark = carry_regions(drawn, align(first, slide), origin)
        except WhereSeeError as error:
            raise WhereSeeError(f"Cannot score {path}. {error}") from error
        return regions, None, [*warnings, *filter(None, (unchecked_warning(regions), remark))]

    def _own_regions(self, slide: Slide, path: Path) -> _Regions:
        if self.sources and not self.regions:
            return drawn_on(slide), None, []
        annotations, warnings = self._annotations_of(path)
        cores = imported_cores(annotations, slide) if self.tma or self.tma_map else None
        others = [each for each in annotations if not (cores and each.core)]
        regions, remarks, _ = region_files.place_regions(others, slide, self.region_classes)
        return regions, cores, [*warnings, *remarks]

    def _annotations_of(self, path: Path) -> tuple[list[Annotation], list[str]]:
        """Return the annotations that were given for a slide, and any warnings."""
        if self.region_folder is None:
            return self._shared_annotations or [], []
        file, warnings = self.region_folder.file_for(path)
        return region_files.read_annotations(file), warnings
