"""Small raw tables, with nothing wrong in them."""

import numpy as np
import pandas as pd

import workbench as wb


def fitted(source, **options):
    return wb.Workbench(source, progress=False, **options)


def rank_of(bench, row):
    return int(bench.scores.rank(ascending=False, method="max")[row])


def reason_of(bench, row):
    return bench.results().loc[row, "reason"]


def purchases(rows=1500, seed=0, start="2025-01-01", by_day=False):
    """Unsorted, and with amounts that repeat."""
    rng = np.random.default_rng(seed)
    buyer = rng.integers(40, size=rows)
    when = pd.Timestamp(start) + pd.to_timedelta(rng.integers(40 * 86_400, size=rows), "s")
    return pd.DataFrame(
        {
            "when": when.normalize() if by_day else when,
            "buyer_id": [f"B{each:03}" for each in buyer],
            "shop_id": 100 + (buyer + rng.integers(4, size=rows)) % 25,
            "spent": ((5 + 3 * buyer) * rng.choice([0.83, 0.91, 1, 1.07, 1.21], rows)).round(2),
        }
    )


def readings(steps=400, seed=0, start="2025-01-01"):
    """A long table: a row for each tag and minute."""
    rng = np.random.default_rng(seed)
    times = pd.date_range(start, periods=steps, freq="min")
    wave = np.sin(np.arange(steps) / 12)
    parts = (
        pd.DataFrame({"at": times, "tag": tag, "value": level * rng.normal(1 + wave / 20, 0.01)})
        for tag, level in (("flow", 400), ("heat", 60), ("bar", 3))
    )
    return pd.concat(parts).sort_values(["at", "tag"], ignore_index=True).round({"value": 4})


def orders(rows=800, seed=0):
    rng = np.random.default_rng(seed)
    town = rng.choice(["Birmingham", "Sheffield", "Plymouth"], rows)
    table = pd.DataFrame(
        {
            "day": rng.choice(pd.date_range("2025-01-01", periods=60).strftime("%Y-%m-%d"), rows),
            "town": town,
            "depot": pd.Series(town).map({"Birmingham": "M", "Sheffield": "N", "Plymouth": "S"}),
            "part": [
                f"{rng.choice(list('ABC'))}{rng.integers(10, 99)}-{rng.integers(999)}" for _ in town
            ],
            "price": rng.lognormal(3, 0.4, rows).round(2),
            "items": rng.integers(1, 20, rows),
            "fee": rng.uniform(2, 30, rows).round(2),
        }
    )
    return table.assign(total=(table["price"] * table["items"]).round(2))
