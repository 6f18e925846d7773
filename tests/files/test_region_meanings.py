import gzip
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
import shapely
import vendor_files
from hypothesis import given, settings
from hypothesis import strategies as st
from images import pattern
from reviews import region, write_patchwork
from shapely.geometry import mapping
from typer.testing import CliRunner

from napari_wheresee import WhereSeeError, open_slide, read_regions, score_cohort
from napari_wheresee.cli import app
from napari_wheresee.cohort.region_folder import RegionFolder
from napari_wheresee.exporting.export import export
from napari_wheresee.geometry.regions import area_of, enclosed_by
from napari_wheresee.importing import region_files
from napari_wheresee.review.editor import Editor

LEFT, RIGHT, BOTH = (
    shapely.box(0, 0, 1000, 1000),
    shapely.box(1048, 0, 2048, 1000),
    shapely.box(0, 0, 2048, 1024),
)
INNER = shapely.box(100, 100, 500, 500)


def feature(shape, kind=None, **more):
    about = more | ({"classification": {"name": kind}} if kind else {})
    return {"type": "Feature", "geometry": mapping(shape), "properties": about}


def vertices(points, tag="Vertex"):
    return "".join(f'<{tag} X="{x}" Y="{y}"/>' for x, y in points)


def layer(name, *outlines, text=""):
    inner = "".join(
        f'<Region Type="0" Text="{text}"><Vertices>{vertices(each)}</Vertices></Region>'
        for each in outlines
    )
    return f'<Annotation Name="{name}"><Regions>{inner}</Regions></Annotation>'


@pytest.fixture
def area(tmp_path, sample):
    def area(content, **options):
        content = json.dumps(content) if isinstance(content, list) else content
        (tmp_path / "regions").write_bytes(
            content.encode() if isinstance(content, str) else content
        )
        return area_of(read_regions(tmp_path / "regions", sample, **options), sample.bounds)

    return area


@pytest.mark.parametrize(
    "tumour", ["Tumor", "invasive carcinoma", "Tumour: Positive", "Tumor with stroma"]
)
@pytest.mark.parametrize(
    "other",
    [
        feature(BOTH),
        feature(BOTH, objectType="tmaCore", name="A-1"),
        *(
            feature(BOTH, kind)
            for kind in (
                "Stroma",
                "Region*",
                "Necrosis*",
                "Tumor*",
                "Non-tumor",
                "Tumor stroma",
                "Other",
            )
        ),
    ],
)
def test_beside_tumour_nothing_else_adds_or_takes_away(area, caplog, tumour, other):
    assert area([other, feature(LEFT, tumour)]).equals(LEFT)
    assert f"scored: {tumour}; not used: " in caplog.text


def test_without_tumour_plain_outlines_come_before_stroma_and_cores(area, caplog):
    core = feature(BOTH, objectType="tmaCore")
    assert area([core, feature(LEFT), feature(RIGHT, "Stroma")]).equals(LEFT)
    assert area([core]).equals(BOTH)
    assert area([feature(LEFT, "Necrosis*")]).area == 4096**2
    assert "No region is used, so all of the slide is scored" in caplog.text


@pytest.mark.parametrize("around", ["Tumor", "Every cell", None])
@pytest.mark.parametrize(
    "other", ["Benign", "Normal", "healthy ducts", "Non-neoplastic", "Stroma", "Necrosis*"]
)
def test_other_tissue_inside_a_scored_region_is_taken_away(area, caplog, around, other):
    features = [feature(LEFT, around), feature(INNER, other)]
    assert area(features).equals(LEFT - INNER)
    assert f"excluded: {other}" in caplog.text
    assert area(features, classes={other: "ignore"}).equals(LEFT)


def test_where_tumour_and_other_tissue_overlap_the_smaller_outline_decides(area):
    island, astride = shapely.box(200, 200, 300, 300), shapely.box(900, 0, 1020, 100)
    tumour, normal = (LEFT, island), (BOTH, INNER, astride)
    features = [*(feature(x, "Tumor") for x in tumour), *(feature(x, "Normal") for x in normal)]
    expected = (LEFT - INNER - astride) | island
    assert area(features).equals(expected) and area(features[::-1]).equals(expected)
    # Each polygon goes by its own size, and not by that of its annotation.
    far = shapely.box(0, 2000, 4000, 4000)
    joined = [feature(LEFT, "Tumor"), feature(INNER | far, "Normal")]
    assert area(joined).equals(LEFT - INNER)


def test_tumour_and_other_tissue_in_very_many_layers_are_refused(area):
    rings = [
        feature(shapely.box(-n, -n, n, n), ("Tumor", "Fat")[n % 2]) for n in range(2500, 0, -1)
    ]
    with pytest.raises(WhereSeeError, match="too densely"):
        area(rings)


@pytest.mark.parametrize(
    "content",
    [
        [feature(INNER, "Kontrolle")],
        [feature(INNER, name="Kontrolle")],
        [feature(INNER, "Kontrolle"), feature(RIGHT)],
        [feature(INNER, "Kontrolle"), feature(RIGHT, "Stroma")],
        [feature(INNER, "Kontrolle"), feature(LEFT, "Tumor")],
        f"<Annotations>{layer('Kontrolle', INNER.exterior.coords, text='1')}</Annotations>",
    ],
)
def test_an_unknown_class_is_not_scored_until_its_use_is_given(area, content):
    with pytest.raises(WhereSeeError, match='--region-class "Kontrolle=USE"'):
        area(content)
    assert area(content, classes={"kontrolle": "include"}).covers(INNER)
    assert not (area(content, classes={"Kontrolle": "exclude"}) & INNER).area


def test_an_unknown_class_beside_the_tumour_is_not_asked_about(area):
    beside = shapely.box(1000, 0, 1100, 100)
    assert area([feature(LEFT, "Tumor"), feature(beside, "Uncontrolled")]).equals(LEFT)
    assert area([feature(LEFT, "Tumor", name="oben links")]).equals(LEFT)


@pytest.mark.parametrize("label", ["Annotation 1", "Annotation Group 0", "Layer 2", "ROI_3", "7"])
def test_a_tools_own_name_is_a_plain_outline(area, label):
    assert area([feature(LEFT, label), feature(RIGHT, name=label)]).equals(LEFT | RIGHT)


def test_the_command_asks_what_an_unknown_class_is(tmp_path):
    (regions := tmp_path / "a.geojson").write_text(json.dumps([feature(RIGHT, "Kontrolle")]))
    slide = write_patchwork(tmp_path / "a.tif", "03")
    done = CliRunner().invoke(app, ["score", str(slide), "--regions", str(regions)])
    assert (done.exit_code, done.stdout) == (1, "")
    assert "--region-class" in done.stderr
    regions.write_text(json.dumps([feature(shapely.box(1024, 0, 2048, 1024), "Kontrolle")]))
    (outcome,) = score_cohort(slide, regions=regions, region_classes={"Kontrolle": "exclude"})
    assert outcome.result.score == "0"


def test_a_name_that_contradicts_its_class_is_heeded_and_reported(area, caplog):
    assert area([feature(LEFT, "Tumor"), feature(RIGHT, "Tumor", name="DCIS - exclude")]).equals(
        LEFT
    )
    assert "Name and class disagree" in caplog.text


def test_a_layers_name_and_a_parent_groups_count(area, sample):
    outside = area_of([region(0, 0, 1000, 1000, False)], sample.bounds)
    assert area(
        f"<Annotations>{layer('DCIS', LEFT.exterior.coords, text='area 1')}</Annotations>"
    ).equals(outside)
    corners = vertices(LEFT.exterior.coords, "Coordinate")
    outline = f'<Annotation PartOfGroup="Folds"><Coordinates>{corners}</Coordinates></Annotation>'
    parents = {"Folds": "Mine", "Mine": "Exclude", "Exclude": "Folds"}
    groups = "".join(
        f'<Group Name="{name}" PartOfGroup="{parent}"/>' for name, parent in parents.items()
    )
    assert area(f"<ASAP_Annotations>{outline}{groups}</ASAP_Annotations>").equals(outside)


def test_strokes_whose_ends_meet_are_one_outline(area):
    strokes = [
        [(0, 0), (1000, 0), (1000, 1000)],
        [(0, 1000), (500, 1005), (1000, 1001)],
        [(0, 999), (0, 1)],
    ]
    triangle = [(2000, 0), (3000, 0), (3000, 1000)]
    found = area(f"<Annotations>{layer('Tumor', *strokes, triangle)}</Annotations>")
    assert found.area == pytest.approx(1.5e6, rel=0.003)


def test_the_user_can_say_otherwise(area, tmp_path, caplog):
    features = [feature(LEFT, "Tumor"), feature(RIGHT, "Stroma")]
    assert area(features, classes={"stroma": "include", "Fat": "ignore"}).equals(LEFT | RIGHT)
    assert "has no class Fat" in caplog.text
    command = [
        "score",
        str(write_patchwork(tmp_path / "a.tif", "03")),
        "--regions",
        str(tmp_path / "regions"),
        "--json",
    ]
    flags = ["--region-class", "Stroma=include", "--region-class", "Tumor=ignore"]
    assert [
        json.loads(CliRunner().invoke(app, command + more).stdout)["score"] for more in ([], flags)
    ] == ["0", "3+"]
    assert "Stroma=include" in str(
        CliRunner().invoke(app, [*command, "--region-class", "Stroma"]).exception
    )


@pytest.mark.parametrize("name", ["a.geojson", "a.xml"])
def test_our_exports_read_back_whatever_their_regions_are_called(tmp_path, name):
    regions = [
        region(0, 0, 900, 900, name="Tumor"),
        region(1000, 0, 1500, 900, name="DCIS"),
        region(9, 9, 99, 99, False, "Tumor"),
    ]
    with open_slide(write_patchwork(tmp_path / "a.tif", "00")) as slide:
        editor = Editor(slide)
        editor.set_regions(regions)
        export(tmp_path / name, editor.findings, slide)
        editor.close()
        assert area_of(read_regions(tmp_path / name, slide), slide.bounds).equals(
            area_of(regions, slide.bounds)
        )


def test_packed_files_are_read_within_the_limit(area, tmp_path, monkeypatch):
    def zipped(**members):
        with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in (members | {"__MACOSX/._a": b""}).items():
                archive.writestr(f"{name}.geojson", content)
        return (tmp_path / "a.zip").read_bytes()

    text = json.dumps([feature(LEFT)]).encode()
    assert area(gzip.compress(text)).equals(LEFT) and area(zipped(a=text)).equals(LEFT)
    monkeypatch.setattr(region_files, "MAX_BYTES", 2**20)
    large = text + b" " * 2**20
    faults = {
        gzip.compress(large): "limit",
        zipped(a=large): "limit",
        zipped(a=text, b=text): "2 files",
    }
    for content, cause in (faults | {gzip.compress(text)[:40]: "cannot be unpacked"}).items():
        with pytest.raises(WhereSeeError, match=cause):
            area(content)


def test_ndpa_counts_nanometres_from_the_middle_of_the_glass(tmp_path, sample):
    def at(x, y):
        return f"<x>{4_000_000 + (x - 350) * 250}</x><y>{1_000_000 + (y - 260) * 250}</y>"

    points = "".join(
        f"<point>{at(*each)}</point>" for each in [(100, 50), (400, 50), (400, 250), (100, 250)]
    )
    drawn = {
        "Tumour": f'<annotation type="freehand"><closed>1</closed><pointlist>{points}</pointlist>'
        "</annotation>",
        "DCIS": f'<annotation type="circle">{at(200, 100)}<radius>5000</radius></annotation>',
        "": f'<annotation type="pin">{at(0, 0)}</annotation>',
    }
    views = "".join(
        f"<ndpviewstate><title>{a}</title><coordformat>nanometers</coordformat>{b}</ndpviewstate>"
        for a, b in drawn.items()
    )
    (path := tmp_path / "slide.ndpi.ndpa").write_text(f"<annotations>{views}</annotations>")
    with open_slide(vendor_files.ndpi(tmp_path, pattern(), (4_000_000, 1_000_000))) as slide:
        found = [(each.include, each.shape.bounds) for each in read_regions(path, slide)]
    assert found == [(True, (100, 50, 400, 250)), (False, (180, 80, 220, 120))]
    assert RegionFolder(tmp_path, [slide.path]).file_for(slide.path) == (path, [])
    with pytest.raises(WhereSeeError, match="where it lay on the glass"):
        read_regions(path, sample)


def test_a_long_outline_with_very_many_holes_is_refused(area):
    outline = shapely.box(0, 0, 4000, 4000).segmentize(0.25).exterior
    corners = 10 + 50 * np.indices((70, 70)).reshape(2, -1).T
    holes = [shapely.box(x, y, x + 10, y + 10).exterior for x, y in corners]
    assert area([feature(shapely.Polygon(outline, holes[:9]))]).area == pytest.approx(4000**2 - 900)
    with pytest.raises(WhereSeeError, match="too many holes or loops"):
        area([feature(shapely.Polygon(outline, holes))])


def test_a_scribble_is_read_or_refused_by_its_crossings(area):
    points = np.random.default_rng(0).integers(4000, size=(1000, 2))
    assert 0.2 < area([feature(shapely.Polygon(points[:150]))]).area / 4000**2 < 0.5
    with pytest.raises(WhereSeeError, match="cross more often than the limit"):
        area([feature(shapely.Polygon(points))])


@settings(max_examples=60)
@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9)), min_size=3, max_size=14))
def test_any_path_encloses_what_it_goes_around_an_odd_number_of_times(path):
    probes = np.random.default_rng(0).uniform(0, 9, (200, 2))
    crossed = sum(
        ((a[1] > probes[:, 1]) != (b[1] > probes[:, 1]))
        & (probes[:, 0] < a[0] + (probes[:, 1] - a[1]) * (b[0] - a[0]) / (b[1] - a[1] or 1))
        for a, b in zip(path, [*path[1:], path[0]], strict=True)
    )
    shape = enclosed_by(path)
    assert shape.is_valid
    assert np.array_equal(shapely.contains_xy(shape, probes), crossed % 2)


@pytest.mark.parametrize(
    ("slide", "files", "chosen"),
    [
        ("B7.2", ["B7.geojson"], None),
        ("B7.2.svs", ["B7.geojson"], None),
        ("B7.2.svs", ["B7.geojson", "B7.2.geojson"], "B7.2.geojson"),
        ("a.ome.tif", ["a.geojson.gz"], "a.geojson.gz"),
        ("a.ome.tif#2", ["a.geojson"], None),
        ("a.ome.tif#2", ["a.geojson", "a#2.zip"], "a#2.zip"),
        ("a.tif", ["a.geojson", "case-7/a.geojson", "case-8/a.geojson"], "case-7/a.geojson"),
        ("a.tif", ["case-8/a.geojson"], None),
        ("Up.tif", ["Up.GeoJSON"], "Up.GeoJSON"),
        ("S1.tif", ["s1.xml"], "s1.xml"),
        ("M\u00fcller.tif", ["Mu\u0308ller.xml"], "Mu\u0308ller.xml"),
    ],
)
def test_a_slide_takes_only_the_regions_of_its_own_name(
    tmp_path, monkeypatch, slide, files, chosen
):
    for name in files:
        (tmp_path / "regions" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "regions" / name).touch()
    (tmp_path / "case-7").mkdir()
    monkeypatch.chdir(tmp_path / "case-7")
    folder = RegionFolder(tmp_path / "regions", [Path(slide)])
    if chosen:
        assert folder.file_for(Path(slide)) == (tmp_path / "regions" / chosen, [])
    else:
        with pytest.raises(WhereSeeError, match="has no region file for it"):
            folder.file_for(Path(slide))


def test_a_slide_without_a_region_file_gets_no_score_and_the_others_go_on(tmp_path):
    slides, regions, out = tmp_path / "slides", tmp_path / "regions", tmp_path / "out"
    for name in "ab":
        write_patchwork(slides / f"{name}.tif", "03")
    regions.mkdir()
    (regions / "b.geojson").write_text(shapely.to_geojson(LEFT))
    a, b = score_cohort(slides, out, regions=regions, cells=False)
    assert (a.result, b.result.score) == (None, "0")
    assert "such as a.geojson, or score this slide without --regions" in a.error
    assert "has no region file" in (out / "cohort.csv").read_text(encoding="utf-8")


def test_our_export_does_not_hide_the_users_file_and_two_of_theirs_are_reported(tmp_path):
    slide = write_patchwork(tmp_path / "a.tif", "03")
    (other := tmp_path / "below").mkdir()
    write_patchwork(other / "a.tif", "33")
    score_cohort(slide, tmp_path, cells=False)
    (tmp_path / "a.xml").write_text(
        f"<Annotations>{layer('Tumor', LEFT.exterior.coords)}</Annotations>"
    )
    own, below = score_cohort(tmp_path, regions=tmp_path, cells=False)
    assert (own.result.score, own.result.provisional) == ("0", False)
    assert "has no region file for it" in below.error
    (tmp_path / "a.ndpa").touch()
    assert "could be" in score_cohort(slide, regions=tmp_path)[0].error


def test_the_faults_regions_give_their_right_answers(data):
    with open_slide(data / "faults/left0-right3.tif") as slide:

        def read(name):
            return read_regions(data / "faults" / name, slide)

        for name in ("tma-core", "outline-and-tumour", "named-dcis"):
            assert area_of(read(f"{name}.geojson"), slide.bounds).bounds[2] == 1900
        for name in ("qupath-tma.geojson", "qupath-star.geojson", "qupath-region.geojson"):
            assert [each.name for each in read(name)] == ["Tumor"]
        assert read("qupath.zip") and read("qupath.geojson.gz")
        assert not any(
            each.include
            for n in ("imagescope-layer", "asap-parent-group")
            for each in read(f"{n}.xml")
        )
        assert sum(each.shape.area for each in read("imagescope-strokes.xml")) == pytest.approx(
            1e6, rel=0.01
        )
        with pytest.raises(WhereSeeError, match="cross more often"):
            read("scribble-1000.geojson")
