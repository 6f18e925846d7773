"""Feeds each of our parsers with damaged copies of sound files.

Usage: python tests/fuzzing.py PARSER SECONDS
A parser may refuse a file with a sentence of its own. Anything else that it raises is a fault, and
so is an answer that cannot be right. Run as a script, it is held to 2 GB and to 10 s a file.
"""

import gzip
import io
import itertools
import json
import logging
import random
import re
import shutil
import sys
import tempfile
import time
import traceback
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import tifffile
import vendor_files
from images import pattern, write_ome_zarr, write_pyramid

from napari_wheresee import WhereSeeError, open_slide, read_regions
from napari_wheresee.common.spreadsheets import read_cells
from napari_wheresee.geometry.regions import area_of
from napari_wheresee.review.findings import Findings
from napari_wheresee.review.stamp import SlideStamp
from napari_wheresee.review.storage.file import read_review
from napari_wheresee.review.storage.single_file import read_scores
from napari_wheresee.slides.finding import slides_at
from napari_wheresee.training.data.labels import read_labels

FROZEN, IMAGE = Path(__file__).with_name("frozen"), pattern(280, 200)
TOKEN = re.compile(rb'-?[0-9][0-9.]*|"[^"<>]{0,40}"|null|true|false|\[\]')
ODD = [
    *b"0 -1 1 2 0.5 1e-320 1e308 1e999 NaN 65536 4294967296".split(),
    *b'null true [] {} "" "x" [[]] [0] "-1" "1e9"'.split(),
    b"9" * 30,
]
ODD_BYTES = [b"\0", b"\1", b"\xff", b"\0\0\0\0", b"\xff\xff\xff\x7f", b"\xff\xff", b"\0\x80"]


def damaged(content, rng):
    if content.startswith(b"PK") and rng.random() < 0.7:
        with (
            zipfile.ZipFile(io.BytesIO(content)) as old,
            zipfile.ZipFile(packed := io.BytesIO(), "w") as new,
        ):
            chosen = rng.choice(old.namelist())
            for name in old.namelist():
                new.writestr(
                    name, damaged(old.read(name), rng) if name == chosen else old.read(name)
                )
        return packed.getvalue()
    for _ in range(rng.choice((1, 1, 2, 4))):
        # Headers lie at either end.
        at = int(
            len(content) * rng.choice((rng.random(), rng.random() ** 6, 1 - rng.random() ** 6))
        )
        way, token = rng.random(), TOKEN.search(content, at)
        if way < 0.6 and token and b"\0" not in content[:200]:
            other = TOKEN.search(content, rng.randrange(len(content)))
            new = other[0] if other and way < 0.15 else rng.choice(ODD)
            content = content[: token.start()] + new + content[token.end() :]
        elif way < 0.9:
            new = rng.choice([*ODD_BYTES, rng.randbytes(1), rng.randbytes(2)])
            content = content[:at] + new + content[at + len(new) :]
        else:
            content = content[:at] + content[
                rng.randint(max(0, at - 200), min(len(content), at + 200)) :
            ] * (way < 0.97)
    return content


def written(folder, **contents):
    for name, content in contents.items():
        (folder / name).write_bytes(content)
    return [folder / name for name in contents]


def regions(folder):
    points = [(10, 10), (90, 10), (90, 90), (10, 90)]
    vertices = "".join(f'<Vertex X="{x}" Y="{y}"/>' for x, y in points)
    drawn = "".join(
        f'<Region Type="{n}" Text="a" NegativeROA="{n % 2}">'
        f"<Vertices>{vertices}</Vertices></Region>"
        for n in (0, 0, 1, 2)
    )
    layer = f'<Annotation Name="T"><Regions>{drawn}</Regions></Annotation>'
    nanometres = "".join(f"<point><x>{x}00</x><y>{y}00</y></point>" for x, y in points)
    shapes = (
        f'"freehand"><closed>1</closed><pointlist>{nanometres}</pointlist>',
        '"circle"><x>1</x><y>2</y><radius>900</radius>',
    )
    views = "".join(
        f"<ndpviewstate><title>T</title><annotation type={each}</annotation></ndpviewstate>"
        for each in shapes
    )
    rings = [[*points, points[0]], [(20, 20), (40, 20), (40, 40), (20, 20)]]
    about = {
        "classification": {"name": "Tumor"},
        "objectType": "annotation",
        "name": "a",
        "metadata": {},
    }
    shapes = [
        {"type": "Polygon", "coordinates": rings},
        {"type": "MultiPolygon", "coordinates": [rings] * 2},
    ]
    qupath = json.dumps(
        {"features": [{"geometry": each, "properties": about} for each in shapes]}
    ).encode()
    with zipfile.ZipFile(folder / "zipped", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.geojson", qupath)
    files = written(
        folder,
        qupath=qupath,
        packed=gzip.compress(qupath),
        ours=(FROZEN / "results-v1.geojson").read_bytes(),
        asap=(FROZEN / "results-v1.xml").read_bytes(),
        imagescope=f"<Annotations>{layer}</Annotations>".encode(),
        ndpa=f"<annotations>{views}</annotations>".encode(),
    )
    slide = open_slide(vendor_files.ndpi(folder, IMAGE))

    def check(path):
        found = read_regions(path, slide, {"a": "include", "T": "include"})
        assert all(each.shape.is_valid and np.isfinite(each.shape.area) for each in found)
        assert area_of(found, slide.bounds).area <= slide.width * slide.height + 1

    return [*files, folder / "zipped"], check


def check_slide(path):
    for scene in slides_at(path)[:3]:
        with open_slide(scene) as slide:
            assert slide.mpp is None or 0.05 <= slide.mpp <= 20
            assert all(level.downsample[0] >= 1 for level in slide.source.levels)
            pixels = slide.read_region(100, 60, 64, 48)
            assert (pixels.shape, pixels.dtype) == ((48, 64, 3), np.uint8)


def tiff(folder):
    small = IMAGE[:128, :170] // 64 * 64
    stack = np.stack([np.moveaxis(small, 2, 0)] * 2)
    about = {
        "axes": "ZCYX",
        "PhysicalSizeX": 0.25,
        "Channel": {"Name": [*"BGR"], "Color": [-1] * 3},
    }
    tifffile.imwrite(
        folder / "z.ome.tif", stack, compression="zlib", photometric="minisblack", metadata=about
    )
    tifffile.imwrite(folder / "j.tif", stack[0].astype("u2"), imagej=True, compression="zlib")
    write_pyramid(folder / "p.tif", small, 0.25, compression="jpeg")
    vendor_files.svs(folder, small), vendor_files.philips(folder, small)
    return sorted(folder.iterdir()), check_slide


def zarr(folder):
    shown = {"channels": [{"label": name, "color": "FFFFFF"} for name in "RGB"]}
    for version in ("0.4", "0.5"):
        write_ome_zarr(folder / f"{version}.zarr", IMAGE, 0.25, version=version, omero=shown)
    files = [
        each
        for each in sorted(folder.rglob("*"))
        if each.name in ("zarr.json", ".zattrs", ".zarray")
    ]
    return files, lambda path: check_slide(folder / path.relative_to(folder).parts[0])


def tables(folder):
    rows = [
        ["Scores"],
        ["File", "HER2", "case", "mpp", "region", "use"],
        ["a.png", 1, 7, 0.25, "0 0 9 9", "test"],
        ["b", "3+", 8],
    ]
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.active.merge_cells("A1:B1")
    book.save(folder / "a.xlsx")
    text = "\n".join(";".join(map(str, row)) for row in rows)
    images = written(folder, **{"a.png": b"", "b.png": b""})

    def check(path):
        read_cells(path)
        for image in read_labels(path).images:
            assert image.path in images and image.label in ("0", "1+", "2+", "3+")

    return [
        folder / "a.xlsx",
        *written(folder, plain=text.encode(), wide=text.encode("utf-16")),
    ], check


def opened(path, stamp):
    review, _, results = read_review(path, stamp)
    findings = Findings(review, "a")
    findings.work_out()
    assert findings.reviewed.score in (None, *(findings.basis.scores if findings.basis else ()))
    assert findings.conclusion.name
    return review, results


def stamp_in(path):
    return SlideStamp(**json.loads(path.read_bytes())["slide"])


def reviews(folder):
    shutil.copytree(FROZEN, folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("*model*"))
    files = sorted(
        [
            *folder.glob("review-v?.json"),
            *folder.glob("review-v3*/*.review.json"),
            *folder.glob("scores-v2*/*.scores.json"),
        ]
    )
    stamps = {path: stamp_in(path) for path in files}
    return files, lambda path: opened(path, stamps[path])


def cells(folder):
    """Damage to the stored bytes must be noticed, or leave the very same cells."""
    for name in ("review-v3-cells", "scores-v2"):
        shutil.copytree(FROZEN / name, folder / name)
    review, scores = (
        folder / "review-v3-cells/a.tif.review.json",
        folder / "scores-v2/a.scores.json",
    )

    def tables_of(path):
        found = (
            read_scores(scores)
            if path.parent == scores.parent
            else opened(review, stamp_in(review))[0]
        )
        tiles = found.score_map.tiles if found.score_map else ()
        for tile in (each for each in tiles if each.tumour_map):
            assert (tile.cell_table["grade"] < 4).all() and np.isfinite(tile.cell_table["x"]).all()
        return {tile.cell_table.tobytes() for tile in tiles if tile.tumour_map}

    files = sorted([*folder.rglob("*.npz"), *folder.rglob("*.results/*.json")])
    sound = {path: tables_of(path) for path in files}

    def check(path):
        # Other values that were packed anew, with their checksum, cannot be told from true ones.
        assert tables_of(path) <= sound[path] or not zipfile.ZipFile(path).testzip()

    return files, check


PARSERS = {each.__name__: each for each in (regions, tiff, zarr, tables, reviews, cells)}


def faults(parser, folder, seeds):
    """For each seed, None or what went wrong."""
    files, check = PARSERS[parser](folder)
    for path in files:
        check(path)
    for seed in seeds:
        rng = random.Random(seed)
        sound = (path := rng.choice(files)).read_bytes()
        path.write_bytes(damaged(sound, rng))
        try:
            check(path)
        except Exception as error:
            is_refusal = isinstance(error, WhereSeeError) and not re.search(
                "unexpected error|enough memory", str(error)
            )
            yield None if is_refusal else f"seed {seed}, {path.name}: {traceback.format_exc()}"
        else:
            yield None
        path.write_bytes(sound)


def main(parser, seconds):
    import faulthandler
    import resource

    logging.disable()
    resource.setrlimit(resource.RLIMIT_DATA, (2 * 2**30,) * 2)
    end, kinds = time.monotonic() + float(seconds), set()
    with tempfile.TemporaryDirectory() as folder:
        for count, fault in enumerate(faults(parser, Path(folder), itertools.count())):
            faulthandler.dump_traceback_later(10, exit=True)
            if fault and (kind := tuple(re.findall(r"line \d+", fault))) not in kinds:
                kinds.add(kind)
                print(fault, flush=True)
            if time.monotonic() > end:
                print(f"{parser}: {count} files, {len(kinds)} kinds of fault")
                return bool(kinds)
    return True


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
