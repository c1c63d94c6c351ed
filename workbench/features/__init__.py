"""Typed columns to the matrices that detectors see."""

from workbench.features.encoder import Encoded, Encoder, Feature

__all__ = ["Encoded", "Encoder", "Feature"]
