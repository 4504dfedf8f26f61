"""The tables of the report. Each gives None for a result that lacks what it shows."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import polars as pl

from quantpls.reporting.formats import Table

if TYPE_CHECKING:
    from quantpls.results.result import Result


def subject(result: "Result") -> str:
    return "signal" if result.kind == "backtest" else "model"


def ranked_names(result: "Result") -> list[str]:
    """Models in their own order, and raw signals from the strongest down."""
    signals = result.metrics["signals"]
    if result.kind == "study":
        return list(signals)
    return sorted(
        signals, key=lambda name: -abs(signals[name].get("rank_ic_t") or signals[name].get("rank_ic") or 0)
    )


def _of_section(result: "Result", section: str, title: str, keys: str, caption: str) -> Table | None:
    if not (found := result.metrics.get(section)):
        return None
    names = list(found) if section == "models" else [name for name in ranked_names(result) if name in found]
    return Table.of(
        title,
        ({subject(result): name} | found[name] for name in names),
        [subject(result), *keys.split()],
        caption,
    )


def overview(result: "Result") -> Table:
    """One row for each model, signal or trial."""
    if result.kind == "sweep":
        return trials(result, most=10) or Table("", [], [])
    table = result.summary()
    if result.kind == "backtest":
        table = table.loc[ranked_names(result)]
    rows = table.reset_index().rename(columns={"model": subject(result)})
    return Table.of("Summary", rows.to_dict("records"), [key for key in rows if key != "mse"])


def errors(result: "Result") -> Table | None:
    keys = "n rmse mae r2_oos r2_oos_interval r2_oos_zero r2_oos_unclamped"
    caption = "R² is the share of the benchmark's squared error that a model saves out of sample."
    return _of_section(result, "models", "Forecast errors", keys, caption)


def responses(result: "Result") -> Table | None:
    found = result.metrics.get("responses", {})
    rows = [
        {"response": name, "model": model} | scores
        for name in found
        for model, scores in found[name]["models"].items()
    ]
    return Table.of(
        "Errors by response",
        rows,
        ["response", "model", "n", "rmse", "r2_oos", "r2_oos_interval"],
        "All else in this report is about the first response.",
    )


def tests(result: "Result") -> Table | None:
    names = {"clark_west": "Clark-West", "diebold_mariano": "Diebold-Mariano"}
    rows = [test | {"test": names[test["test"]]} for test in result.metrics.get("tests", ())]
    caption = (
        "Both average over each date first, and allow for overlap. Clark-West is one-sided, "
        "and can be significant when R² is negative."
    )
    return Table.of("Tests", rows, ["test", "model", "against", "statistic", "p_value"], caption)


def signals(result: "Result") -> Table | None:
    keys = "dates rank_ic rank_ic_t rank_ic_ir ic spread autocorrelation hit_rate expected_hit_rate coverage"
    across = "across each date's assets" if result.metrics.get("sample", {}).get("assets") else "over time"
    return _of_section(
        result,
        "signals",
        "Information coefficients",
        keys,
        f"The correlation of scores with labels {across}.",
    )


def _of_table(result: "Result", name: str, title: str, caption: str = "") -> Table | None:
    if name not in result.tables:
        return None
    table = result.frame(name)
    order = {name: place for place, name in enumerate(ranked_names(result))}
    table = table.sort(pl.col("model").replace_strict(order, default=len(order)), maintain_order=True).rename(
        {"model": subject(result)}
    )
    return Table.of(title, table.iter_rows(named=True), table.columns, caption)


def slopes(result: "Result") -> Table | None:
    caption = "The mean of each date's regression of labels on scores, one at a time and all together."
    return _of_table(result, "fama_macbeth", "Fama-MacBeth slopes", caption)


def groups(result: "Result") -> Table | None:
    return _of_table(result, "ic_by_group", "IC by group")


def performance(result: "Result") -> Table | None:
    keys = (
        "gross_return net_return volatility sharpe sharpe_interval sortino cagr max_drawdown longest_drawdown"
    )
    periods = result.metrics.get("trading", {}).get("periods_per_year", 0)
    return _of_section(
        result,
        "portfolio",
        "Performance",
        keys,
        f"Yearly figures, at {periods:g} periods per year. All but the first are after costs.",
    )


def exposures(result: "Result") -> Table | None:
    keys = (
        "turnover break_even_bps delayed_sharpe long_return short_return alpha alpha_t beta active_return "
        "information_ratio utility_gain"
    )
    factors = ", ".join(result.settings["portfolio"]["factors"]) or "the equal-weighted universe"
    return _of_section(
        result,
        "portfolio",
        "Trading and exposure",
        keys,
        f"Turnover is for one date. Alpha and beta are against {factors}.",
    )


def _headline_rows(result: "Result", table: str) -> tuple[str, pl.DataFrame] | None:
    if table not in result.tables:
        return None
    name = ranked_names(result)[0]
    return name, result.frame(table).filter(model=name)


def newest_book(result: "Result") -> Table | None:
    if (found := _headline_rows(result, "planned_book") or _headline_rows(result, "positions")) is None:
        return None
    name, book = found
    last, delay = result.frame("rows_by_date")["date"][-1], result.metrics["sample"]["delay"]
    book = book.filter(date=last) if "date" in book else book
    rows = book.sort(pl.col("weight").abs(), descending=True, maintain_order=True).iter_rows(named=True)
    when = f", to be traded with a delay of {delay}" if delay else ""
    caption = (
        f"Of {name}, from the signals of {result.metrics['sample']['last_date']}{when}. "
        "The largest weights come first."
    )
    return Table.of("The newest book", rows, ["asset", "weight", "trade"], caption, most=20)


def profit_by_name(result: "Result") -> Table | None:
    if (found := _headline_rows(result, "profit_by_asset")) is None:
        return None
    ordered = found[1].sort("profit", descending=True)
    ends = pl.concat([ordered.head(10), ordered.tail(10)]) if ordered.height > 20 else ordered
    caption = f"The best and worst names of {found[0]}: the sum of weight × return, before costs."
    return Table.of("Profit by name", ends.iter_rows(named=True), ["asset", "profit"], caption)


def placebo(result: "Result") -> Table | None:
    found = result.metrics.get("placebo", {"models": {}, "replays": 0})
    rows = [{"model": name} | own for name, own in found["models"].items()]
    caption = (
        f"The whole study, tuning included, replayed on {found['replays']} targets that nothing can forecast."
    )
    return Table.of("Placebo", rows, ["model", "r2_oos", "null_median", "null_95", "p_value"], caption)


def trials(result: "Result", most: int = 100) -> Table | None:
    if result.kind != "sweep":
        return None
    table = result.frame("trials").filter(status="ok").sort(["target", "mse"])
    keys = [
        key
        for key in table.columns
        if key not in ("status", "reason", "chosen", "n", "dates", "mse", "target")
    ]
    keys += ["target"] * (result.metrics["targets"] > 1)
    caption = (
        "The best first. R² oos is against a trial's own historical mean, "
        "and R² common against the best mean of any "
        "trial. A model with an MCS p of 0.1 or more cannot be told from the best."
    )
    return Table.of("Trials", table.iter_rows(named=True), keys, caption, most)


def failed_trials(result: "Result") -> Table | None:
    failed = (
        result.frame("trials").filter(status="failed").iter_rows(named=True) if result.kind == "sweep" else []
    )
    return Table.of("Failed trials", failed, ["trial", "reason"])


def rows(result: "Result") -> Table | None:
    counts = result.metrics.get("rows", {"by_reason": {}, "read": 0})
    reasons = {reason.replace("_", " "): count for reason, count in counts["by_reason"].items()} | {
        "all rows read": counts["read"]
    }
    found = [
        {"reason": reason, "n": count, "share": count / counts["read"]}
        for reason, count in reasons.items()
        if count
    ]
    clamping = result.metrics.get("clamping")
    caption = (
        f"{clamping['cells']:,} signal values ({clamping['share']:.2%}) were clamped to their training range."
        if clamping
        else ""
    )
    return Table.of("Every row accounted for", found, ["reason", "n", "share"], caption)


def provenance(result: "Result") -> Table | None:
    manifest = result.manifest
    facts: Mapping[str, Any] = {"created": manifest["created"], "data hash": manifest["data_hash"]}
    sources = [("source", ", ".join(source.values())) for source in manifest["sources"]]
    pairs = [*facts.items(), *sources, *manifest["versions"].items()]
    return Table.of(
        "Versions and data", ({"what": key, "value": value} for key, value in pairs), ["what", "value"]
    )
