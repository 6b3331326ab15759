"""Aggregators, models and the training stack of *How Powerful are Graph Neural Networks?*"""

import lazy_loader

# The exports are listed in __init__.pyi and load on first use, so that start-up stays short.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
