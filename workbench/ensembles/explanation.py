"""Which columns make a row score high."""

import numpy as np
import pandas as pd

from workbench.ensembles.model import EnsembleModel


def explain(model: EnsembleModel, frame: pd.DataFrame, weights: np.ndarray) -> pd.DataFrame:
    row, ordinary = model.space(frame).values[0], model.scaler.transform(model.ordinary).values
    nearest = np.argsort(np.minimum(np.square(ordinary - row), 4).sum(axis=1))[:10]
    similar = np.median(ordinary[nearest], axis=0)
    features = pd.DataFrame(model.scaler.features)
    expected = pd.Series(similar * model.scaler.spread + model.scaler.centre, features["column"])
    share = pd.Series(np.square(row - similar) + 1e-12).groupby(features["column"]).sum()
    result = {
        "value": frame.iloc[0][share.index],
        "expected": expected[features["kind"].eq("number").to_numpy()],
        "share": share / share.sum(),
    }
    return pd.DataFrame(result).rename_axis("column").sort_values("share", ascending=False)


def reasons(model: EnsembleModel, frame: pd.DataFrame, weights: np.ndarray) -> list[str]:
    worst = np.abs(model.space(frame).values).argmax(axis=1)
    return [f"{model.scaler.features[at].column} is unusual" for at in worst]
