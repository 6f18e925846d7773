import re
from dataclasses import replace

import numpy as np
import pytest
from images import AREAS
from made_up import basis_for

from napari_wheresee import load_model, score_slide, score_tile
from napari_wheresee.assays import ASSAYS
from napari_wheresee.captions.phrases import Phrase, text_of
from napari_wheresee.captions.tiles.checks import claims_that_fit_the_count
from napari_wheresee.captions.tiles.claims import CAUTIONS, KINDS, WORDING, Claim
from napari_wheresee.captions.tiles.decoding import Observed
from napari_wheresee.captions.tiles.facts import facts_of
from napari_wheresee.captions.tiles.layout import Grid, layout_of
from napari_wheresee.captions.tiles.measures import Measures
from napari_wheresee.captions.tiles.writing import write_phrases
from napari_wheresee.cells.table import no_cells
from napari_wheresee.models.folder import caption_decoder
from napari_wheresee.scoring.decision.synopsis import write_caption
from napari_wheresee.scoring.results.count import Count
from napari_wheresee.scoring.results.decided import SlideResult, TileResult
from napari_wheresee.tissue.mask import tissue_mask

from bundled_training.captions.decoder import write_decoder
from bundled_training.captions.examples import Example
from bundled_training.captions.fitting import fit_decoder

BREAST, MPP = ASSAYS["her2-breast"], 3.68
ROWS, COLUMNS = np.indices((128, 128))
FROM_CENTRES = np.hypot(ROWS % 32 - 16, COLUMNS % 32 - 16)
NOWHERE = np.zeros((128, 128), bool)
LOOKS = np.array([(16, 16), (48, 16), (16, 80), (112, 16), (80, 112), (112, 112)])


def facts(
    tumour,
    stained=True,
    glass=NOWHERE,
    crowd=NOWHERE,
    grade=2,
    cytoplasm=0,
    apart=3,
    stronger=NOWHERE,
):
    """Tumour cells 11 µm apart, sparse stroma, and a crowd 7 µm apart."""

    def every(step):
        return (ROWS % step == 0) & (COLUMNS % step == 0) & ~glass

    is_tumour = tumour & every(apart) & ~crowd
    y, x = np.nonzero(is_tumour | (~tumour & every(9)) | (crowd & every(2)))
    cells = no_cells(len(x))
    cells["tumour"], cells["grade"] = is_tumour[y, x], grade * (stained & is_tumour)[y, x]
    cells["grade"] += (stronger & is_tumour)[y, x]
    cells["darkness"], cells["completeness"] = (0, 0.15, 0.45, 1.3)[grade], 0.9
    cells["cytoplasm"] = cytoplasm
    overview = np.repeat(np.float32(0.3 * ~glass)[..., None], 3, axis=2)
    grid = Grid(x, y, 128, MPP)
    layout = layout_of(grid, cells["tumour"], tissue_mask(overview), ~NOWHERE)
    return facts_of(cells, grid, layout, LOOKS, grade, BREAST)


def borne_out(found, claims):
    return {claim.name for claim in claims_that_fit_the_count(found) & {*claims}} - {"SILENT"}


NESTS = FROM_CENTRES < 9
CORNER = (ROWS < 32) & (COLUMNS < 32)


@pytest.mark.parametrize(
    ("stained", "claims"),
    [
        (True, {"MOST", "UNIFORM"}),
        (COLUMNS < 64, {"HALF", "PATCHY"}),
        ((ROWS + COLUMNS) % 2 == 0, {"HALF", "MOST", "UNIFORM"}),
        (COLUMNS < 32, {"MINORITY", "PATCHY"}),
    ],
)
def test_extent_and_spread_are_held_to_the_count(stained, claims):
    assert borne_out(facts(NESTS, stained), (*KINDS["extent"], *KINDS["spread"])) == claims


@pytest.mark.parametrize(
    ("tissue", "cautions"),
    [
        ({}, set()),
        ({"cytoplasm": 0.3}, {"CYTOPLASM"}),
        ({"crowd": (ROWS > 100) & (COLUMNS > 100)}, {"LYMPHOCYTES"}),
        ({"glass": COLUMNS > 86}, {"EDGE"}),
        ({"tumour": NESTS & (ROWS < 32) & (COLUMNS < 64)}, {"LITTLE_TUMOUR"}),
    ],
)
def test_a_caution_needs_its_cause(tissue, cautions):
    asked = (Claim.CYTOPLASM, Claim.LYMPHOCYTES, Claim.EDGE, Claim.LITTLE_TUMOUR)
    assert borne_out(facts(**{"tumour": NESTS} | tissue), asked) == cautions


def test_a_stronger_patch_in_even_staining_may_be_called_patchy():
    assert borne_out(facts(NESTS, stronger=CORNER), KINDS["spread"]) == {"UNIFORM", "PATCHY"}


def test_only_the_counts_own_darkness_may_be_named():
    named = [borne_out(facts(NESTS, grade=grade), KINDS["darkness"]) for grade in range(4)]
    assert named == [{"UNSTAINED"}, {"FAINT"}, {"MODERATE"}, {"INTENSE"}]


def observed(found, agent_grade=None):
    grade = found.staining.grade if agent_grade is None else agent_grade
    return Observed([Measures(0.5, 0.3, 0.1, 2)] * 6, np.eye(4)[grade], found)


def written(decoder, found, agent_grade=None):
    return write_phrases(decoder, observed(found, agent_grade))


@pytest.fixture(scope="module")
def taught(tmp_path_factory):
    """A decoder that has seen four tiles, with the facts of the first three."""
    plain = {caution.name.lower(): Claim.SILENT for caution in CAUTIONS}
    staining = {"darkness": Claim.MODERATE, "completeness": Claim.COMPLETE}
    tiles = [
        (facts(NESTS, grade=0), {"darkness": Claim.UNSTAINED}),
        (facts(NESTS), staining | {"extent": Claim.MOST, "spread": Claim.UNIFORM}),
        (facts(NESTS, COLUMNS < 64), staining | {"extent": Claim.HALF, "spread": Claim.PATCHY}),
        (
            facts(NESTS, grade=0, stronger=CORNER),
            {"darkness": Claim.UNSTAINED, "spread": Claim.PATCHY},
        ),
    ]
    seen = [Example.of_count(observed(found), plain | claims) for found, claims in tiles]
    write_decoder(fit_decoder(seen, 60, 0), path := tmp_path_factory.mktemp("decoder") / "weights")
    return caption_decoder(path), [found for found, _ in tiles[:3]]


def test_the_few_stained_cells_of_a_zero_are_named_if_they_lie_together(taught):
    apart = (ROWS % 33 == 15) & (COLUMNS % 33 == 15)
    together, scattered = (facts(NESTS, grade=0, stronger=each) for each in (CORNER, apart))
    *_, last = written(taught[0], together)
    assert (last.text, last.attended) == ("A few cells stain, in patches.", (0,))
    assert scattered.at_least[0] * scattered.arrangement.tumour > 5
    assert text_of(written(taught[0], scattered)).endswith("staining.")


def test_training_teaches_the_claims_and_their_glimpses(taught):
    decoder, tiles = taught
    none, _, patchy = (written(decoder, each) for each in tiles)
    assert text_of(none) == "Little or no membrane staining."
    assert text_of(patchy).endswith("staining in about half of the tumour cells. It is patchy.")
    assert patchy[0].attended == (0, 1, 2)


def test_what_the_decoder_never_learnt_is_not_said_against_the_count(taught):
    decoder, _ = taught
    assert written(decoder, facts(NESTS, grade=3))[0].text == "Intense,"
    few = text_of(written(decoder, facts(NESTS, COLUMNS < 32)))
    assert "in a minority of the tumour cells" in few


def test_stain_all_through_the_tumour_is_not_said_to_be_in_most_of_its_cells(taught):
    decoder, (_, whole, _) = taught
    texts = [
        text_of(written(decoder, whole._replace(at_least=(share, share, 0))))
        for share in (0.9, 0.3, 0.1)
    ]
    assert "staining in most tumour cells." in texts[0]
    assert "staining scattered through most of the tumour." in texts[1]
    assert "staining in a tenth of the tumour cells or fewer." in texts[2]


@pytest.mark.parametrize(
    ("agent", "ending"),
    [(1, "sees less staining."), (2, "uniformly spread."), (3, "sees more staining.")],
)
def test_the_caption_says_where_the_agent_differs_from_the_count(taught, agent, ending):
    decoder, (_, whole, _) = taught
    assert text_of(written(decoder, whole, agent)).endswith(ending)


@pytest.mark.parametrize(
    ("share", "words"), [(0.6, "Weak to moderate,"), (0.3, "Partly moderate,")]
)
def test_a_darkness_that_few_of_the_stained_cells_reach_is_given_as_a_range(taught, share, words):
    decoder, (_, whole, _) = taught
    mixed = whole._replace(staining=whole.staining._replace(share=share))
    assert written(decoder, mixed)[0].text == words


def test_a_counted_tile_is_described_by_its_tumour_and_an_uncounted_one_by_its_glimpses(sample):
    counted, alone = (score_tile(sample, *AREAS["3+"], cells=each) for each in (True, False))
    assert "Intense, mainly complete membrane staining in most tumour cells." in counted.caption
    assert all(phrase.attended for phrase in counted.phrases)
    assert "glimpses" in alone.caption


def test_a_slide_gets_a_paragraph_with_its_counts_figures(sample):
    result = score_slide(sample, load_model())
    assert result.caption.startswith(f"HER2, breast: {result.score}, ")
    assert f"Tumour cells: {result.cells.tumour:,}. Staining: " in result.caption
    assert "Distribution: patchy." in result.caption


def paragraph(tiles, count):
    result = SlideResult("", score="2+", category=BREAST.category("2+"), tiles=tiles, cells=count)
    return write_caption(result, basis_for())


def counted_tile(cells, *claims, score="2+"):
    count = Count(cells, {"0": 0, "1+": 0, "2+": cells, "3+": 0}, (), ())
    phrases = tuple(Phrase(WORDING[claim], ()) for claim in claims)
    return TileResult(0, 0, 1, 1, score=score, phrases=phrases, cells=count)


@pytest.mark.parametrize(
    ("claims", "other_score", "words"),
    [
        ((), "2+", []),
        ((), "1+", ["patchy"]),
        ((Claim.UNIFORM,), "2+", ["uniform"]),
        ((Claim.UNIFORM,), "1+", ["patchy"]),
        ((Claim.PATCHY,), "2+", ["patchy"]),
    ],
)
def test_the_paragraph_names_a_distribution_only_on_evidence(claims, other_score, words):
    tiles = (counted_tile(500, *claims), counted_tile(500, score=other_score))
    text = paragraph(tiles, counted_tile(1000).cells)
    assert re.findall(r"Distribution: (\w*)", text) == words


def test_the_paragraph_repeats_only_what_much_of_the_tumour_shows():
    tiles = (
        counted_tile(900, Claim.UNIFORM, Claim.CYTOPLASM),
        counted_tile(100, Claim.PATCHY, Claim.EDGE),
    )
    count = replace(tiles[0].cells, by_class={"0": 0, "1+": 250, "2+": 750, "3+": 0})
    assert paragraph(tiles, count) == (
        "HER2, breast: 2+, equivocal: needs in-situ hybridisation (ISH). Tumour cells: 1,000. "
        "Staining: 2+ in 75%, 1+ in 25%. Distribution: uniform. "
        "May mislead: brown cytoplasm."
    )
