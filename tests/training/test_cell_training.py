import runpy
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.numpy import load_file

from napari_wheresee.common.progress import unreported
from napari_wheresee.networks.trainable import with_weights
from napari_wheresee.training.checkpoint import Checkpoint

from bundled_training.cells import batches, loop
from bundled_training.cells.networks import FLOAT_FINDER, FloatNetwork
from bundled_training.cells.quantising import in_bytes, quantise
from bundled_training.cells.samples import Samples
from bundled_training.sections.canvas import Canvas, outlined_nuclei
from bundled_training.sections.outlines import Outlines
from bundled_training.sections.section import Label


@pytest.fixture(scope="module")
def recipe():
    return runpy.run_path(str(Path(__file__).parents[2] / "recipes/cell_data.py"))


def test_training_lowers_the_loss_and_a_stopped_run_ends_the_same(recipe, tmp_path, monkeypatch):
    monkeypatch.setattr(batches, "PIXELS", 100_000)
    monkeypatch.setattr(batches, "KEPT", 12)
    monkeypatch.setattr(batches, "NEW", 1)
    monkeypatch.setattr(loop, "SAVE_EVERY", 10)
    section = next(recipe["drawn"]())
    canvas = Canvas.of(section, outlined_nuclei(section.nuclei), np.random.default_rng(0))

    def trained(name, progress):
        torch.manual_seed(0)
        checkpoint = Checkpoint(tmp_path / name, "run")
        samples = Samples([canvas])
        return loop.train(FloatNetwork(), samples, 30, checkpoint, progress, 0.03).state_dict()

    def stop(_stage, done, *_):
        if done == 12:
            raise KeyboardInterrupt

    losses = []
    whole = trained("a", lambda *step: losses.append(sum(step[3].values())))
    first, last = np.mean(losses[:10]), np.mean(losses[-10:])
    assert last < 0.9 * first
    with pytest.raises(KeyboardInterrupt):
        trained("b", stop)
    assert all(torch.equal(whole[name], value) for name, value in trained("b", unreported).items())


def test_outlines_leave_their_surroundings_unlabelled():
    outlines = Outlines(rest="other", tumour=("500 500 100",), unknown=("0 0 100 0 0 100",))
    labels = outlines.labels(np.zeros((500, 500), np.float32))
    assert labels[250, [250, 310, 400]].tolist() == [Label.TUMOUR, Label.UNKNOWN, Label.OTHER]
    assert labels[5, 5] == Label.UNKNOWN


def test_no_case_is_in_two_folds_and_every_core_is_in_one(recipe, data):
    cases = [case for fold in recipe["FOLDS"].values() for case in fold]
    assert len(cases) == len(set(cases))
    assert {row["case"] for row in recipe["rows_of"](data / "her2-cores")} <= set(cases)


def test_every_nucleus_of_a_montage_keeps_its_own_centre(recipe, data):
    for section in recipe["nuinsseg"](data):
        nuclei = outlined_nuclei(section.nuclei)
        under = section.nuclei[np.rint(nuclei.y).astype(int), np.rint(nuclei.x).astype(int)]
        assert np.mean(under == np.arange(len(under)) + 1) > 0.97


def test_a_quantised_finder_gives_the_trained_ones_maps_of_other_tiles(recipe):
    section = next(recipe["drawn"]())
    samples = Samples(
        [Canvas.of(section, outlined_nuclei(section.nuclei), np.random.default_rng(0))]
    )
    *seen, unseen = (samples.draw(np.random.default_rng(n)).stains for n in range(25))
    trained = with_weights(FloatNetwork(), load_file(FLOAT_FINDER))
    finder = quantise(trained, torch.from_numpy(np.stack(seen)))
    stains = torch.from_numpy(unseen)[None]
    for ours, theirs in zip(finder(in_bytes(stains)), trained(stains), strict=True):
        assert (ours - theirs).std() < 0.1 * theirs.std()
