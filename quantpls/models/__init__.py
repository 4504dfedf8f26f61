"""Sums, preprocessing and solvers. Arrays only: no dates. A leading axis, where present, is a batch of fits."""
