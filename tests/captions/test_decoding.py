import itertools

import pytest
import torch
from tiny_bags import SIZES

from napari_wheresee.captions.bags import attention
from napari_wheresee.captions.bags.beam import beam_search
from napari_wheresee.captions.bags.decoder import BagDecoder
from napari_wheresee.captions.bags.words import Words


def searched(table, width, longest, banned=lambda _: ()):
    """With a table of each token's chances after the one before."""

    def step(previous, state):
        return table[previous].log(), previous[:, None], state

    return beam_search(step, torch.zeros(1, 1), width, longest, banned)


def test_a_wide_beam_finds_the_likeliest_caption_and_keeps_its_attention():
    torch.manual_seed(1)
    table = torch.randn(4, 4).mul(2).softmax(dim=1)
    every = [each for n in (1, 2, 3) for each in itertools.product((1, 2, 3), repeat=n)]
    every.sort(key=lambda tokens: -table[(0, *tokens), (*tokens, 0)].prod())
    found = searched(table, 27, 3)
    assert [each.tokens for each in found] == every[:1]
    assert all(torch.cat(f.attention).tolist() == [0, *f.tokens[:-1]] for f in found)


def test_a_decoder_that_would_loop_is_made_to_move_on():
    words = Words.learnt_from(["in the epithelium " + "x " * 40])
    assert words.vocabulary == ("", ".", "epithelium", "in", "the", "x")
    table = torch.full((6, 6), 1e-9)
    table[(0, 3, 4, 2, 1), (3, 4, 2, 3, 0)] = 1
    table[2, 1] = 0.1
    short = lambda tokens: [0] if len(tokens) < 12 else []  # noqa: E731

    def loops(banned):
        (best,) = searched(table, 3, 30, banned)
        return " ".join(words.vocabulary[t] for t in best.tokens).count("in the epithelium")

    assert loops(short) > 2
    assert loops(lambda tokens: [*short(tokens), *words.repeating(tokens)]) == 1
    assert not list(words.repeating((5,) * 10)), "a training caption repeats this run"


def test_text_keeps_its_spelling_and_falls_into_phrases():
    text = "Ki-67 is 2.5%, HER2 3+ (see Fig). the margin: clear"
    words = Words.learnt_from([text, "The margin."])
    phrases = [phrase for phrase, _ in words.phrases(words.encode(text)[:-1])]
    assert phrases == ["Ki-67 is 2.5%,", "HER2 3+ (see Fig).", "The margin:", "clear."]


def test_padding_and_chunking_change_nothing(monkeypatch):
    torch.manual_seed(0)
    decoder = BagDecoder(Words.learnt_from(["a b c"]), 5, SIZES).eval()
    features, tokens = torch.randn(1, 9, 5), torch.tensor([[2, 3, 0]])

    def outcome(bag, count):
        decoder.zero_grad()
        logits = decoder(bag, torch.arange(bag.shape[1])[None] < count, tokens)
        logits.square().sum().backward()
        return [*logits.flatten().tolist(), *decoder.attention.key.weight.grad.flatten().tolist()]

    alone = outcome(features[:, :7], 7)
    assert outcome(features, 9) != pytest.approx(alone, abs=1e-4)
    monkeypatch.setattr(attention, "CHUNK", 2)
    assert outcome(features, 7) == pytest.approx(alone, abs=1e-4)
