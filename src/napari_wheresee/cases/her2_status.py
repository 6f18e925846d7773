"""A breast case's final HER2 status from its stain and dual-probe ISH, after ASCO/CAP 2018."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from napari_wheresee.assays.her2_breast import Her2Breast
from napari_wheresee.common.case_names import case_key
from napari_wheresee.review.ish_count import IshCount, SignedIsh, two_decimals

ASSAY = Her2Breast.name


class Status(StrEnum):
    """A final HER2 status. A case has the first that any block has. Tables hold the values."""

    POSITIVE = "positive"
    DISCORDANT = "discordant"
    AWAITS_RECOUNT = "awaits a second ISH count"
    AWAITS_ISH = "awaits ISH"
    NOT_SIGNED = "not signed"
    INDETERMINATE = "indeterminate"
    NEGATIVE = "negative"


class Her2Slide(NamedTuple):
    block: str
    is_signed: bool
    # None if it is not signed, or cannot be determined.
    score: str | None
    ish: SignedIsh | None


@dataclass(frozen=True)
class BlockStatus:
    block: str
    score: str | None
    ish: SignedIsh | None
    status: Status

    @property
    def count(self) -> IshCount | None:
        return self.ish.count if self.ish else None

    @property
    def warning(self) -> str | None:
        group = self.count and group_of(self.count)
        if self.status is Status.AWAITS_ISH:
            return "HER2 is 2+ and awaits ISH."
        if self.status is Status.AWAITS_RECOUNT:
            return f"ISH group {group} with IHC 2+ needs a second observer's count."
        if (group, self.score) in ((1, "0"), (1, "1+"), (5, "3+")):
            return f"IHC {self.score} and ISH group {group} disagree. Review both."
        return None

    @property
    def comment(self) -> str | None:
        is_negative = self.status is Status.NEGATIVE
        return _COMMENTS.get(group_of(self.count)) if self.count and is_negative else None


_COMMENTS = {
    2: "The ratio is 2.0 or more, but there are fewer than 4.0 HER2 signals a cell. Little shows "
    "that such tumours answer to HER2 therapy, so without IHC 3+ they count as negative.",
    3: "There are 6.0 or more HER2 signals a cell at a ratio under 2.0. Few such tumours have been "
    "studied, and with IHC 0 or 1+ they count as negative.",
    4: "There are from 4.0 to under 6.0 HER2 signals a cell at a ratio under 2.0. Without IHC 3+ "
    "this counts as negative. Near a cut-off, another test of this specimen may differ by chance.",
}


def group_of(count: IshCount) -> int:
    copies = count.her2_per_cell
    if count.ratio >= 2:
        return 1 if copies >= 4 else 2
    return 3 if copies >= 6 else 4 if copies >= 4 else 5


def status_of(score: str | None, count: IshCount | None) -> Status:
    """Return a block's status from its signed score (None if indeterminate) and its ISH."""
    if count is None:
        by_stain = {"3+": Status.POSITIVE, "2+": Status.AWAITS_ISH, None: Status.INDETERMINATE}
        return by_stain.get(score, Status.NEGATIVE)
    if (group := group_of(count)) == 1:
        return Status.POSITIVE
    if group == 5:
        return Status.DISCORDANT if score == "3+" else Status.NEGATIVE
    if score != "2+":
        return status_of(score, None)
    if not count.is_recounted:
        return Status.AWAITS_RECOUNT
    return Status.POSITIVE if group == 3 else Status.NEGATIVE


def block_statuses(slides: Iterable[Her2Slide]) -> list[BlockStatus]:
    """Return each block's status. Its slides share its ISH. One without a block stands alone."""
    blocks = defaultdict[str | int, list[Her2Slide]](list)
    for number, each in enumerate(slides):
        blocks[case_key(each.block) or number].append(each)
    found = []
    for own in blocks.values():
        score = max(filter(None, (each.score for each in own)), default=None)
        ish = max(filter(None, (each.ish for each in own)), key=lambda e: e.at, default=None)
        status = status_of(score, ish.count if ish else None)
        if status in (Status.NEGATIVE, Status.INDETERMINATE) and not all(e.is_signed for e in own):
            status = Status.NOT_SIGNED
        found.append(BlockStatus(own[0].block, score, ish, status))
    return found


def final_status(blocks: Iterable[BlockStatus]) -> Status | None:
    return min((each.status for each in blocks), key=[*Status].index, default=None)


def in_words(count: IshCount) -> str:
    her2, cep17, ratio = map(two_decimals, (count.her2_per_cell, count.cep17_per_cell, count.ratio))
    return f"Ratio {ratio}, group {group_of(count)}: {her2} HER2 and {cep17} CEP17 signals a cell."
