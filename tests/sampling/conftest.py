import pytest
from reviews import write_patchwork

ROWS = {
    "3+": ["3333333"] * 6,
    # The focus is the last tile in row order.
    "focus": [*["0000000"] * 6, "0000003"],
}


@pytest.fixture(scope="session")
def slides(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sampled")
    return {name: write_patchwork(folder / f"{name}.tif", *rows) for name, rows in ROWS.items()}
