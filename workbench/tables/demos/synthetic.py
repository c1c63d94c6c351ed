"""Synthetic card transactions. No real person, card or merchant is behind any row."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from workbench.errors import WorkbenchError

CHANNELS = ("chip", "contactless", "online", "swipe", "atm")
COUNTRIES = ("GB", "IE", "FR", "ES", "DE", "US", "BR", "TH")
# Each merchant category's share of purchases, and its median amount.
MERCHANTS = {
    "groceries": (0.30, 32),
    "restaurants": (0.18, 24),
    "transport": (0.14, 12),
    "fuel": (0.10, 48),
    "clothing": (0.08, 55),
    "digital goods": (0.07, 11),
    "cash": (0.06, 60),
    "electronics": (0.04, 110),
    "travel": (0.03, 160),
}
WORDS = (
    ("Corner", "Harbour", "Northern", "Station", "Market", "Green", "Royal", "Union", "Old Town"),
    ("Trading", "Stores", "Direct", "Express", "Supplies", "Company", "Outlet", "Services"),
)
HOURS = np.array(
    [2, 1, 1, 1, 1, 2, 4, 8, 12, 13, 14, 16, 20, 19, 16, 15, 16, 19, 20, 17, 13, 9, 6, 4]
)
HOME = {"country": ["GB"]}

# A tuple is a range, drawn evenly on a log scale; a list is a choice. Each kind of fraud has a
# harmless look-alike that shares its most striking trait.
PATTERNS: list[tuple[str, float, dict[str, Any]]] = [
    ("card testing", 0.008, {
        "amount": (0.3, 2.5), "transactions_last_hour": (7, 25), "declines_last_day": (2, 9),
        "channel": ["online"], "merchant_category": ["digital goods"], "distance_km": [np.nan],
    }),
    ("normal", 0.006, {  # a day of short rides
        "amount": (1.5, 4), "transactions_last_hour": (4, 9), "channel": ["contactless"],
        "merchant_category": ["transport"], "distance_km": (1, 15), **HOME,
    }),
    ("account takeover", 0.006, {
        "amount": (600, 3000), "days_since_password_change": (0.05, 2), "channel": ["online"],
        "merchant_category": ["electronics", "travel"], "distance_km": [np.nan],
    }),
    ("normal", 0.005, {  # a planned large purchase
        "amount": (600, 2500), "days_since_password_change": (40, 600), "channel": ["chip"],
        "merchant_category": ["electronics", "travel"], "distance_km": (2, 40), **HOME,
    }),
    ("cloned card", 0.005, {
        "amount": (150, 900), "distance_km": (5000, 10_000), "channel": ["swipe"],
        "merchant_category": ["clothing", "electronics", "fuel"], "country": ["US", "BR", "TH"],
    }),
    ("normal", 0.008, {  # a holiday
        "amount": (8, 120), "distance_km": (5000, 10_000), "channel": ["chip", "contactless"],
        "merchant_category": ["restaurants", "transport"], "country": ["US", "BR", "TH"],
    }),
    ("cash-out", 0.004, {
        "amount": (350, 800), "transactions_last_hour": (3, 7), "hour": [0, 1, 2, 3, 4],
        "channel": ["atm"], "merchant_category": ["cash"], "distance_km": (20, 200), **HOME,
    }),
    ("normal", 0.004, {  # the rent, in cash
        "amount": (300, 600), "transactions_last_hour": [0], "channel": ["atm"],
        "merchant_category": ["cash"], "distance_km": (0.5, 8), **HOME,
    }),
]  # fmt: skip


def transactions(rows: int = 5000, seed: int = 0) -> pd.DataFrame:
    """Four weeks of card payments. `fraud` is "normal" or, in 2.3% of rows, a kind."""
    if rows < 1:
        raise WorkbenchError(f"Ask for at least one row, not {rows}.")
    random = np.random.default_rng(seed)
    columns = _ordinary(random, rows)
    kinds = list(dict.fromkeys(["normal", *(kind for kind, _, _ in PATTERNS)]))
    fraud = np.zeros(rows, int)
    unused = random.permutation(rows)
    for kind, share, traits in PATTERNS:
        chosen, unused = np.split(unused, [round(share * rows)])
        fraud[chosen] = kinds.index(kind)
        for column, trait in traits.items():
            columns[column][chosen] = _draw(random, column, trait, len(chosen))

    seconds = random.integers(28, size=rows) * 86_400 + columns.pop("hour") * 3600
    seconds += random.integers(3600, size=rows)
    order = np.argsort(seconds, kind="stable")
    merchant = _text(WORDS[0], random.integers(len(WORDS[0]), size=rows))
    merchant += " " + _text(WORDS[1], random.integers(len(WORDS[1]), size=rows))
    frame = {
        "transaction_id": "T" + _digits(np.arange(1, rows + 1), 8),
        "card_id": "C" + _digits(random.integers(rows // 6 + 1, size=rows), 7),
        "time": np.datetime64("2025-03-03", "us") + seconds[order].astype("timedelta64[s]"),
    }
    for column, values in columns.items():
        levels = LEVELS.get(column)
        frame[column] = _text(levels, values[order]) if levels else values[order].round(2)
    frame["description"] = merchant + " ref " + _digits(random.integers(10**6, size=rows), 6)
    frame["fraud"] = _text(kinds, fraud[order])
    return pd.DataFrame(frame)


LEVELS = {"merchant_category": tuple(MERCHANTS), "channel": CHANNELS, "country": COUNTRIES}


def _ordinary(random: np.random.Generator, rows: int) -> dict[str, np.ndarray]:
    shares, medians = np.array(list(MERCHANTS.values())).T
    merchant = random.choice(len(shares), rows, p=shares)
    channel = random.choice(4, rows, p=[0.33, 0.42, 0.21, 0.04])
    channel[merchant == list(MERCHANTS).index("digital goods")] = CHANNELS.index("online")
    channel[merchant == list(MERCHANTS).index("cash")] = CHANNELS.index("atm")
    online = channel == CHANNELS.index("online")
    abroad = online & (random.random(rows) < 0.25)
    password_age = random.gamma(2, 110, rows)
    return {
        "amount": medians[merchant] * random.lognormal(0, 0.55, rows),
        "merchant_category": merchant,
        "channel": channel,
        "country": abroad * random.integers(1, 6, rows),
        "distance_km": np.where(online, np.nan, random.lognormal(1.7, 0.8, rows)),
        "transactions_last_hour": random.poisson(0.6, rows),
        "declines_last_day": random.poisson(0.15, rows),
        "account_age_days": (password_age + random.gamma(3, 400, rows)).astype(int),
        "days_since_password_change": np.where(random.random(rows) < 0.03, np.nan, password_age),
        "hour": random.choice(24, rows, p=HOURS / HOURS.sum()),
    }


def _draw(random: np.random.Generator, column: str, trait: Any, count: int) -> np.ndarray:
    if isinstance(trait, tuple):
        return np.exp(random.uniform(np.log(trait[0]), np.log(trait[1]), count))
    if column in LEVELS:
        trait = [LEVELS[column].index(level) for level in trait]
    return random.choice(trait, count)


def _text(levels: Sequence[str], codes: np.ndarray) -> pd.Series:
    return pd.Series(pd.array(levels, dtype="str").take(codes))


def _digits(numbers: np.ndarray, width: int) -> pd.Series:
    return pd.Series(numbers, dtype="int64[pyarrow]").astype("str").str.pad(width, fillchar="0")
