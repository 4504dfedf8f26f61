"""Sums, preprocessing and solvers: arrays only, no dates. A leading axis B is a batch of fits."""
