"""Tiles and slides that are made up from figures, so that a test reads no pixel."""

from napari_wheresee import load_model
from napari_wheresee.models.method import Choice
from napari_wheresee.scoring.decision.groups import Scope
from napari_wheresee.scoring.decision.summary import summarise
from napari_wheresee.scoring.decision.tiles import decide_tile
from napari_wheresee.scoring.results.basis import Basis
from napari_wheresee.scoring.results.count import Count
from napari_wheresee.scoring.results.measured import AgentReading, MeasuredTile, TilePiece

CLASSES = ("0", "1+", "2+", "3+")


def basis_for(assay=None, mpp=0.46, cells=True):
    model = load_model().choosing(Choice(assay, cells))
    return Basis(model.config, model.hash, (mpp, mpp), None, model.method)


def count(*cells, other=0, clustered=None, **more):
    """Five cells of a class are a cluster, unless `clustered` gives the highest class with one."""
    found = [sum(cells[at:]) >= 5 if clustered is None else at <= clustered for at in range(4)]
    by_class = dict(zip(CLASSES, map(int, cells), strict=True))
    return Count(int(sum(cells)) + other, by_class, (float(sum(cells)),) * 4, tuple(found), **more)


def reading(grade, sure=0.94, classes=4):
    """Each step away from the grade is so many times less likely."""
    odds = [((1 - sure) / 2) ** abs(at - grade) for at in range(classes)]
    return AgentReading(tuple(each / sum(odds) for each in odds))


def measured(cells=None, agent=None, place=0, island=0, tissue=1, **more):
    agent = reading(agent) if isinstance(agent, int) else agent
    return MeasuredTile(
        *(1024 * place, 0, 1024, 1024),
        tissue=tissue,
        piece=TilePiece(island),
        agent=agent,
        cells=cells,
        **more,
    )


def tile_result(cells=None, agent=None, assay=None, mpp=0.46, **more):
    return decide_tile(measured(cells, agent, **more), basis_for(assay, mpp))


def slide_result(tiles, basis=None, **scope):
    basis = basis or basis_for()
    return summarise([decide_tile(tile, basis) for tile in tiles], Scope(basis, "a", **scope))


def row(*kinds):
    """Each kind is a number of tiles, and then what `measured` takes, with the island last."""
    listed = [kind for tiles, *kind in kinds for _ in range(tiles)]
    return [measured(*kind[:2], place, *kind[2:]) for place, kind in enumerate(listed)]
