"""The Weisfeiler-Leman subtree features and kernel, as scikit-learn transformers."""

from wl.subtrees.transformers import SubtreeFeatures, SubtreeKernel

__all__ = ["SubtreeFeatures", "SubtreeKernel"]
