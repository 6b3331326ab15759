"""Figures that others published. They are shown beside ours, and never as ours."""

from typing import Any

from expressivity.reproduction.plan import DATASETS, REDDIT, SOCIAL

# Xu et al. (2019), Table 1, in per cent. The columns follow DATASETS.
_TABLE_1 = """
wl-kernel    73.8±3.9 50.9±3.8 81.0±3.1 52.5±2.1 78.9±1.9 90.4±5.7 75.0±3.1 59.9±4.3  86.0±1.8
DCNN         49.1     33.5     -        -        52.1     67.0     61.3     56.6      62.6
PATCHY-SAN   71.0±2.2 45.2±2.8 86.3±1.6 49.1±0.7 72.6±2.2 92.6±4.2 75.9±2.8 60.0±4.8  78.6±1.9
DGCNN        70.0     47.8     -        -        73.7     85.8     75.5     58.6      74.4
AWL          74.5±5.9 51.5±3.6 87.9±2.5 54.7±2.9 73.9±1.9 87.9±9.8 -        -         -
gin-0        75.1±5.1 52.3±2.8 92.4±2.5 57.5±1.5 80.2±1.9 89.4±5.6 76.2±2.8 64.6±7.0  82.7±1.7
gin-eps      74.3±5.1 52.1±3.6 92.2±2.3 57.0±1.7 80.1±1.9 89.0±6.0 75.9±3.8 63.7±8.2  82.7±1.6
sum-1-layer  74.1±5.0 52.2±2.4 90.0±2.7 55.1±1.6 80.6±1.9 90.0±8.8 76.2±2.6 63.1±5.7  82.0±1.5
mean-mlp     73.7±3.7 52.3±3.1 50.0±0.0 20.0±0.0 79.2±2.3 83.5±6.3 75.5±3.4 66.6±6.9  80.9±1.8
mean-1-layer 74.0±3.4 51.9±3.8 50.0±0.0 20.0±0.0 79.0±1.8 85.6±5.8 76.0±3.2 64.2±4.3  80.2±2.0
max-mlp      73.2±5.8 51.1±3.6 -        -        -        84.0±6.1 76.0±3.2 64.6±10.2 77.8±1.3
max-1-layer  72.3±5.3 50.9±2.2 -        -        -        85.1±7.6 75.9±3.2 63.9±7.7  77.7±1.5
"""
# The same paper's text: Mean-MLP with degrees as features.
_DEGREES = "mean-mlp 71.2 41.3"

# Errica, Podda, Bacciu and Micheli (2020), with degrees as features on the social sets.
_HELD_OUT_SETS = (*SOCIAL, "PROTEINS", "NCI1")
_HELD_OUT = """
gin-0       71.2  48.5  89.9  56.1  75.6  73.3  80.0
edge-blind  70.8  49.1  82.2  52.2  70.2  75.8  69.8
"""


def _fraction(per_cent: str) -> float:
    return round(float(per_cent) / 100, 3)


def _parse(table: str, datasets: tuple[str, ...]) -> list[dict[str, Any]]:
    figures: list[dict[str, Any]] = []
    for model, *entries in map(str.split, table.strip().splitlines()):
        for dataset, entry in zip(datasets, entries, strict=True):
            if entry != "-":
                mean, _, std = entry.partition("±")
                numbers = {"mean": _fraction(mean), "std": _fraction(std) if std else None}
                # Every figure is confirmed. The key stays for programs that read it.
                figures.append({"model": model, "dataset": dataset, **numbers, "unconfirmed": []})
    return figures


def quoted_figures() -> dict[str, list[dict[str, Any]]]:
    """Accuracies as fractions, by the section of our runs that they stand beside."""
    return {
        "cells": _parse(_TABLE_1, DATASETS),
        "held_out": _parse(_HELD_OUT, _HELD_OUT_SETS),
        "degree_features": _parse(_DEGREES, REDDIT),
    }
