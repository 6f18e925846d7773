"""The synthetic sample slide that ships with the package, and real cores to download."""

from pathlib import Path

from napari_wheresee.common.errors import WhereSeeError, cause_of
from napari_wheresee.common.files import cache_folder

# Each as x, y, width and height.
SYNTHETIC_AREAS = {
    "0": (0, 0, 2048, 2048),
    "1+": (2048, 0, 2048, 2048),
    "2+": (0, 2048, 2048, 2048),
    "3+": (2048, 2048, 2048, 2048),
}
# The middle of the synthetic slide's 3+ area.
DEMO_POINT = (3072, 3072)

# Gastro-oesophageal cores of Pisula et al., Br J Cancer 2023 (Apache-2.0).
CORES_URL = (
    "https://raw.githubusercontent.com/bozeklab/HER2-overexpression/"
    "0ae508cce9bcbb4b727245cb5b1402ac3c50d382/data/example_images/"
)
# An estimate from cell size: the files state none.
CORES_MPP = 0.25
# Score: file name and SHA-256.
CORES = {
    "0": (
        "0_ccb66c10-0990-4da2-881e-b14b0a059e2a.jpg",
        "afb0fa0f1cbbb1a99f97c32f2a16f86a54fc64f76745b387ea573e69797ce9a7",
    ),
    "1+": (
        "1_f8a2cea0-aaed-4995-ae30-d9de475d3821.jpg",
        "1c0f6d8386e006ce4360dc52f9923bfabaa42d702a1b8cc60c666a5618d95e8b",
    ),
    "2+": (
        "2_0123a214-85b7-4804-86db-474b05a4ae57.jpg",
        "fb4965308c72f8fc8655dfb983c4e7e0060953cdf52293249966c2655e2d9997",
    ),
    "3+": (
        "3_a1f1510c-b91e-4995-ba59-596ca7ebb019.jpg",
        "148df4360bfffd86408a1c7d89f0001469c1a930d0560bea31614def5ea7f3d1",
    ),
}


def synthetic_slide() -> Path:
    """Return the sample's path: inside the package in a wheel, and beside `src` in a checkout."""
    package, name = Path(__file__).parents[1], Path("sample_data", "synthetic-her2.tiff")
    return package / name if (package / name).exists() else package.parents[1] / name


def is_sample(path: Path) -> bool:
    """Whether a file is in one of the samples' folders, which are no place for a user's work."""
    return path.resolve().parent in (
        synthetic_slide().resolve().parent,
        (cache_folder() / "samples").resolve(),
    )


def fetch_core(score: str) -> Path:
    """Download a core, unless it is in the cache already."""
    import pooch

    name, sha256 = CORES[score]
    try:
        path = pooch.retrieve(
            CORES_URL + name,
            f"sha256:{sha256}",
            fname=f"real-core-{score}.jpg",
            path=cache_folder() / "samples",
            downloader=pooch.HTTPDownloader(timeout=15),
        )
    except ValueError as error:
        raise WhereSeeError(
            f"The {score} core arrived damaged (wrong checksum) and was discarded; try again."
        ) from error
    except OSError as error:
        # Errors of the network come from requests, and carry no error number.
        answer = getattr(error, "response", None)
        cause = (
            "the server could not be reached" if answer is None else f"HTTP {answer.status_code}"
        )
        raise WhereSeeError(
            f"Cannot download the {score} core: {cause_of(error) if error.errno else cause}. "
            "The synthetic sample slide works offline."
        ) from error
    return Path(path)
