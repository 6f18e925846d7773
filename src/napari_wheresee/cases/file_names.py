"""Reading case, block and stain from file names, by a pattern such as {case}_{block}_{stain}."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from napari_wheresee.assays import ASSAYS
from napari_wheresee.assays.stains import GUIDES, stain_named
from napari_wheresee.cohort.index import Expected
from napari_wheresee.cohort.sheet import Listing
from napari_wheresee.cohort.worklist import name_in
from napari_wheresee.common.case_names import case_key, plain_name
from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.slides.finding import names_of

_GAP, _MOST_STARS = r"[-_ .,;]+", 2
_SPELLINGS = {
    *(name for each in ASSAYS.values() for name in (each.marker, *each.other_names)),
    *(name for guide, others in GUIDES.items() for name in (guide, *others)),
}
# The longest first, and with any mark between their letters, as in Ki-67 and H&E.
_STAINS = "|".join(
    "[-_ &+]?".join(name) for name in sorted(set(map(plain_name, _SPELLINGS)), key=len)[::-1]
)
_FIELDS = {
    "{case}": r"(?P<case>[^/]+?)",
    "{block}": r"(?P<block>[A-Z][0-9]{0,2}|[0-9]{1,2}[A-Z])",
    "{stain}": rf"(?P<stain>{_STAINS})(?![^\W_])",
    "*": r"[^/]*?",
}
_LIKELY = (
    "{case}_{block}_{stain}*",
    "{case}_{block}_*_{stain}*",
    "{case}_{stain}_{block}",
    "{stain}_{case}_{block}",
    "{case}/{block}_{stain}*",
    "{case}_{stain}*",
    "{stain}_{case}",
    "{case}/{stain}*",
    "{stain}/{case}",
)


def rows_by_pattern(pattern: str, folder: Path, slides: Sequence[Path]) -> list[Expected]:
    """Return a sheet's row for each slide whose name fits. An underscore stands for any gap."""
    expression, rows = _compile_pattern(pattern.strip()), []
    for slide in slides:
        name = name_in(folder, slide)
        stem = "/".join((*name.split("/")[:-1], names_of(slide)[-1]))
        if found := expression.search(stem):
            block = found.groupdict().get("block", "")
            listing = Listing(found["case"].strip(), stain_named(found["stain"]), None, block)
            rows.append(listing.expected(name, slide))
    return rows


def likely_pattern(folder: Path, slides: Sequence[Path]) -> str | None:
    """Return the pattern that puts most slides into cases without a stain twice in a block."""

    def grouped(pattern: str) -> int:
        rows = rows_by_pattern(pattern, folder, slides)
        stains = Counter((case_key(each.case), case_key(each.block), each.assay) for each in rows)
        sizes = Counter(case for case, _, _ in stains)
        return sum(sizes[key[0]] > 1 if copies == 1 else -copies for key, copies in stains.items())

    best = max(_LIKELY, key=grouped)
    return best if grouped(best) > 0 else None


def _compile_pattern(pattern: str) -> re.Pattern[str]:
    parts = re.split(rf"(\{{[a-z]*\}}|\*|{_GAP})", pattern)
    counts = Counter(part for part in parts if part.startswith(("{", "*")))
    is_sound = counts["{case}"] == counts["{stain}"] == 1 and counts["{block}"] < 2
    if not is_sound or counts.keys() - _FIELDS.keys() or counts["*"] > _MOST_STARS:
        raise WhereSeeError(
            "A pattern needs one {case} and one {stain}. It may have a {block}, and * for any text."
        )
    pieces = (_FIELDS.get(e) or (_GAP if re.fullmatch(_GAP, e) else re.escape(e)) for e in parts)
    return re.compile(rf"(?:^|/){''.join(pieces)}$", re.IGNORECASE)
