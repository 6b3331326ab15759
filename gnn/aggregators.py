"""Five ways to summarise a node's neighbours, behind one signature.

>>> import torch
>>> x = torch.tensor([[-1.0], [-2.0], [-3.0]])
>>> Max()(x, torch.tensor([[0, 1], [1, 0]])).flatten().tolist()
[-2.0, -1.0, 0.0]
"""

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import PackedSequence

from wl.errors import InputError

__all__ = ["LSTM", "Aggregator", "Attention", "Max", "Mean", "Sum"]


class Aggregator(nn.Module):
    """Maps the multiset of each centre's neighbours to a vector; no neighbours give zeros."""

    def forward(
        self,
        x: Tensor,
        edge_index: Tensor,
        centres: Tensor | None = None,
        multiplicity: Tensor | None = None,
    ) -> Tensor:
        """Summarise the neighbours of each centre.

        Args:
            x: The nodes' features, [N, d].
            edge_index: The arcs, [2, E]. Sources index `x`, and destinations index `centres`.
            centres: The features of the receiving nodes, [C, d]; by default `x`.
            multiplicity: How many times each arc counts, [E]; by default once.

        Returns:
            A row for each centre, [C, d].
        """
        if x.dim() != 2:
            raise InputError(f"x has shape {list(x.shape)}; expected [nodes, features]")
        if edge_index.dim() != 2 or len(edge_index) != 2:
            raise InputError(f"edge_index has shape {list(edge_index.shape)}; expected [2, edges]")
        sources, destinations = edge_index
        times = x.new_ones(len(sources)) if multiplicity is None else multiplicity
        centres = x if centres is None else centres
        return self.reduce(x.index_select(0, sources), destinations, centres, times[:, None])

    def reduce(self, messages: Tensor, index: Tensor, centres: Tensor, times: Tensor) -> Tensor:
        """The one method that an aggregator defines.

        Args:
            messages: The sender's features for each arc, [E, d].
            index: The centre that each arc leads to, [E].
            centres: The centres' own features, [C, d].
            times: How many times each arc counts, [E, 1].

        Returns:
            A row for each centre, [C, d].
        """
        raise NotImplementedError


def _add_by(index: Tensor, rows: Tensor, size: int) -> Tensor:
    return rows.new_zeros(size, rows.shape[1]).index_add(0, index, rows)


def _max_by(index: Tensor, rows: Tensor, size: int) -> Tensor:
    # From -inf, not 0: autograd shares a maximum's gradient with a starting value that ties it.
    start = rows.new_full((size, rows.shape[1]), -torch.inf)
    largest = start.scatter_reduce(0, index[:, None].expand_as(rows), rows, "amax")
    return largest.masked_fill(torch.bincount(index, minlength=size)[:, None] == 0, 0)


def _average_by(index: Tensor, rows: Tensor, weights: Tensor, size: int) -> Tensor:
    total = _add_by(index, weights, size)
    return _add_by(index, rows * weights, size) / total.masked_fill(total == 0, 1)


class Sum(Aggregator):
    """a_v = sum of h_u. It can keep the whole multiset (Lemma 5)."""

    def reduce(self, messages: Tensor, index: Tensor, centres: Tensor, times: Tensor) -> Tensor:
        return _add_by(index, messages * times, len(centres))


class Mean(Aggregator):
    """a_v = mean of h_u. It keeps at most the proportions (Corollary 8)."""

    def reduce(self, messages: Tensor, index: Tensor, centres: Tensor, times: Tensor) -> Tensor:
        return _average_by(index, messages, times, len(centres))


class Max(Aggregator):
    """a_v = elementwise maximum of h_u. It keeps at most the set (Corollary 9)."""

    def reduce(self, messages: Tensor, index: Tensor, centres: Tensor, times: Tensor) -> Tensor:
        return _max_by(index, messages, len(centres))


class Attention(Aggregator):
    """a_v = sum of softmax_u(w . tanh(W [h_v, h_u])) h_u. It sees the centre and proportions.

    Args:
        features: The width of a node's features.
    """

    def __init__(self, features: int) -> None:
        super().__init__()
        self.score = nn.Sequential(
            nn.Linear(2 * features, features), nn.Tanh(), nn.Linear(features, 1)
        )

    def reduce(self, messages: Tensor, index: Tensor, centres: Tensor, times: Tensor) -> Tensor:
        scores = self.score(torch.cat([centres.index_select(0, index), messages], dim=1))
        largest = _max_by(index, scores.detach(), len(centres))
        return _average_by(index, messages, times * (scores - largest[index]).exp(), len(centres))


class LSTM(Aggregator):
    """a_v = the last state of an LSTM that reads h_u in the order of `edge_index`.

    That order matters, so this is no function of the multiset.

    Args:
        features: The width of a node's features.
    """

    def __init__(self, features: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(features, features)

    def reduce(self, messages: Tensor, index: Tensor, centres: Tensor, times: Tensor) -> Tensor:
        result = messages.new_zeros(len(centres), messages.shape[1])
        if len(index) == 0:
            return result
        arcs = torch.repeat_interleave(times.flatten().long())
        index, by_centre = index[arcs].sort(stable=True)
        lengths = torch.bincount(index, minlength=len(centres))
        step = torch.arange(len(index), device=index.device) - (lengths.cumsum(0) - lengths)[index]
        # Packed by hand, longest first: padding every node to a hub's degree exhausts memory.
        longest_first = lengths.argsort(descending=True, stable=True)
        by_step = (step * len(centres) + longest_first.argsort()[index]).argsort()
        packed = PackedSequence(messages[arcs[by_centre[by_step]]], torch.bincount(step).cpu())
        _, (last, _) = self.lstm(packed)
        return result.index_copy(0, longest_first[: last.shape[1]], last[0])
