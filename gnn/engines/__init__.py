"""Three ways to take the same training step: per node, per colour, and compiled."""

import lazy_loader

# Lazy, so that encoding features does not import torch.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
