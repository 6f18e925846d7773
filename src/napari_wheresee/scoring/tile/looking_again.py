"""Finding and measuring cells that the count missed, where a person says that there are some."""

import numpy as np
from scipy.spatial import KDTree

from napari_wheresee.assays import Assay
from napari_wheresee.cells.finding import CellFinder, Found, nuclei_in
from napari_wheresee.cells.table import Cells, no_cells, places_of
from napari_wheresee.geometry.boxes import Box
from napari_wheresee.geometry.regions import Area, box_around
from napari_wheresee.scoring.decision.tallying import in_area
from napari_wheresee.scoring.tile.counting import finder_window, measure_cells
from napari_wheresee.slides import Slide
from napari_wheresee.tissue.stains import optical_density, to_pixels
from napari_wheresee.tissue.survey import survey

# The finder is shown the stain this many times darker, and a peak counts from this height.
_DARKER, _LEAST_PEAK = 3, 0.2
# In µm. A nucleus that is found this near to a known one is not added.
_CLEARING = 9
# Known nuclei in a mm², under which tissue counts as bare. A tumour has several thousand.
_BARE = 1000
# In mm². A wider stroke was made at a power at which no nucleus can be seen.
_LARGEST = 1


def missed_cells(slide: Slide, area: Area, known: Cells, finder: CellFinder, assay: Assay) -> Cells:
    """Return the cells that a keener look finds in an area where hardly any are `known`."""
    box, size = box_around(area).clipped(slide.bounds), slide.pixel_size
    if not (size and 0 < box.width * box.height * size[0] * size[1] <= _LARGEST * 1e6):
        return no_cells()
    if in_area(known, area).sum() > _BARE * area.area * size[0] * size[1] / 1e6:
        return no_cells()
    window, glass = finder_window(slide, box), survey(slide).glass
    darker = to_pixels(optical_density(window.pixels, glass) * np.float32(_DARKER), glass)
    maps, features = finder.maps_and_features(darker, glass)
    cells = measure_cells(nuclei_in(maps, _LEAST_PEAK), maps, features, window, glass, assay)
    distances, _ = KDTree(places_of(known) * size).query(places_of(cells) * size)
    return np.asarray(cells[in_area(cells, area) & (distances > _CLEARING)])


def cell_at(slide: Slide, x: float, y: float, finder: CellFinder, assay: Assay) -> np.void:
    """Return the cell whose nucleus a person has pointed to, measured among its neighbours."""
    window, glass = finder_window(slide, Box.around(x, y, 2, 2)), survey(slide).glass
    maps, features = finder.maps_and_features(window.pixels, glass)
    own = *(np.subtract((x, y), window.origin) / window.step - 0.5), 1, 1
    others = nuclei_in(maps)
    is_apart = np.hypot(others.x - own[0], others.y - own[1]) * window.mpp > _CLEARING / 3
    columns = (np.append(each[is_apart], value) for each, value in zip(others, own, strict=True))
    found = Found(*(each.astype(np.float32) for each in columns))
    cell: np.void = measure_cells(found, maps, features, window, glass, assay)[-1]
    return cell
