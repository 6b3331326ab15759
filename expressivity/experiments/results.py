"""What an experiment measures."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from gnn.learners.settings import whole_number
from wl.display import html_table

Trial = Mapping[tuple[str, str], float]  # a score for each condition and model


@dataclass(frozen=True, eq=False, kw_only=True)
class Experiment:
    """A score for each condition, model and seed. `result[condition, model]` has the seeds'.

    Attributes:
        title, measure: What was tried, and what the scores measure.
        chance: The score of guessing, where there is one.
        conditions, models: The names along the first two axes of `scores`.
        scores: An array of shape (conditions, models, seeds).
    """

    title: str
    measure: str
    chance: float | None
    conditions: tuple[str, ...]
    models: tuple[str, ...]
    scores: NDArray[np.float64] = field(repr=False)

    def __getitem__(self, key: tuple[str, str]) -> NDArray[np.float64]:
        condition, model = key
        return np.asarray(self.scores[self.conditions.index(condition), self.models.index(model)])

    def _repr_html_(self) -> str:
        rows = (
            [condition, *(f"{seeds.mean():.2f} ± {seeds.std():.2f}" for seeds in by_model)]
            for condition, by_model in zip(self.conditions, self.scores, strict=True)
        )
        caption = f"{self.title}: {self.measure}, mean ± s.d. over {self.scores.shape[2]} seeds"
        return html_table(caption, ["", *self.models], rows)


def over_seeds(
    trial: Callable[[int], Trial], seeds: int, *, title: str, measure: str, chance: float | None
) -> Experiment:
    """Run `trial` for the seeds 0, 1, ... and keep every score."""
    # On matrices this small, more threads only burn time.
    with threadpool_limits(1):
        trials = [trial(seed) for seed in range(whole_number("seeds", seeds, 1, 1000))]
    conditions, models = (tuple(dict.fromkeys(names)) for names in zip(*trials[0], strict=True))
    scores = [[[each[c, m] for each in trials] for m in models] for c in conditions]
    return Experiment(
        title=title,
        measure=measure,
        chance=chance,
        conditions=conditions,
        models=models,
        scores=np.array(scores),
    )
