"""Trains the bundled decoder of tile captions. See recipes/train-captioner."""

import sys
from pathlib import Path

from napari_wheresee import load_model
from napari_wheresee.models.method import BUNDLED_DECODER

import agent_data
from bundled_training.captions.decoder import write_decoder
from bundled_training.captions.examples import describe, examples_of
from bundled_training.captions.fitting import fit_decoder

TILES, STEPS = 2000, 500

if __name__ == "__main__":
    data, runs = map(Path, sys.argv[1:])
    agent_data.prepare(data, runs)
    scenes = agent_data.painted(runs, "training", agent_data.CONFIG)
    examples = [e for n in range(TILES) for e in examples_of(describe(scenes, n), load_model())]
    write_decoder(fit_decoder(examples, STEPS, seed=0), BUNDLED_DECODER)
