"""Tiles and glimpses as CSV."""

import codecs
import csv
import io
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from napari_wheresee.common.files import write_text
from napari_wheresee.exporting.format import Format, Request
from napari_wheresee.exporting.result_fields import core_fields, result_fields
from napari_wheresee.exporting.shapes import FORMAT_VERSION
from napari_wheresee.review.findings import Findings
from napari_wheresee.scoring.results.decided import SlideResult, TileResult, Verdict

Row = dict[str, Any]

_TILE = ("tile", "x", "y", "width", "height", "tissue", "score", "machine_score", "confidence")
_ABOUT_TILE = ("caption", "reason", "review", "guided", "review_reason", "reviewer", "reviewed_at")
_OF_READERS = ("agent_score", "count_score", "ultralow", "reason_code")
_OF_CELLS = ("cells", "tumour_cells", "positive", "h_score")
DOUBT_COLUMNS = ("plausible", "to_settle", "warning_codes")
_GLIMPSE = ("tile", "step", "x", "y", "width", "height", "guided")
_FORMULA_STARTS = ("=", "+", "-", "@", "\uff1d", "\uff0b", "\uff0d", "\uff20")


def write_table(
    path: Path, columns: Sequence[str], rows: Iterable[Row], added: Sequence[str] = ()
) -> None:
    """Write a CSV file. `added` columns follow the version, so released ones keep their places."""
    text = io.StringIO()
    writer = csv.DictWriter(text, [*columns, "format_version", *added], extrasaction="ignore")
    writer.writeheader()
    for row in rows:
        cells = {name: as_text(value) for name, value in row.items()}
        writer.writerow(cells | {"format_version": FORMAT_VERSION})
    # The mark tells a spreadsheet that this is UTF-8.
    write_text(path, "\ufeff" + text.getvalue())


def as_text(value: object) -> object:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    risky = isinstance(value, str) and value.lstrip().startswith(_FORMULA_STARTS)
    return f"'{value}" if risky else value


def count_figures(result: SlideResult | TileResult) -> Row:
    row = {name: getattr(result, name) for name in _OF_READERS}
    if (count := result.cells) and count.counted:
        figures = count.total, count.tumour, count.positive, count.h_score
        row |= dict(zip(_OF_CELLS, figures, strict=True))
        row |= {f"cell_share_{name}": share for name, share in (count.shares or {}).items()}
        for name, (low, high) in (count.intervals or {}).items():
            row |= {f"cell_share_{name}_low": low, f"cell_share_{name}_high": high}
    return row


def doubt_figures(result: Verdict) -> Row:
    figures = "; ".join(result.plausible), result.to_settle, " ".join(result.warning_codes)
    return dict(zip(DOUBT_COLUMNS, figures, strict=True))


def count_columns(rows: Iterable[Row]) -> list[str]:
    shares = dict.fromkeys(name for row in rows for name in row if name.startswith("cell_share_"))
    return [*_OF_READERS, *_OF_CELLS, *shares]


def tile_rows(findings: Findings) -> tuple[list[str], list[str], list[Row]]:
    """Return the tiles' first columns, the columns added later and the rows, for `write_table`."""
    rows, about = [], result_fields(findings)
    for entry in findings.entries:
        tile, decision = entry.shown, entry.decision
        row: Row = {"tile": entry.number, **tile.box._asdict(), "tissue": tile.tissue}
        row |= {"score": entry.score, "machine_score": entry.machine.score}
        row |= {"confidence": entry.confidence, "caption": entry.caption, "reason": tile.reason}
        row |= {"review": entry.state, "guided": bool(entry.guided)} | count_figures(tile)
        row |= about | {"control": entry.in_control} | core_fields(findings, entry.machine)
        row["machine_caption"] = tile.caption if entry.caption != tile.caption else None
        row |= doubt_figures(tile)
        if decision:
            row |= {"review_reason": decision.reason, "reviewer": decision.by}
            row["reviewed_at"] = decision.at and decision.at.isoformat()
        rows.append(row | {f"p_{k}": chance for k, chance in (tile.probabilities or {}).items()})
    added = [*count_columns(rows), "control", "machine_caption", *about, *core_fields(findings)]
    return [*_TILE, *_chance_columns(findings), *_ABOUT_TILE], [*added, *DOUBT_COLUMNS], rows


def _write_glimpses(path: Path, findings: Findings) -> None:
    about = result_fields(findings)
    rows = (
        {"tile": entry.number, "step": step, "x": glimpse.x, "y": glimpse.y}
        | {"width": glimpse.boxes[0].width, "height": glimpse.boxes[0].height}
        | {"guided": bool(entry.guided), **about}
        | {f"p_{k}": p for k, p in zip(entry.basis.model.classes, glimpse.chances, strict=False)}
        for entry in findings.entries
        for step, glimpse in enumerate(entry.shown.glimpses, 1)
    )
    write_table(path, [*_GLIMPSE, *_chance_columns(findings)], rows, [*about])


def _chance_columns(findings: Findings) -> list[str]:
    classes = (
        name for e in findings.entries if e.basis.has_agent for name in e.basis.model.classes
    )
    return [f"p_{name}" for name in dict.fromkeys(classes)]


def has_heading(head: bytes, columns: Sequence[str]) -> bool:
    """Return whether a file's first bytes are those of our table with these first columns."""
    starts = head.removeprefix(codecs.BOM_UTF8).startswith(",".join(columns).encode())
    return starts and b",format_version" in head


def _glimpses_beside(path: Path) -> Path:
    return path.with_name(f"{path.stem.removesuffix('.tiles')}.glimpses.csv")


def _write(request: Request) -> None:
    columns, added, rows = tile_rows(request.findings)
    write_table(request.path, columns, rows, added)
    _write_glimpses(_glimpses_beside(request.path), request.findings)


FORMAT = Format(
    ".csv",
    "Tables of tiles and glimpses",
    _write,
    lambda head: has_heading(head, _TILE) or has_heading(head, _GLIMPSE),
    lambda path: [_glimpses_beside(path)],
)
