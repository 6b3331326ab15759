"""Colours from Okabe and Ito's palette, which colour-blind readers can tell apart."""

import itertools
from collections.abc import Sequence

from matplotlib.colors import to_rgb

Colour = tuple[float, float, float]

SKY, ORANGE, GREEN, YELLOW = "#56B4E9", "#E69F00", "#009E73", "#F0E442"
BLUE, VERMILION, PURPLE, GREY = "#0072B2", "#D55E00", "#CC79A7", "#999999"
INK, MUTED, FAINT, PAPER = "#1A1A1A", "#666666", "#D5D5D5", "#F7F7F7"

HUES = (SKY, ORANGE, GREEN, YELLOW, BLUE, VERMILION, PURPLE, GREY)

ELEMENT_HUES = {"C": GREY, "N": BLUE, "O": VERMILION, "S": YELLOW, "P": ORANGE}
ELEMENT_HUES |= {"F": GREEN, "Cl": GREEN, "Br": ORANGE, "I": PURPLE}
_WORD_HUES = {"red": VERMILION, "green": GREEN, "blue": SKY, "yellow": YELLOW, "orange": ORANGE}
_WORD_HUES |= {"purple": PURPLE, "grey": GREY, "gray": GREY, "r": VERMILION, "g": GREEN}

# A hue for each aggregator; one-layer variants are dashed.
MODEL_STYLES = {
    "gin-0": (BLUE, "-"),
    "gin-eps": (SKY, "-"),
    "sum-1-layer": (BLUE, "--"),
    "mean-mlp": (VERMILION, "-"),
    "mean-1-layer": (ORANGE, "--"),
    "max-mlp": (GREEN, "-"),
    "max-1-layer": (PURPLE, "--"),
}

SPARE_HUES = (GREY, PURPLE, ORANGE, SKY, GREEN, VERMILION, BLUE)  # for other models

# Past the pure hues come a pale, a dark and a half-pale round of them: (grey level, its share).
_SHADES = ((1.0, 0.0), (1.0, 0.7), (0.0, 0.45), (1.0, 0.4))
CLASS_COLOURS = len(HUES) * len(_SHADES)


def class_colour(number: int) -> Colour:
    """The colours repeat after 32 classes, so a class is always drawn with its number too."""
    shade, hue = divmod(number, len(HUES))
    grey, share = _SHADES[shade % len(_SHADES)]
    red, green, blue = (part + share * (grey - part) for part in to_rgb(HUES[hue]))
    return red, green, blue


def named_hues(labels: Sequence[str]) -> list[str | None]:
    """The hue that each label names, if any. Beside r or g, as in the paper, b is blue."""
    hues = _WORD_HUES | ({"b": SKY} if {"r", "g"} & set(labels) else {})
    return [hues.get(label.lower() if len(label) > 1 else label) for label in labels]


def paints(hues: Sequence[str | None]) -> list[int]:
    """A class for each: the next shade of its hue, or failing that the first that is free.

    >>> paints([None, SKY, SKY])
    [1, 0, 8]
    """
    shades = {hue: iter(range(HUES.index(hue), CLASS_COLOURS, len(HUES))) for hue in HUES}
    wanted = [next(shades[hue], None) if hue else None for hue in hues]
    taken = set(wanted)
    free = (number for number in itertools.count() if number not in taken)
    return [next(free) if number is None else number for number in wanted]


def ink_on(colour: Colour) -> str:
    """Black or white, whichever is easier to read."""
    red, green, blue = (part**2.2 for part in colour)
    return "black" if 0.2126 * red + 0.7152 * green + 0.0722 * blue > 0.28 else "white"
