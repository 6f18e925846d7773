import json
from xml.etree import ElementTree

import pytest
import shapely
from shapely.geometry import mapping, shape

from napari_wheresee import WhereSeeError, read_regions
from napari_wheresee.geometry.regions import area_of
from napari_wheresee.importing import annotations, region_files

SQUARE = shapely.box(0, 0, 100, 100)
MARKS = ("point", "line", "dot")


def feature(geometry=SQUARE, **properties):
    return {"type": "Feature", "geometry": mapping(geometry), "properties": properties}


def imagescope(*regions):
    def region(about, *points):
        vertices = "".join(f'<Vertex X="{x}" Y="{y}"/>' for x, y in points)
        return f"<Region {about}><Vertices>{vertices}</Vertices></Region>"

    inner = "".join(region(*each) for each in regions)
    return f"<Annotations><Annotation><Regions>{inner}</Regions></Annotation></Annotations>"


@pytest.fixture
def read(tmp_path, sample):
    def read(content, encoding="utf-8"):
        text = content if isinstance(content, str) else json.dumps(content, ensure_ascii=False)
        (tmp_path / "regions").write_text(text, encoding)
        return read_regions(tmp_path / "regions", sample)

    return read


def shapes_in(path):
    """Without the product's help."""
    if path.suffix != ".xml":
        parsed = json.loads(path.read_bytes())
        features = parsed if isinstance(parsed, list) else parsed.get("features", [parsed])
        return [shape(each["geometry"]) for each in features]
    root = ElementTree.parse(path).getroot()
    tag, vertex = (
        ("Region", "Vertex") if root.tag == "Annotations" else ("Annotation", "Coordinate")
    )
    outlines = [
        [(float(each.get("X")), float(each.get("Y"))) for each in element.iter(vertex)]
        for element in root.iter(tag)
        if element.get("Type") not in ("Dot", "PointSet")
    ]
    return [shapely.Polygon(points) for points in outlines]


def test_real_files_load_with_shapelys_area_or_are_refused_as_points_and_lines(data, sample):
    paths = [each for each in (data / "formats/annotations").rglob("*") if each.is_file()]
    assert len(paths) == 23
    other_classes = ("Necrosis", "Fold", "Invborder", "benign", "cell", "(no class)")
    other_classes += ("Other", "UT", "I", "Nucleus", "CaP")
    for path in paths:
        if any(mark in path.name for mark in MARKS):
            with pytest.raises(WhereSeeError, match="only points or lines"):
                read_regions(path, sample)
        else:
            regions = read_regions(path, sample, dict.fromkeys(other_classes, "include"))
            found = [region.shape for region in regions if region.include]
            expected = sum(shapely.make_valid(each).area for each in shapes_in(path))
            assert sum(each.area for each in found) == pytest.approx(expected, rel=1e-6), path.name


def test_holes_multipolygons_and_crossed_outlines(read):
    holed = SQUARE - shapely.box(10, 10, 20, 20)
    bow_tie = shapely.Polygon([(400, 0), (500, 100), (500, 0), (400, 100)])
    regions = read([feature(holed | shapely.box(200, 0, 210, 10)), feature(bow_tie)])
    assert sorted(region.shape.area for region in regions) == [100, 2500, 2500, 9900]


def test_imagescopes_negative_regions_ellipses_and_rulers(read, sample):
    regions = read(
        imagescope(
            ('Type="1"', (0, 0), (1000, 1000)),
            ('Type="2" NegativeROA="1"', (100, 100), ("300,0", 200)),
            ('Type="4"', (0, 0), (2000, 2000)),
        )
    )
    assert area_of(regions, sample.bounds).area == pytest.approx(1e6 - 3.1416 * 5000, abs=20)


@pytest.mark.parametrize(
    ("label", "included"),
    [
        *[(label, False) for label in ("Ignore*", "DCIS", "3+ control", "Non-invasive (in situ)")],
        *[(label, False) for label in ("Non-invasive", "pre-invasive DCIS", "DCIS (not invasive)")],
        *[
            (label, False)
            for label in ("PositiveControl", "neg_ctrl2", "HER2Control", "Tumor in-situ")
        ],
        *[(label, True) for label in ("Tumor", "Region*", "Invasive, no DCIS")],
        *[
            (label, True)
            for label in ("Tumour without DCIS", "IDC (DCIS excluded)", "Microinvasive")
        ],
    ],
)
def test_a_class_or_name_can_leave_a_region_out(read, label, included):
    both = [feature(classification={"name": label, "colorRGB": -1}), feature(name=label)]
    assert [region.include for region in read(both)] == [included] * 2


def test_a_word_that_only_holds_control_is_not_taken_for_one(read):
    assert read(feature(classification="Tumor", name="Uncontrolled"))[0].include


def test_cells_are_not_regions_beside_an_annotation(read):
    cell = feature(shapely.box(200, 0, 210, 10), objectType="cell")
    assert [each.shape.area for each in read([cell, feature(objectType="annotation")])] == [10_000]


@pytest.mark.parametrize("in_hierarchy", [False, True])
def test_nested_annotations_are_read_and_nested_cells_are_not(read, sample, in_hierarchy):
    cell = feature(shapely.box(50, 50, 60, 60), objectType="cell", classification="Ignore*")
    dcis = feature(shapely.box(10, 10, 30, 30), classification="DCIS", childObjects=[cell])
    between = feature(shapely.box(5, 5, 95, 95), childObjects=[dcis, cell])
    tumour = feature(classification="Tumor", childObjects=[between])
    root = {"type": "Feature", "properties": {"objectType": "root", "childObjects": [tumour]}}
    regions = read({"root": root} if in_hierarchy else [tumour])
    assert [(each.name, each.include) for each in regions] == [("Tumor", True), ("DCIS", False)]
    assert area_of(regions, sample.bounds).area == 10_000 - 400


def test_nested_annotations_count_towards_the_limits(read, monkeypatch):
    with pytest.raises(WhereSeeError, match="recursion"):
        read('{"properties": {"childObjects": [' * 50_000 + "]}}" * 50_000)
    with pytest.raises(WhereSeeError, match="not GeoJSON"):
        read(feature(childObjects=[1]))
    for limit, cause in (("MAX_VERTICES", "9 vertices"), ("MAX_REGIONS", "9 annotations")):
        monkeypatch.setattr(annotations, limit, 9)
        with pytest.raises(WhereSeeError, match=cause):
            read(feature(childObjects=[feature()] * 9))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "latin-1"])
def test_other_encodings(read, encoding):
    assert read(feature(name="Tumeur é"), encoding)[0].name == "Tumeur é"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "it is empty"),
        ("x,y", "neither GeoJSON nor XML"),
        ('{"features": [', "Expecting value"),
        ('{"a": 1}', "not GeoJSON"),
        ("[1, 2]", "not GeoJSON"),
        ("[" * 100_000, "recursion"),
        ('{"type": "FeatureCollection", "features": []}', "no annotations"),
        ('{"type": "Polygon", "coordinates": [[[0, 0], [1, NaN], [1, 0], [0, 0]]]}', "coordinate"),
        ("<html></html>", "not of ASAP or ImageScope"),
        ("<Annotations>", "XML is damaged"),
        (imagescope(('Type="0"', (0, "x"))), "lacks a number"),
        ('<!DOCTYPE a [<!ENTITY b "c">]><Annotations>&b;</Annotations>', "not expanded"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_file_is_refused_with_its_cause(read, content, cause):
    with pytest.raises(WhereSeeError, match=f"Cannot use .*regions: .*{cause}"):
        read(content)


def test_limits(read, monkeypatch):
    monkeypatch.setattr(annotations, "MAX_VERTICES", 4)
    for content in (feature(), imagescope(('Type="0"', *[(0, 0)] * 5))):
        with pytest.raises(WhereSeeError, match="limit of 4 vertices"):
            read(content)
    monkeypatch.setattr(region_files, "MAX_BYTES", 2**20)
    with pytest.raises(WhereSeeError, match="limit of 1 MB"):
        read(" " * 2**20 + "[]")


def test_the_regions_in_an_asap_export_of_format_1_open(frozen, sample):
    tumour, left_out = read_regions(frozen / "results-v1.xml", sample)
    assert (tumour.include, len(tumour.rings), left_out.include) == (True, 2, False)
