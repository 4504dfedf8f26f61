"""Regressions on components: PLS, PCR, sparse PLS and the three-pass regression filter."""

from collections.abc import Sequence
from dataclasses import replace
from numbers import Integral
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.utils import check_array
from sklearn.utils.validation import check_is_fitted, validate_data

from quantpls.arrays import Floats
from quantpls.errors import QuantplsError
from quantpls.estimators.base import ComponentEstimator, ImportanceMixin
from quantpls.estimators.rows import Rows
from quantpls.models.components import Components, extract, unit
from quantpls.models.methods.pcr import pcr
from quantpls.models.methods.pls import pls
from quantpls.models.methods.sparse_pls import shrink_to, sparse_pls
from quantpls.models.methods.three_pass import summing_to_zero, three_pass
from quantpls.models.preprocessing import Preprocessing
from quantpls.models.training import Training

if TYPE_CHECKING:
    import pandas as pd


class ComponentRegressor(RegressorMixin, ComponentEstimator):
    """Adds `coef_` (q, p) and `intercept_` (q,), such that `X @ coef_.T + intercept_` is `predict(X)`,
    and `coef_path_` (k, q, p) for 1, 2, ... k components."""

    def extract(self, training: Training) -> Components:
        """The components of a batch of standardised problems."""
        raise NotImplementedError

    def _components(self, training: Training, rows: Rows, learned: Preprocessing) -> Components:
        return self.extract(training)

    def _describe_y(self, found: Components, training: Training, learned: Preprocessing) -> None:
        self.coef_path_ = found.coefficients(learned)[0]
        self.coef_ = self.coef_path_[-1]
        self.intercept_ = self.y_mean_ - self.coef_ @ self.x_mean_
        loadings = found.label_loadings[0] * (learned.label_scale[0] * self._y_multiplier / self._score_unit)
        self.y_loadings_, self.y_weights_ = loadings.T, self._label_weights(loadings).T

    def _label_weights(self, loadings: Floats) -> Floats:
        return unit(loadings)

    def _y_scores(self, y: Floats, x_scores: Floats) -> Floats:
        """Of what the earlier components left of y."""
        earlier = np.triu(self.y_loadings_.T @ self.y_weights_, 1)
        return (y - self.y_mean_) @ (self.y_weights_ * self._y_multiplier[:, None]) - x_scores @ earlier

    def predict(self, X: Any) -> Floats:
        check_is_fitted(self)
        return self._predicted(X, self.coef_path_[-1:])[0]

    def predict_path(self, X: Any) -> Floats:
        """(k, n, q), or (k, n) if y was flat: the predictions of 1, 2, ... k components."""
        check_is_fitted(self)
        return self._predicted(X, self.coef_path_)

    def _predicted(self, X: Any, path: Floats) -> Floats:
        x = validate_data(self, X, reset=False, dtype=np.float64, ensure_all_finite="allow-nan")
        predicted = (
            self._project(x, path.reshape(-1, x.shape[1]).T).reshape(len(x), len(path), -1) + self.y_mean_
        )
        return predicted[..., 0].T if self._flat else predicted.swapaxes(0, 1)

    def summary(self) -> "pd.DataFrame":
        """A row for each signal, by name: its coefficients, weights and loadings, and for PLS its VIP."""
        import pandas as pd

        check_is_fitted(self)
        columns = {
            f"coef_{name}": values for name, values in zip(self.response_names_, self.coef_, strict=True)
        }
        columns |= {"vip": self.vip_} if hasattr(self, "vip_") else {}
        for name, matrix in (("weight", self.x_weights_), ("loading", self.x_loadings_)):
            columns |= {f"{name}_{h + 1}": matrix[:, h] for h in range(self.n_components_)}
        return pd.DataFrame(columns, index=getattr(self, "feature_names_in_", None))


class PLS(ImportanceMixin, ComponentRegressor):
    """Partial least squares by regression deflation: PLS1 for one response, PLS2 for several."""

    def extract(self, training: Training) -> Components:
        return pls(training, self.n_components)


class PCR(ComponentRegressor):
    """Least squares on the leading principal components of X."""

    def extract(self, training: Training) -> Components:
        return pcr(training, self.n_components)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        # The directions of greatest variance need not be those that explain y.
        tags.regressor_tags.poor_score = True
        return tags


class SparsePLS(PLS):
    """PLS in which each component keeps `keep` signals and `keep_responses` responses.

    Each is a number, or a list with an entry for each component whose last entry repeats. None keeps all.
    """

    def __init__(
        self,
        n_components: int = 2,
        keep: int | Sequence[int] | None = None,
        keep_responses: int | Sequence[int] | None = None,
        scale: bool | str = True,
    ) -> None:
        super().__init__(n_components, scale)
        self.keep = keep
        self.keep_responses = keep_responses

    def _counts(self, name: str, every: int) -> list[int]:
        given = getattr(self, name)
        counts = [every] if given is None else list(np.atleast_1d(given))
        if not counts or not all(isinstance(count, Integral) and int(count) >= 1 for count in counts):
            raise QuantplsError(f"{name} = {given!r} must be a whole number from 1, or a list of them.")
        return [int(counts[min(h, len(counts) - 1)]) for h in range(self.n_components)]

    def extract(self, training: Training) -> Components:
        _, responses, signals = training.xy.shape
        return sparse_pls(training, self._counts("keep", signals), self._counts("keep_responses", responses))

    def _label_weights(self, loadings: Floats) -> Floats:
        counts = self._counts("keep_responses", loadings.shape[1])
        return np.array([shrink_to(each, count) for each, count in zip(loadings, counts, strict=True)])


class ThreePassFilter(ComponentRegressor):
    """Kelly and Pruitt's three-pass regression filter, with constants in all three passes.

    It builds `n_components` automatic proxies, or uses as many columns of `proxies`
    given to `fit`. For one response, a fit also has the passes themselves: `proxies_` (n, k), `phi_` (p, k),
    `factors_` (n, k), and `beta_` (1 + k,), which starts with the intercept.
    """

    def __init__(self, n_components: int = 1, scale: bool | str = True) -> None:
        super().__init__(n_components, scale)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        # What all signals share is removed by the second pass's constant.
        tags.regressor_tags.poor_score = True
        return tags

    def fit(self, X: Any, y: Any, sample_weight: Any = None, proxies: Any = None) -> Self:
        rows = self._rows(X, y, sample_weight)
        if proxies is not None:
            proxies = check_array(proxies, ensure_2d=False, dtype=np.float64, input_name="proxies")
            proxies = proxies.reshape(len(proxies), -1)
            if proxies.shape != (len(rows), self.n_components):
                raise QuantplsError(
                    f"proxies has shape {proxies.shape}, "
                    f"and needs {len(rows)} rows and a column for each of the "
                    f"{self.n_components} components. Set n_components to the number of proxies."
                )
        self.proxies_ = proxies
        self._fit(rows)
        if rows.y.shape[1] == 1:
            self._describe_passes(rows)
        return self

    def extract(self, training: Training) -> Components:
        return three_pass(training, self.n_components)

    def _components(self, training: Training, rows: Rows, learned: Preprocessing) -> Components:
        if self.proxies_ is None:
            return self.extract(training)
        with_proxies = self._standardise(replace(rows, y=self.proxies_).sample(rows.usable()))[1].xy
        directions = summing_to_zero(training, with_proxies)
        return extract(training, self.n_components, lambda h, _: directions[:, h : h + 1])

    def _describe_passes(self, rows: Rows) -> None:
        def regress(on: Floats, values: Floats, weights: Floats | None) -> Floats:
            root = 1.0 if weights is None else np.sqrt(weights)[:, None]
            return np.linalg.lstsq(np.column_stack([np.ones(len(on)), on]) * root, values * root)[0]

        if self.proxies_ is None:
            fitted = self._project(rows.x, self.coef_path_[:, 0].T)[:, :-1] + self.y_mean_
            self.proxies_ = np.column_stack([rows.y, rows.y - fitted])
        x = np.where(np.isnan(rows.x), self.x_mean_, rows.x) * self._x_multiplier
        usable, varies = rows.usable(), self._x_multiplier > 0
        weights = rows[usable].weights
        self.phi_ = regress(self.proxies_[usable], x[usable], weights)[1:].T
        self.factors_ = regress(self.phi_[varies], x.T[varies], None)[1:].T
        self.beta_ = regress(self.factors_[usable], rows.y[usable], weights)[:, 0]
