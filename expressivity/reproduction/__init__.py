"""Rerun the paper's Table 1 and Figure 4, and set the outcome beside the published one."""
