"""Fitting the network to labelled positions, by Adam on minibatches."""

from typing import Any

import numba
import numpy as np

from arena.bots.engine.features import feature_rows
from arena.bots.engine.jit import int64
from arena.bots.engine.native import CEILING, LANES
from arena.bots.engine.network import OUTPUT_ROW, OUTPUT_SCALE, ROWS, Weights

Array = Any

_BATCH = 4096
_LOGIT_PULL = 0.003  # Keeps positions in order even where the chance of winning is nearly 0 or 1.
_DECAY = 0.02
_MAX_WEIGHT = 127 / OUTPUT_SCALE


def random_network(random: np.random.Generator) -> Array:
    network = random.normal(0, 0.02, (ROWS, LANES)).astype(np.float32)
    network[:OUTPUT_ROW] += 0.012  # Most lanes should start above zero, where they can learn.
    network[OUTPUT_ROW] = np.resize([0.5, -0.5], LANES)
    return network


def quantised(network: Array) -> Weights:
    scaled = network * CEILING
    scaled[OUTPUT_ROW] = network[OUTPUT_ROW] * OUTPUT_SCALE
    return np.rint(scaled).astype(np.int16)


@numba.njit(fastmath=True, error_model="numpy")
def _add_gradient(network: Array, samples: Array, gradient: Array) -> float:
    """Returns the sum of the squared errors in the chance of winning."""
    hidden = np.empty(network.shape[1], np.float32)
    lanes = len(hidden)
    loss = 0.0
    for sample in samples:
        rows = np.array(feature_rows(sample.free, int64(sample.me), int64(sample.opponent)))
        hidden[:] = 0
        for index in range(len(rows)):
            row = np.uint32(rows[index])
            for lane in range(lanes):
                hidden[lane] += network[row, lane]
        logit = np.float32(0)
        for lane in range(lanes):
            hidden[lane] = min(max(hidden[lane], np.float32(0)), np.float32(1))
            logit += hidden[lane] * hidden[lane] * network[OUTPUT_ROW, lane]
        error = 1 / (1 + np.exp(-logit)) - 1 / (1 + np.exp(-sample.logit))
        loss += error * error
        slope = np.float32(error + _LOGIT_PULL * (logit - sample.logit))
        for lane in range(lanes):
            value = hidden[lane]
            gradient[OUTPUT_ROW, lane] += slope * value * value
            hidden[lane] = (
                (slope + slope) * value * network[OUTPUT_ROW, lane] * np.float32(value < 1)
            )
        for index in range(len(rows)):
            row = np.uint32(rows[index])
            for lane in range(lanes):
                gradient[row, lane] += hidden[lane]
    return loss


def error_of(network: Array, samples: Array) -> float:
    """The root of the mean squared error in the chance of winning."""
    return float(np.sqrt(_add_gradient(network, samples, np.zeros_like(network)) / len(samples)))


def fit(
    network: Array, samples: Array, epochs: int, rate: float, random: np.random.Generator
) -> None:
    """Improve `network` in place. The learning rate falls from `rate` to zero."""
    mean, square = np.zeros_like(network), np.zeros_like(network)
    batches = len(samples) // _BATCH
    for done in range(epochs * batches):
        if done % batches == 0:
            samples = samples[random.permutation(len(samples))]
        start = done % batches * _BATCH
        gradient = np.zeros_like(network)
        _add_gradient(network, samples[start : start + _BATCH], gradient)
        gradient += 1e-9  # Denormal numbers in rows that are rarely used would slow everything.
        mean += 0.1 * (gradient - mean)
        square += 0.005 * (gradient * gradient - square)
        pace = rate * min(done / 100, 1 - done / (epochs * batches))
        network -= pace * (mean / (np.sqrt(square) + 0.01) + _DECAY * network)
        np.clip(network, -_MAX_WEIGHT, _MAX_WEIGHT, out=network)
