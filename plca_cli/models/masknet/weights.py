"""Trained weights as a file: a byte each, with a scale for each output of a layer."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np


def save_weights(path: Path, weights: Mapping[str, np.ndarray]) -> None:
    arrays: dict[str, Any] = dict(weights)
    for name, values in weights.items():
        if not name.endswith("_bias"):
            scale = np.abs(values).max(-2, keepdims=True).astype(np.float32) / 127 + np.float32(1e-12)
            arrays |= {name: np.rint(values / scale).astype(np.int8), f"{name}_scale": scale}
    np.savez_compressed(path, **arrays)


def load_weights(path: Path) -> dict[str, np.ndarray]:
    with np.load(path) as file:
        arrays = dict(file)
    scales = {name.removesuffix("_scale"): arrays.pop(name) for name in list(arrays) if name.endswith("_scale")}
    return {name: values.astype(np.float32) * scales.get(name, 1) for name, values in arrays.items()}
