"""What the engine learns in every window: W windows, p signals, q labels."""

from dataclasses import dataclass

from quantpls.arrays import Floats, Integers
from quantpls.models.method import Method
from quantpls.models.training import Preprocessing
from quantpls.models.validation import HeldOut


@dataclass(frozen=True)
class MethodFits:
    method: Method
    chosen: Integers  # (W, q): a position among its candidates
    coefficients: Floats  # (W, q, p), in the signals' own units
    shrinkage: Floats  # (W, q)
    components: tuple[Floats, Floats, Floats] | None
    """Weights and loadings (W, k, p), and each component's summed squared label correlations (W, k)."""
    folds: HeldOut
    """Arrays that start with (W, folds); zeros for a fold that is left out."""

    @property
    def count(self) -> int:
        """Of its candidates."""
        return self.folds.uu.shape[2]


@dataclass(frozen=True)
class Fits:
    preprocessing: Preprocessing
    """Its `label_mean` is NaN for a window with no training row."""
    training_rows: Integers  # (W,)
    methods: dict[str, MethodFits]
    validation_rows: Integers  # (W, folds)
