"""Synthetic tables as systems export them, with nothing worked out. No row is of a real person."""

import numpy as np
import pandas as pd

_SHOPS = ("Bakery", "Books", "Cafe", "Chemist", "Fuel", "Garden", "Grocer", "Tools")
_TOWNS = ("Ashford", "Bramley", "Carlton", "Dunmore", "Elmswell")


def payments(seed: int = 0) -> pd.DataFrame:
    """Return eight weeks of card payments. Each fraud has an amount that is usual in the table."""
    rng, rows, cards = np.random.default_rng(seed), 6000, 150
    payees = np.array([f"{town} {shop}" for town in _TOWNS for shop in _SHOPS])
    card = rng.integers(cards, size=rows)
    habits = rng.integers(len(payees), size=(cards, 5))
    usual = rng.lognormal(3.4, 0.8, cards)
    seconds = rng.integers(56, size=rows) * 86_400 + rng.normal(14, 3, rows).clip(6, 23) * 3600
    table = pd.DataFrame(
        {
            "paid_at": pd.Timestamp("2025-03-03") + pd.to_timedelta(seconds.round(), "s"),
            "card": rng.choice(9_000_000, cards, replace=False)[card] + 4_751_000_000,
            "payee": payees[habits[card, rng.integers(5, size=rows)]],
            "amount": usual[card] * rng.lognormal(0, 0.3, rows),
            "fraud": "normal",
        }
    )
    thrifty = rng.choice(np.flatnonzero(usual[card] < 20), 20, replace=False)
    table.loc[thrifty, "amount"] *= rng.uniform(6, 10, 20)
    table.loc[thrifty, "fraud"] = "large for its card"
    picked = table[table["fraud"] == "normal"].sample(19, random_state=rng)
    twice = picked[:15].assign(fraud="charged twice")
    twice["paid_at"] += pd.to_timedelta(rng.integers(20, 300, 15), "s")
    run = picked[15:].loc[lambda each: each.index.repeat(9)].assign(fraud="rapid run")
    run["paid_at"] += pd.to_timedelta(rng.integers(60, 1500, len(run)), "s")
    run["amount"] *= rng.lognormal(0, 0.3, len(run))
    table = pd.concat([table, twice, run]).sort_values("paid_at", ignore_index=True)
    table.insert(0, "payment_id", [f"P{number:06}" for number in range(1, len(table) + 1)])
    return table.round({"amount": 2})


def sensors(seed: int = 0) -> pd.DataFrame:
    """Return ten days of three sensors, a row for each reading, with four faults."""
    rng, times = (
        np.random.default_rng(seed),
        pd.date_range("2025-03-03", periods=1440, freq="10min"),
    )
    day = np.sin(2 * np.pi * (np.arange(len(times)) / 144 - 0.3))
    values = {
        tag: level + swing * day + rng.normal(0, noise, len(times))
        for tag, level, swing, noise in (
            ("flow", 420, 25, 6),
            ("heat", 65, 4, 0.6),
            ("pressure", 3, 0.1, 0.05),
        )
    }
    faults = {tag: np.full(len(times), "normal", object) for tag in values}
    for tag, rows, kind, wrong in (
        ("pressure", slice(500, 501), "crossed wire", values["heat"][500]),
        ("heat", slice(800, 830), "stuck", values["heat"][799]),
        ("flow", slice(1100, 1120), "leak", values["flow"][1100:1120] - 55),
        ("heat", slice(1300, 1301), "spike", values["heat"][1300] + 8),
    ):
        values[tag][rows], faults[tag][rows] = wrong, kind
    series = (
        pd.DataFrame({"time": times, "tag": tag, "value": each.round(3), "fault": faults[tag]})
        for tag, each in values.items()
    )
    return pd.concat(series).sort_values(["time", "tag"], ignore_index=True)
