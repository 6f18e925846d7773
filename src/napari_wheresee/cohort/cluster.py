"""Tiles scored by the workers of a Dask cluster, which read the slides for themselves."""

import logging
import threading
import time
from collections.abc import Generator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, Self

import distributed

from napari_wheresee.common.errors import WhereSeeError, cause_of
from napari_wheresee.common.logs import explain_error
from napari_wheresee.models.config import BUNDLED
from napari_wheresee.models.folder import Model, load_model
from napari_wheresee.models.method import Choice
from napari_wheresee.scoring.results.measured import MeasuredTile
from napari_wheresee.scoring.slide.threads import BATCH, batch_size, batches_of
from napari_wheresee.scoring.tile.reading import read_tiles
from napari_wheresee.scoring.tile.task import Task
from napari_wheresee.slides import Slide, open_slide
from napari_wheresee.slides.identity import content_of
from napari_wheresee.slides.scenes import file_of, scene_mark
from napari_wheresee.slides.source import PixelSize

TILES_A_JOB = 4 * BATCH
CONNECT_SECONDS, _PATIENCE_SECONDS = 10, 120


class _Order(NamedTuple):
    slide: Path
    content: str
    modified: int
    pixel_size: PixelSize | None
    icc: bool
    # None for the bundled model, which each worker has.
    model: Path | None
    model_hash: str
    choice: Choice
    method: str


class Cluster:
    """A new local cluster of `workers` processes, or the one with a scheduler at `address`."""

    def __init__(self, workers: int | None, address: str | None) -> None:
        self._workers, self._address = workers, address
        self._stack = ExitStack()
        self._closed, self._is_left = threading.Event(), False

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            try:
                where = self._address or stack.enter_context(_local_cluster(self._workers))
                client = distributed.Client(where, timeout=CONNECT_SECONDS, set_as_default=False)
            except (OSError, ValueError, RuntimeError) as error:
                what = f"reach {self._address}" if self._address else "start the workers"
                raise WhereSeeError(f"Cannot {what}: {cause_of(error)}.") from error
            stack.callback(client.close)
            self._client, self._stack = client, stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._is_left = True
        self._closed.set()
        self._stack.close()

    def run(
        self, slide: Slide, tasks: Sequence[Task], model: Model
    ) -> Generator[list[MeasuredTile], None, None]:
        if not (slide.path and model.folder):
            raise WhereSeeError("Workers can only use a slide and a model that are on disk.")
        file, folder = file_of(slide.path).resolve(), model.folder
        path = file.with_name(file.name + scene_mark(slide.path))
        state = content_of(path), file.stat().st_mtime_ns, slide.pixel_size
        chosen = None if folder == BUNDLED.resolve() else folder, model.hash
        order = _Order(
            path,
            *state,
            slide.profile_applied is not False,
            *chosen,
            model.choice,
            repr(model.method),
        )
        try:
            futures = [
                self._client.submit(_score_there, _Job(order, job), pure=False)
                for job in batches_of(tasks, TILES_A_JOB)
            ]
            for future in futures:
                yield self._wait_for(future)
        except (Exception, CancelledError) as error:  # a worker can fail in any way
            if self._is_left:
                # The run was stopped, which is no failure of this slide.
                raise KeyboardInterrupt from error
            if isinstance(error, WhereSeeError):
                raise
            raise WhereSeeError(
                explain_error(error, f"score {slide.name} on the cluster")
            ) from error

    def _wait_for(self, future: distributed.Future) -> list[MeasuredTile]:
        """Wait for a job. A lost worker's tiles go to another, so only having none is fatal."""
        last_staffed = time.monotonic()
        while not self._closed.is_set():
            with suppress(TimeoutError):
                return future.result(timeout=2)
            if self._client.nthreads():
                last_staffed = time.monotonic()
            elif time.monotonic() - last_staffed > _PATIENCE_SECONDS:
                self._closed.set()
        raise WhereSeeError("Cannot score on the cluster: it has no workers.")


class _Job:
    """Tiles for a worker. It is no tuple, which Dask would search for keys and tasks."""

    def __init__(self, order: _Order, tasks: Sequence[Task]) -> None:
        self.order, self.tasks = order, tasks


def _local_cluster(workers: int | None) -> distributed.LocalCluster:
    return distributed.LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        memory_limit=0,
        # Ctrl-C reaches the workers too, and it is this process that stops them.
        preload=["import signal\nsignal.signal(signal.SIGINT, signal.SIG_IGN)"],
        silence_logs=logging.CRITICAL,
    )


def _score_there(job: _Job) -> list[MeasuredTile]:
    slide, model = _slide(job.order), _model(job.order)
    batches = batches_of(job.tasks, batch_size(model))
    return [tile for batch in batches for tile in read_tiles(slide, batch, model)]


@lru_cache(maxsize=4)
def _slide(order: _Order) -> Slide:
    try:
        slide = open_slide(order.slide, icc=order.icc)
    except WhereSeeError as error:
        raise WhereSeeError(f"On a worker: {error}") from error
    if content_of(order.slide) != order.content:
        raise WhereSeeError(f"Cannot score {order.slide}: a worker sees another file there.")
    slide.pixel_size = order.pixel_size
    return slide


def _model(order: _Order) -> Model:
    model = _load_same_model(order.model, order.model_hash).choosing(order.choice)
    if repr(model.method) != order.method:
        raise WhereSeeError("A worker has another version of the method of scoring.")
    return model


@lru_cache(maxsize=2)
def _load_same_model(folder: Path | None, wanted_hash: str) -> Model:
    model = load_model(folder)
    if model.hash != wanted_hash:
        raise WhereSeeError(f"A worker has another version of the model {model.config.name}.")
    return model
