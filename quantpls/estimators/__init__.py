"""scikit-learn estimators on the engine's solver and preprocessing, and their cross-validation."""

from quantpls.estimators.assessment import assess
from quantpls.estimators.regression import PCR, PLS, SparsePLS, ThreePassFilter
from quantpls.estimators.splitter import PurgedDateSplit
from quantpls.estimators.two_block import PLSSVD, CanonicalPLS

__all__ = [
    "PCR",
    "PLS",
    "PLSSVD",
    "CanonicalPLS",
    "PurgedDateSplit",
    "SparsePLS",
    "ThreePassFilter",
    "assess",
]
