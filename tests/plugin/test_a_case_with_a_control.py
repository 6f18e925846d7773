import csv
import gzip
import json
import re
from collections import Counter

from reviews import write_patchwork

from napari_wheresee.exporting.layers.cell_layers import CELL_LAYER
from napari_wheresee.scoring.results.wording import cell_shares


def on_screen(user):
    user.turn_to(user.slide_page)
    page = user.slide_page
    return [user.headline, page.headline.why.text(), user.standing], page.shares.count


def test_the_screen_the_report_and_the_files_agree_from_opening_to_export(user, tmp_path):
    path = write_patchwork(tmp_path / "case.tif", "0+.3")
    user.open(path)
    user.press("W")
    form, page = user.form, user.slide_page
    assert user.headline == "Is there a control?"
    assert "the result is 3+. Without the piece that reads 3+, it is 0." in page.headline.why.text()
    user.do("is a control")
    user.choose("No piece is a control")
    assert (user.headline[:7], "control" in " ".join(user.to_do)) == ("HER2 3+", False)
    user.press("u")
    user.set_final("3+")
    user.type(form["name"], "A. Name")
    user.click(form.sign)
    assert (user.review.signed, user.to_do[0]) == (None, "Say whether a piece is a control.")

    user.press("u")
    user.do("is a control")
    user.choose("The 3+ tissue")
    assert (user.slide_page.headline.title.text(), form.value.result.name) == (
        "HER2 0+, or 1+",
        "0+",
    )
    assert ("To settle it, " in page.headline.toolTip(), form.sign.text()) == (True, "Sign off")
    marked = on_screen(user)[1]

    user.click(user.show_cells().tumour.brushes[False])
    user.drag((150, 300), (500, 320), (850, 300))
    brushed = page.shares.count
    assert (brushed.total, brushed.tumour < marked.tumour - 30) == (marked.total, True)
    with user.sliding("partial", 0.35):
        assert user.cell_tools.cut_offs.about.text().startswith("About 0:")
    moved = page.shares.count
    assert (moved.tumour, moved.positive < brushed.positive) == (brushed.tumour, True)

    user.show_cells(False)
    user.pick(form["controls"], "Controls adequate")
    user.type(form["percent"], "2,5 %")
    user.open_details()
    user.type(user.details.case["accession"], "S26-4711")
    user.click(form.sign)
    texts, count = signed = on_screen(user)
    assert (texts[0], count, user.review.signed.despite) == ("HER2 0+", moved, ())
    assert (texts[2], "S26-4711" in user.details.summary.text()) == ("Slide: 0+, signed", True)
    user.quit()

    user.start_napari()
    user.open(path)
    user.settle()
    assert on_screen(user) == signed
    for name, kind in [
        ("a.html", "Report"),
        ("a.csv.gz", "Table of cells, and the tumour's outline"),
        ("a.geojson.gz", "Cells for QuPath"),
        ("a.wheresee", "napari layers"),
    ]:
        user.export(tmp_path / name, kind)

    page = (tmp_path / "a.html").read_text("utf-8")
    report = " ".join(re.sub("<[^>]*>", " ", page).split())
    shares, intervals = zip(*cell_shares(count).values(), strict=True)
    for words in (
        *texts[:2],
        f"{count.tumour:,} of {count.total:,} cells are tumour.",
        "Tumour cells " + " ".join(f"{each:,}" for each in count.by_class.values()),
        f"Share {' '.join(shares)} 95% interval {' '.join(intervals)}",
        "Control 1 reads 3+, as it should.",
        "by the reader: 2.5%",
        "S26-4711",
        "partial 0.35",
    ):
        assert words in report
    assert ('alt="Control 1"' in page, "rovisional" in report) == (True, False)

    with gzip.open(tmp_path / "a.csv.gz", "rt") as file:
        rows = list(csv.DictReader(file))
    tumour = Counter(row["class"] for row in rows if row["tumour"] == "1")
    assert (len(rows), tumour) == (count.total, +Counter(count.by_class))
    assert {(row["assay"], row["final_result"]) for row in rows} == {("her2-breast", "0+")}
    detections = json.loads(gzip.decompress((tmp_path / "a.geojson.gz").read_bytes()))
    kinds = Counter(each["properties"]["classification"]["name"] for each in detections["features"])
    assert (kinds["Tumor: 1+"], detections["final_result"]) == (count.by_class["1+"], "0+")
    reopened = user.viewer.open(tmp_path / "a.wheresee", plugin="napari-wheresee")
    (cells,) = (layer for layer in reopened if layer.name.startswith(CELL_LAYER))
    assert (len(cells.data), cells.features["tumour"].sum()) == (count.total, count.tumour)
