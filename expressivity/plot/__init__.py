"""Figures for lectures and papers.

Each function draws on the `ax` or `figure` that it is given, or else on a new one, and returns
it. None calls `show`, touches pyplot or changes a global style. A new one shows itself in Jupyter.
"""

import lazy_loader

# Loaded on first use: drawing a pair must not wait for torch.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
