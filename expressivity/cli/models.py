"""The options that say how a user's model is to be called."""

from typing import Annotated

import typer

ExampleOption = Annotated[
    str | None,
    typer.Option(
        metavar="DATA",
        help="What the model is fed: a file, a data set's name, or file.py:function that returns "
        "PyG data. Labels are taken from its rows.",
    ),
]
TransformOption = Annotated[
    str | None,
    typer.Option(
        metavar="FILE.py:NAME",
        help="A PyG transform to apply to each graph, as a part of the model.",
    ),
]
CollateOption = Annotated[
    str | None,
    typer.Option(
        metavar="FILE.py:NAME",
        help="Your function from a list of PyG Data to what forward takes: one value, a tuple or "
        "a dict.",
    ),
]
FactoryOption = Annotated[
    str | None,
    typer.Option(metavar="FILE.py:NAME", help="The code of a run folder's model, if it is yours."),
]
EdgeFeaturesOption = Annotated[
    int | None,
    typer.Option(min=0, metavar="N", help="The width of one-hot edge labels; 0 for none."),
]
