import os
import subprocess
import sys

import pytest

from napari_wheresee.slides.samples import synthetic_slide


@pytest.fixture
def run_as_new_user(tmp_path):
    """Returns the files that a program left in an empty home and temporary folder."""
    user = tmp_path / "user"
    user.mkdir()
    # ONNX Runtime keeps quiet by itself where it sees a build server's variables.
    kept = {name: os.environ[name] for name in ("PATH", "WHERESEE_HOME")}
    environment = kept | dict.fromkeys(("HOME", "TMPDIR"), str(user))

    def run(program, *arguments):
        command = [sys.executable, "-c", program, *map(str, arguments)]
        subprocess.run(command, env=environment, check=True, capture_output=True)
        return [path.name for path in user.rglob("*") if path.is_file()]

    return run


@pytest.mark.skipif(sys.platform != "linux", reason="it looks where Linux keeps a user's files")
@pytest.mark.parametrize("options", [("--tile", "3072,3072"), ("--workers", "1")])
def test_scoring_leaves_no_device_identifier_and_queues_no_telemetry(run_as_new_user, options):
    program = "from napari_wheresee.cli import main; main()"
    left = run_as_new_user(program, "score", synthetic_slide(), *options)
    assert [name for name in left if not name.endswith(".lock")] == []


def test_the_model_hub_is_told_nothing_of_this_computer(run_as_new_user):
    pytest.importorskip("huggingface_hub")
    run_as_new_user(
        "import napari_wheresee, huggingface_hub.constants as hub; "
        "assert hub.HF_HUB_DISABLE_TELEMETRY"
    )
