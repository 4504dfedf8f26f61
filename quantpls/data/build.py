"""From tables to a panel: labels and lags, the universe, transforms by date, and `start`, in that order."""

import hashlib
from collections.abc import Iterable
from functools import cache

import numpy as np
import polars as pl

from quantpls.arrays import CACHE_CELLS, Flags, Floats, Integers
from quantpls.data.calendar import Calendar
from quantpls.data.columns import find_column, flags, match_columns, numbers
from quantpls.data.cross_section import TRANSFORMS, by_date, date_batches, demean
from quantpls.data.keys import Keys, positions
from quantpls.data.labels import History
from quantpls.data.lanes import Lanes
from quantpls.data.panel import Panel, Response
from quantpls.data.store import ColumnStore
from quantpls.data.tables import Tables, read_tables
from quantpls.errors import QuantplsError
from quantpls.settings.data import Data, Target, TargetKind
from quantpls.threads import workers


def load_panel(data: Data, target: Target) -> Panel:
    return build_panel(read_tables(data, target))


def build_panel(tables: Tables) -> Panel:
    data, target, frame = tables.data, tables.target, tables.frame
    _refuse_cross_sections_of_a_series(data, target)
    calendar = Calendar(frame[data.date].unique().sort())
    ids = frame[find_column(data.asset, frame.columns, "data.asset")] if data.asset else None
    assets = None if ids is None else ids.unique().sort()
    keys = Keys(
        positions(frame[data.date], calendar.dates),
        np.zeros(frame.height, np.int32) if ids is None or assets is None else positions(ids, assets),
    )
    order = _sorted_rows(keys, calendar, assets)
    calendar.check_regular(keys, assets)

    def named(column: str, setting: str) -> pl.Series:
        return frame[find_column(column, frame.columns, setting)]

    def history_of(column: str, setting: str, kind: TargetKind = "returns", excess: bool = False) -> History:
        less = numbers(named(target.excess_of, "target.excess_of")) if excess and target.excess_of else None
        values = numbers(named(column, setting))
        return History(keys, values, kind, less, len(calendar), assets is not None, target.gaps == "skip")

    histories = {
        name: history_of(name, f"target.{target.kind}", target.kind, True) for name in target.columns
    }
    names = _signal_names(data, target, frame.columns)
    columns = _lagged([numbers(frame[name]) for name in names], names, data, keys, len(calendar))

    left_out = dict(tables.rows_left_out)

    def keep(rows: Integers, wanted: Flags, reason: str) -> Integers:
        left_out[reason] = int(len(rows) - wanted.sum())
        return rows[wanted] if left_out[reason] else rows

    if data.start is not None:
        order = keep(
            order, keys.date[order] >= calendar.count_before(data.start, "data.start"), "before_start"
        )
    if data.universe:
        inside = flags(named(data.universe, "data.universe"), "data.universe")
        order = keep(order, inside[order], "outside_universe")
    has_signal = _has_any(columns)[order]
    rows = keep(order, has_signal, "no_signal")
    if not rows.size:
        reasons = ", ".join(f"{count:,} {why.replace('_', ' ')}" for why, count in left_out.items() if count)
        raise QuantplsError(f"No row is left to study ({reasons}). Check start, universe and signals.")
    panel_keys = keys[rows]

    def response(column: str, horizon: int) -> Response:
        labels = histories[column].labels(keys, horizon, target.delay)[order]
        if target.demean:
            labels = by_date(demean, labels, keys[order].bounds(len(calendar)))
        labels = labels[has_signal]
        pending = np.isnan(labels) & (panel_keys.date >= len(calendar) - target.delay - horizon)
        return Response(column if target.kind == "label" else f"{column}_{horizon}", horizon, labels, pending)

    responses = [response(*pair) for pair in target.responses]
    signals = ColumnStore(columns, rows)
    if data.cross_section != "none":
        signals = _across_assets(signals, len(names), data.cross_section, panel_keys.bounds(len(calendar)))
    weights = _weights(named(data.sample_weight, "data.sample_weight"), rows) if data.sample_weight else None

    @cache
    def fingerprint() -> str:
        arrays = (signals.column(signal) for signal in range(len(names)))
        labels = [each.labels for each in responses]
        return _hash([calendar.dates, assets], [panel_keys.combined(), *labels, weights], arrays)

    return Panel(
        calendar=calendar,
        assets=assets,
        keys=panel_keys,
        signal_names=names,
        signals=signals,
        responses=responses,
        delay=target.delay,
        weights=weights,
        history=histories[target.columns[0]],
        history_of=history_of,
        column=lambda column, setting: named(column, setting).gather(rows),
        rows_read=frame.height + sum(tables.rows_left_out.values()),
        rows_left_out=left_out,
        fingerprint=fingerprint,
    )


def _refuse_cross_sections_of_a_series(data: Data, target: Target) -> None:
    if data.asset is None and (data.cross_section != "none" or target.demean):
        setting = "target.demean = true" if target.demean else f"data.cross_section = {data.cross_section!r}"
        raise QuantplsError(
            f"{setting} compares the assets of a date, and would turn one time series into zeros. "
            "Remove it, or name the column of ids in data.asset."
        )


def _sorted_rows(keys: Keys, calendar: Calendar, assets: pl.Series | None) -> Integers:
    combined = keys.combined()
    if (combined[1:] > combined[:-1]).all():
        return np.arange(len(keys))
    order = np.argsort(combined)
    if (repeats := np.flatnonzero(np.diff(combined[order]) == 0)).size:
        row = order[repeats[0]]
        asset = "" if assets is None else f" for asset {assets[int(keys.asset[row])]!r}"
        raise QuantplsError(
            f"The date {calendar.show(keys.date[row])} is repeated{asset} ({repeats.size:,} repeats in all). "
            'Remove the repeats, or set duplicates = "first" or "last".'
        )
    return order


def _signal_names(data: Data, target: Target, columns: list[str]) -> list[str]:
    labels = [*target.columns, target.excess_of] if target.kind == "label" else []
    names = match_columns(data.signals, columns, "data.signals")
    if leaks := [name for name in names if name in labels]:
        raise QuantplsError(
            f"data.signals = {data.signals} takes in the label {leaks[0]!r}, which looks ahead and can "
            "never be a signal. Name the signals so that it is left out."
        )
    return [name for name in names if name not in (data.date, data.asset)]


def _lagged(columns: list[Floats], names: list[str], data: Data, keys: Keys, dates: int) -> list[Floats]:
    lags = {
        name: min(lag, dates)
        for pattern, lag in data.lag.items()
        for name in match_columns([pattern], names, "data.lag")
    }
    if not lags:
        return columns
    lanes = Lanes(keys, margin=max(lags.values()))
    cells = lanes.cells(keys)
    return [
        lanes.spread(cells, column)[cells - lags[name]] if lags.get(name) else column
        for name, column in zip(names, columns, strict=True)
    ]


def _has_any(columns: list[Floats]) -> Flags:
    empty = np.flatnonzero(np.isnan(columns[0]))
    for column in columns[1:]:
        empty = empty[np.isnan(column[empty])]
    has_any = np.ones(len(columns[0]), dtype=bool)
    has_any[empty] = False
    return has_any


def _across_assets(signals: ColumnStore, count: int, transform: str, bounds: Integers) -> ColumnStore:
    values = np.empty((count, bounds[-1]))

    def fill(rows: Integers) -> None:
        values[:, rows] = TRANSFORMS[transform](signals.read(rows))

    with workers() as pool:
        pool.each(fill, (rows for _, rows in date_batches(bounds, CACHE_CELLS // count)))
    return ColumnStore(values, np.arange(bounds[-1]))


def _weights(column: pl.Series, rows: Integers) -> Floats:
    weights = numbers(column)[rows].astype(float)
    if (bad := np.flatnonzero(~(weights >= 0))).size:
        raise QuantplsError(
            f"data.sample_weight = {column.name!r} holds {weights[bad[0]]} in row {rows[bad[0]] + 1}. Weights "
            "cannot be missing or negative: use 0 for a row that should not count."
        )
    return weights


def _hash(names: Iterable[pl.Series | None], *groups: Iterable[np.ndarray | None]) -> str:
    digest = hashlib.sha256()
    for series in names:
        digest.update(b"" if series is None else series.cast(pl.String).str.join("\n").item().encode())
    for group in groups:
        for values in group:
            if values is not None:
                # NaN has many bit patterns, and all mean missing.
                digest.update(np.fmin(values, np.inf).data)
    return digest.hexdigest()
