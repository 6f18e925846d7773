"""A step's tiles, rendered here or by worker processes. Either way they are the same tiles."""

import multiprocessing
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar

import cv2
import numpy as np

from napari_wheresee.agent.field import FieldList, Fields, Point
from napari_wheresee.geometry.boxes import Box
from napari_wheresee.tissue.stains import Density
from napari_wheresee.training.config import TrainingConfig
from napari_wheresee.training.data.curriculum import Curriculum
from napari_wheresee.training.data.synthetic.scene import Scene, Truth

Item = TypeVar("Item")
Made = TypeVar("Made")


class Batches:
    """Renders each step's tiles in this process."""

    def use(self, curriculum: Curriculum) -> None:
        self._curriculum = curriculum

    def map(self, job: Callable[[Item], Made], items: Sequence[Item]) -> Iterator[Made]:
        return map(job, items)

    def get_ready(self, step: int) -> None:
        """Note that the last batch is done with, so that this step's can be started."""

    def batch(self, step: int) -> tuple[Fields, list[Truth]]:
        size = self._curriculum.config.batch_size
        scenes = [self._curriculum.scene(step, place) for place in range(size)]
        return FieldList(scenes), [scene.truth for scene in scenes]


class _WorkerBatches(Batches):
    """Renders tiles in workers, which each keep their own and leave crops in shared memory."""

    visible: list[Box]
    contexts: Density

    def __init__(self, config: TrainingConfig, workers: int) -> None:
        side, context = config.agent.glimpse_size, multiprocessing.get_context("spawn")
        shape = (config.batch_size, len(config.agent.reductions), side, side, 3)
        memory = context.RawArray("f", int(np.prod(shape)))
        self._crops = np.ctypeslib.as_array(memory).reshape(shape)
        self._places = np.array_split(np.arange(shape[0]), min(workers, shape[0]))
        self.workers = [
            ProcessPoolExecutor(1, context, _start, (memory, shape)) for _ in self._places
        ]
        self._coming: dict[int, list[Future[Any]]] = {}

    def use(self, curriculum: Curriculum) -> None:
        for job in [worker.submit(_use, curriculum) for worker in self.workers]:
            job.result()

    def map(self, job: Callable[[Item], Made], items: Sequence[Item]) -> Iterator[Made]:
        count = len(self.workers)
        jobs = [self.workers[i % count].submit(job, item) for i, item in enumerate(items)]
        return (each.result() for each in jobs)

    def get_ready(self, step: int) -> None:
        if step not in self._coming:
            self._coming = {step: self._ask(_begin, step)}

    def batch(self, step: int) -> tuple[Fields, list[Truth]]:
        self.get_ready(step)
        tiles = [tile for job in self._coming.pop(step) for tile in job.result()]
        visible, contexts, truths = zip(*tiles, strict=True)
        self.visible, self.contexts = list(visible), np.stack(contexts)
        return self, list(truths)

    def look(self, points: Sequence[Point]) -> Density:
        for job in self._ask(_look, points):
            job.result()
        return self._crops.copy()

    def _ask(self, job: Callable[..., Any], argument: object) -> list[Future[Any]]:
        pairs = zip(self.workers, self._places, strict=True)
        return [worker.submit(job, places.tolist(), argument) for worker, places in pairs]


@contextmanager
def batches_for(config: TrainingConfig, workers: int) -> Iterator[Batches]:
    if not workers:
        yield Batches()
        return
    batches = _WorkerBatches(config, workers)
    try:
        yield batches
    finally:
        for worker in batches.workers:
            worker.shutdown(cancel_futures=True)


class _Worker:
    """What a worker process keeps between jobs."""

    crops: Density
    curriculum: Curriculum
    scenes: list[Scene]


def _start(memory: Any, shape: tuple[int, ...]) -> None:
    from threadpoolctl import threadpool_limits

    cv2.setNumThreads(1)
    threadpool_limits(1)
    _Worker.crops = np.ctypeslib.as_array(memory).reshape(shape)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """Exit when the parent does, since a run that is killed outright cannot tell its workers."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _use(curriculum: Curriculum) -> None:
    _Worker.curriculum = curriculum


def _begin(places: list[int], step: int) -> list[tuple[Box, Density, Truth]]:
    _Worker.scenes = [_Worker.curriculum.scene(step, place) for place in places]
    return [(scene.visible, scene.context, scene.truth) for scene in _Worker.scenes]


def _look(places: list[int], points: Sequence[Point]) -> None:
    for place, scene in zip(places, _Worker.scenes, strict=True):
        _Worker.crops[place] = scene.look(*points[place])
