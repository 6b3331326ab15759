"""Cross-validation: its protocols, workers, results and run folders."""
