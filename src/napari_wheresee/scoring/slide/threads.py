"""Batches of tiles on threads, so that one decodes while another runs the network."""

import os
from collections import deque
from collections.abc import Generator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

import cv2
from threadpoolctl import threadpool_limits

from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.models.folder import Model
from napari_wheresee.scoring.results.measured import MeasuredTile
from napari_wheresee.scoring.tile.reading import read_tiles
from napari_wheresee.scoring.tile.task import Task
from napari_wheresee.slides import Slide
from napari_wheresee.slides.cache import cache_for_pass, use_own_cache

BATCH = 6
# Beyond this the interpreter's lock is the limit, and processes do better.
_MOST_THREADS = 4
_OPENCV_THREADS = cv2.getNumThreads()


def thread_count() -> int:
    if setting := os.environ.get("WHERESEE_THREADS"):
        if not (setting.isdecimal() and int(setting)):
            raise WhereSeeError(f"WHERESEE_THREADS must be 1 or more, not {setting!r}.")
        return int(setting)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, _MOST_THREADS)


def batch_size(model: Model) -> int:
    """Return the tiles in a batch: 1 with cells, so that both readers share the decoded pixels."""
    return 1 if model.method.finder else BATCH


def batches_of(tasks: Sequence[Task], size: int = BATCH) -> list[Sequence[Task]]:
    return [tasks[start : start + size] for start in range(0, len(tasks), size)]


def on_threads(
    slide: Slide, tasks: Sequence[Task], model: Model, threads: int | None = None
) -> Generator[list[MeasuredTile], None, None]:
    threads = threads or thread_count()
    # These steps are too small for the threads of BLAS and OpenCV, which would only take our cores.
    limits = threadpool_limits(1, "blas")
    cv2.setNumThreads(1)
    # They share one cache, since neighbouring tiles overlap.
    pool = ThreadPoolExecutor(threads, "wheresee-score", use_own_cache, (cache_for_pass(threads),))
    running: deque[Future[list[MeasuredTile]]] = deque()
    try:
        for batch in batches_of(tasks, batch_size(model)):
            running.append(pool.submit(read_tiles, slide, batch, model))
            if len(running) > 2 * threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
        limits.restore_original_limits()
        cv2.setNumThreads(_OPENCV_THREADS)
