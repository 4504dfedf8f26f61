"""What the study had to work with: its dates, assets and signals, and what became of every row."""

from typing import Any

import numpy as np
import polars as pl

from quantpls.data.panel import Panel
from quantpls.findings import Findings


def sample_findings(panel: Panel) -> Findings:
    headline = panel.responses[0]

    def by_date() -> pl.DataFrame:
        rows = np.diff(panel.bounds)
        labelled = np.bincount(panel.keys.date[~np.isnan(headline.labels)], minlength=len(rows))
        table = pl.DataFrame({"date": panel.calendar.dates, "rows": rows, "labelled": labelled})
        return table[int(panel.keys.date[0]) :]

    def summary() -> dict[str, Any]:
        labelled, pending = int((~np.isnan(headline.labels)).sum()), int(headline.pending.sum())
        reasons = {"labelled": labelled, "pending": pending, "no_label": len(panel) - labelled - pending}
        first, last = int(panel.keys.date[0]), int(panel.keys.date[-1])
        return {
            "sample": {
                "first_date": panel.calendar.show(first),
                "last_date": panel.calendar.show(last),
                "dates": last - first + 1,
                "frequency": panel.calendar.frequency,
                "assets": None
                if panel.assets is None
                else int(np.count_nonzero(np.bincount(panel.keys.asset))),
                "signals": panel.signal_names,
                "responses": {response.name: response.horizon for response in panel.responses},
                "horizon": headline.horizon,
                "delay": panel.delay,
            },
            "rows": {"read": panel.rows_read, "by_reason": panel.rows_left_out | reasons},
        }

    return Findings({"rows_by_date": by_date}, summary)
