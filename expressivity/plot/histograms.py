"""Two graphs' colour histograms, back to back, so that a tie is a mirror image."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from expressivity.plot.canvas import Canvas
from expressivity.plot.labels import Look
from expressivity.plot.palette import MUTED, VERMILION
from expressivity.plot.stages import Stage

HEIGHT = 1.5
SEEN = {"sum": "histograms", "mean": "distributions", "max": "sets of colours"}
MAX_BARS = 36

_TALLEST = 0.36
_PITCHES = (0.27, 0.4)
_MARGIN = 0.45


@dataclass(frozen=True, eq=False)
class Histogram:
    colours: NDArray[np.int64]  # [bars]
    values: NDArray[np.float64]  # [2, bars]
    left_out: int
    readout: str

    @classmethod
    def of(cls, stage: Stage, readout: str) -> "Histogram":
        """Of too many colours, it keeps those that differ most, then the commonest."""
        values = stage.seen_by(readout)
        ranking = np.lexsort([-values.sum(axis=0), -np.abs(values[0] - values[1])])
        colours = np.sort(ranking[:MAX_BARS])
        return cls(colours, values[:, colours], len(ranking) - len(colours), readout)

    @property
    def differing(self) -> NDArray[np.int64]:
        return self.colours[self.values[0] != self.values[1]]  # type: ignore[no-any-return]

    @property
    def least_width(self) -> float:
        return self._least_pitch * len(self.colours) + 2 * _MARGIN

    @property
    def _least_pitch(self) -> float:
        longest = max((len(self.text(value)) for value in self.values.flat), default=0)
        return max(_PITCHES[0], 0.08 * longest + 0.05)

    def draw(
        self,
        canvas: Canvas,
        corner: tuple[float, float],
        width: float,
        names: tuple[str, str],
        looks: list[Look],
    ) -> None:
        left, top = corner
        bars, axis = len(self.colours), top + HEIGHT / 2
        pitch = max(self._least_pitch, min(_PITCHES[1], (width - 2 * _MARGIN) / max(bars, 1)))
        radius = min(0.115, 0.37 * pitch)
        first = left + (width - pitch * (bars - 1)) / 2
        for name, way in zip(names, (-1, 1), strict=True):
            canvas.text((first - pitch / 2 - 0.16, axis + way * 0.3), name, weight="bold")
        unit = _TALLEST / (self.values.max(initial=0) or 1)
        for bar, look in enumerate(looks):
            x, differs = first + bar * pitch, self.values[0, bar] != self.values[1, bar]
            canvas.node((x, axis), radius, *look)
            if differs:
                canvas.mark((x, axis), radius)
            style = {"color": VERMILION, "weight": "bold"} if differs else {"color": MUTED}
            for value, way in zip(self.values[:, bar], (-1, 1), strict=True):
                base, height = axis + way * 0.175, way * value * unit
                if value:
                    canvas.bar(x, base, 1.7 * radius, height, look.paint)
                canvas.text((x, base + height + way * 0.095), self.text(value), 8, **style)

    def text(self, value: float) -> str:
        if self.readout == "max":
            return "yes" if value else "no"
        return f"{100 * value:.{self._digits}g}%" if self.readout == "mean" else f"{value:.0f}"

    @cached_property
    def _digits(self) -> int:
        """Enough that shares which differ also look it."""
        unequal = [(100 * a, 100 * b) for a, b in self.values.T.tolist() if a != b]
        enough = (n for n in range(3, 17) if all(f"{a:.{n}g}" != f"{b:.{n}g}" for a, b in unequal))
        return next(enough, 17)
