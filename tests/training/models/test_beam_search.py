import itertools

import pytest
import torch
from torch import tensor

from boxscribe.training.models.beam_search import SearchConfig, beam_search, repeats_trigram


def search(chains_BSS, **config):
    """Decode Markov chains. The history travels as the state, which the search must keep with its hypothesis."""

    def advance(history, memory, state):
        before = state[0] if history.shape[1] == 0 else torch.cat([state[0], history[:, -1:]], 1)
        assert torch.equal(before[:, 1:], history)
        return memory[0][torch.arange(len(before)), before[:, -1]].log(), (before,)

    start = torch.zeros(len(chains_BSS), 1, dtype=torch.long)
    found = beam_search(advance, (chains_BSS,), (start,), SearchConfig(**config))[0][:, 0]
    return [[word for word in words if word] for words in found.tolist()]


def test_a_beam_finds_what_greedy_search_misses():
    chain = tensor([[[0, 0.6, 0.4], [0.4, 0.3, 0.3], [1, 0, 0]]])
    assert search(chain, beam_size=1, length_penalty=0) == [[1]]
    assert search(chain, beam_size=2, length_penalty=0) == [[2]]


def test_penalty_and_reward_favour_longer_output():
    chain = tensor([[[0, 1, 0], [0.55, 0, 0.45], [1, 0, 0]]])
    assert search(chain, beam_size=2, length_penalty=0) == [[1]]
    assert search(chain, beam_size=2, length_penalty=1) == [[1, 2]]
    # The longer output is less likely by ln(0.55 / 0.45) = 0.2007.
    assert search(chain, beam_size=2, length_penalty=0, length_reward=0.19) == [[1]]
    assert search(chain, beam_size=2, length_penalty=0, length_reward=0.21) == [[1, 2]]


def test_output_that_never_ends_is_truncated():
    assert search(tensor([[[0.0, 1], [0, 1]]]), beam_size=3, max_output_tokens=4) == [[1, 1, 1, 1]]


@pytest.mark.parametrize("penalty", [0, 1])
def test_a_wide_beam_agrees_with_trying_everything(penalty):
    # Ids only rise, so every path ends.
    chains = torch.rand(12, 5, 5).triu(1)
    chains[:, 1:, 0] = torch.rand(12, 4)
    chains /= chains.sum(-1, keepdim=True)
    paths = [list(path) for length in range(1, 5) for path in itertools.combinations(range(1, 5), length)]

    def best(chain):
        return max(paths, key=lambda path: chain[[0, *path], [*path, 0]].log().sum() / (len(path) + 1) ** penalty)

    assert search(chains, beam_size=16, length_penalty=penalty) == [best(chain) for chain in chains]


@pytest.mark.parametrize(("history", "banned"), [([], []), ([1, 1], []), ([1, 1, 1], [1]), ([1, 2, 3, 1, 2], [3])])
def test_repeated_trigrams(history, banned):
    assert repeats_trigram(tensor([history], dtype=torch.long), 4)[0].nonzero().flatten().tolist() == banned


def test_the_best_few_agree_with_trying_everything():
    chain = torch.rand(5, 5).triu(1)
    chain[1:, 0] = torch.rand(4)
    chain /= chain.sum(-1, keepdim=True)
    paths = [list(path) for length in range(1, 5) for path in itertools.combinations(range(1, 5), length)]
    paths.sort(key=lambda path: -chain[[0, *path], [*path, 0]].log().sum())

    def advance(history, memory, state):
        return chain[history[:, -1] if history.shape[1] else [0] * len(history)].log(), state

    nothing, config = (torch.zeros(1, 1),), SearchConfig(beam_size=16, length_penalty=0)
    [id_CT], [score_C] = beam_search(advance, nothing, nothing, config, count=16)
    assert [[word for word in words if word] for words in id_CT[score_C.isfinite()].tolist()] == paths
