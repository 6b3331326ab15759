"""The tree mover's distance (Chuang and Jegelka, 2022): 1-WL as a metric.

The scikit-learn transformer is in `transformer`, which is slow to import.
"""

from wl.distance.metric import distances

__all__ = ["distances"]
