"""Running a script on the code of an earlier commit. It needs the git history."""

import io
import os
import subprocess
import tarfile
from pathlib import Path

ROOT = Path(__file__).parents[1]
# It had the agent alone.
RELEASE = "40b5dbd"


def environments(commit: str, folder: str) -> dict[str, dict[str, str]]:
    """For that commit, which is unpacked in the folder, and for the code as it is now."""
    archive = subprocess.check_output(["git", "archive", commit, "src", "sample_data"], cwd=ROOT)
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder, filter="data")
    return {
        name: os.environ | {"WHERESEE_HOME": folder, "PYTHONPATH": str(source / "src")}
        for name, source in {commit: Path(folder), "now": ROOT}.items()
    }
