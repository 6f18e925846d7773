"""Progress on standard error: bars on a terminal, a line now and then in a log."""

import threading
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from statistics import fmean

from napari_wheresee.common.progress import Progress

_LINES_PER_STAGE = 40
_SHORTEST_LOGGED = 50


@contextmanager
def progress_display() -> Iterator[Progress]:
    """Yield a `Progress` that prints to standard error. Figures are averaged between lines."""
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress as Bars
    from rich.progress import TaskID

    console = Console(stderr=True, highlight=False, soft_wrap=True)
    tasks: dict[str, TaskID] = {}
    reached, lock = defaultdict[str, int](int), threading.Lock()
    recent: defaultdict[str, list[float]] = defaultdict(list)

    def report(
        stage: str, done: int, total: int, figures: Mapping[str, float] | None = None
    ) -> None:
        with lock:
            if stage not in tasks:
                tasks[stage] = bars.add_task(escape(stage))
            bars.update(tasks[stage], completed=done, total=total)
            if done == total:
                # A cohort would otherwise pile up a bar for each slide.
                bars.remove_task(tasks.pop(stage))
                bars.refresh()
            for name, value in (figures or {}).items():
                recent[name].append(value)
            period = max(_SHORTEST_LOGGED, total // _LINES_PER_STAGE)
            due = done == total or done // period > reached[stage] // period
            reached[stage] = done
            if due and (recent or (not console.is_terminal and total >= _SHORTEST_LOGGED)):
                means = "".join(f"  {name} {fmean(values):.3f}" for name, values in recent.items())
                console.print(f"{stage} {done}/{total}{means}", markup=False)
                recent.clear()

    hidden = not console.is_terminal
    with Bars(console=console, transient=True, redirect_stdout=False, disable=hidden) as bars:
        yield report
