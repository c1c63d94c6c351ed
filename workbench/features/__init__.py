"""Typed columns to the matrices that detectors see."""

from workbench.features.encoder import Encoded, Encoder, Feature
from workbench.features.surprise import Surprise

__all__ = ["Encoded", "Encoder", "Feature", "Surprise"]
