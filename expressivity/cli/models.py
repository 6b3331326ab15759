"""The options that say how a user's model is to be called."""

from dataclasses import dataclass
from typing import Annotated, Any

import typer


def _code(text: str) -> Any:
    return typer.Option(metavar="FILE.py:NAME", help=text)


ExampleOption = Annotated[
    str | None,
    typer.Option(
        metavar="DATA",
        help="Show the model what it is usually fed: a file, a data set's name, or "
        "file.py:function that returns PyG data. Its commonest feature rows become the labels.",
    ),
]
TransformOption = Annotated[
    str | None, _code("Apply this PyG transform to each graph, as a part of the model.")
]
CollateOption = Annotated[
    str | None,
    _code(
        "Make each call with your own function, which turns a list of PyG Data into what forward "
        "takes: one value, a tuple or a dict."
    ),
]
FactoryOption = Annotated[
    str | None,
    _code("Name the code of a run's model, if it is your own. Code runs only if you name it."),
]
EdgeFeaturesOption = Annotated[
    int | None,
    typer.Option(
        min=0, metavar="N", help="Give the model one-hot edge labels of this width; 0 gives none."
    ),
]


@dataclass(frozen=True, kw_only=True)
class Calling:
    """The options of a model that is run on a data set.

    Args:
        trained (M): Choose this model of a run folder that has several.
        fold (N): Choose this fold of a run folder. The default is 0.
    """

    trained: str | None = None
    fold: Annotated[int | None, typer.Option(min=0)] = None
    factory: FactoryOption = None
    transform: TransformOption = None
    collate: CollateOption = None


def listed_names(given: list[str] | None) -> list[str]:
    """Those of an option that repeats or has commas. A comma in `file.py:factory` is the path's."""
    parts = ([names] if ":" in names else names.split(",") for names in given or [])
    return [name.strip() for names in parts for name in names]
