"""What the benchmarks share: the real data, and points on its tissue."""

import argparse
import os
import sys
from pathlib import Path

import numpy as np

# Several benchmarks use the data and the loops that the bundled models were trained with.
sys.path.append(str(Path(__file__).parents[1] / "recipes"))

DATA = Path(os.environ.get("WHERESEE_DATA", Path(__file__).parents[2] / "shared" / "data"))
GIGAPIXEL = DATA / "other-ihc" / "duodenum-cytoplasmic-40x.tiff"
COMMAND = (sys.executable, "-u", "-c", "from napari_wheresee.cli import main; main()")


def require_data() -> None:
    if not DATA.is_dir():
        print(f"Skipped: the real images are not in {DATA}; set WHERESEE_DATA.")
        sys.exit(0)


def runs_and_model(description: str) -> tuple[Path, Path | None]:
    """The arguments RUNS [MODEL_FOLDER] of a benchmark that needs the real images."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("runs", type=Path)
    parser.add_argument("model", type=Path, nargs="?")
    require_data()
    arguments = parser.parse_args()
    return arguments.runs, arguments.model


def tissue_points(count: int) -> list[list[int]]:
    """Random level-0 (x, y) on the gigapixel slide's tissue. Glass is quick for every reader."""
    import tifffile

    overview = tifffile.imread(GIGAPIXEL, level=2)
    rows, columns = np.nonzero(overview.mean(axis=2) < 215)
    picks = np.random.default_rng(0).choice(len(rows), count)
    within = np.random.default_rng(1).integers(16, size=(count, 2))
    return (16 * np.stack([columns[picks], rows[picks]], axis=1) + within).tolist()


def peak_megabytes() -> float:
    """Linux only. getrusage would count the parent process's peak too."""
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) * 1024 / 1e6 for line in lines if line.startswith("VmHWM"))
