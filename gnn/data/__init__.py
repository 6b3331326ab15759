"""From graphs to what a model takes: batches, splits and defaults. Splits need no torch."""
