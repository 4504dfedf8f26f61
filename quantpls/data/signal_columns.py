"""Everything that touches the values of signals: finding, carrying forward, lagging and storing them."""

from dataclasses import dataclass, replace

import numpy as np

from quantpls.arrays import CACHE_CELLS, Flags, Floats, Integers
from quantpls.data.columns import match_columns, matching, numbers
from quantpls.data.cross_section import TRANSFORMS, date_batches
from quantpls.data.lanes import Lanes
from quantpls.data.rows import Rows, Side
from quantpls.data.store import STACKED_CELLS, ColumnStore, SignalStore
from quantpls.errors import QuantplsError
from quantpls.settings.data import Data, Target
from quantpls.threads import workers


@dataclass(frozen=True)
class SignalColumns:
    """The signals of every row of a study, before any row is left out."""

    names: list[str]
    columns: list[Floats]
    entries: Integers | None
    """Each row's entry in the columns. None when it is the row's own number."""
    observed: Flags
    """The rows with at least one signal."""
    side: Side
    """The data's frame, with the row whose signals each row of the study carries."""

    def store(self, rows: Integers, cross_section: str, bounds: Integers) -> SignalStore:
        """The signals of `rows`, which run by date; `bounds` says where each date begins."""
        store = ColumnStore(self.columns, rows if self.entries is None else self.entries[rows])
        if cross_section == "none":
            return store
        values = np.empty((len(self.names), len(rows)))

        def fill(batch: Integers) -> None:
            values[:, batch] = TRANSFORMS[cross_section](store.read(batch))

        with workers() as pool:
            pool.each(fill, (batch for _, batch in date_batches(bounds, CACHE_CELLS // len(self.names))))
        return ColumnStore(values, np.arange(len(rows)))


def signal_columns(rows: Rows, data: Data, target: Target) -> SignalColumns:
    side = rows.signals
    names = _names(data, target, side.frame.columns)
    columns = _numbers(side, names)
    observed = _has_any(columns)
    if side.rows is not None:
        observed = (side.rows >= 0) & observed[side.rows]
    if data.max_age:
        side = replace(side, rows=_carried(rows, observed, data.max_age))
        observed = side.rows >= 0  # type: ignore[operator]
    lags = {
        name: lag for pattern, lag in data.lag.items() for name in match_columns([pattern], names, "data.lag")
    }
    if not any(lags.values()):
        return SignalColumns(names, columns, side.rows, observed, side)
    columns = rows.timeline.lagged(
        [side.spread(each) for each in columns], [lags.get(name, 0) for name in names]
    )
    return SignalColumns(names, columns, None, _has_any(columns), side)


def _names(data: Data, target: Target, columns: list[str]) -> list[str]:
    labels = [*target.columns, *filter(None, [target.excess_of])] if target.kind == "label" else []
    names = match_columns(data.signals, columns, "data.signals")
    if leaks := [name for name in matching(labels, columns) if name in names]:
        raise QuantplsError(
            f"data.signals = {data.signals} takes in the label {leaks[0]!r}, which looks ahead and can "
            "never be a signal. Name the signals so that it is left out."
        )
    if not (names := [name for name in names if name not in (data.date, data.asset)]):
        raise QuantplsError(
            f"data.signals = {data.signals} names only the date or the asset. Name the signals."
        )
    return names


def _numbers(side: Side, names: list[str]) -> list[Floats]:
    def read(name: str) -> Floats:
        return numbers(side.frame.get_column(name), side.timeline.place)

    if side.frame.height * len(names) < STACKED_CELLS // 4:
        return [read(name) for name in names]
    with workers() as pool:
        return list(pool.map(read, names))


def _has_any(columns: list[Floats]) -> Flags:
    empty = np.flatnonzero(np.isnan(columns[0]))
    for column in columns[1:]:
        if not empty.size:
            break
        empty = empty[np.isnan(column[empty])]
    has_any = np.ones(len(columns[0]), dtype=bool)
    has_any[empty] = False
    return has_any


def _carried(rows: Rows, observed: Flags, max_age: int) -> Integers:
    """For each row, the frame's row with the asset's newest signals, or -1 if those are too old."""
    keys = rows.timeline.keys
    cells = Lanes(keys, margin=0).cells(keys)
    by_asset = np.argsort(cells)
    newest = np.maximum.accumulate(np.where(observed[by_asset], np.arange(len(keys)), -1))
    carried = np.empty(len(keys), np.int64)
    carried[by_asset] = np.where(newest >= 0, by_asset[newest], -1)
    fresh = (carried >= 0) & (keys.asset[carried] == keys.asset) & (keys.date - keys.date[carried] <= max_age)
    return np.where(fresh, carried if rows.signals.rows is None else rows.signals.rows[carried], -1)
