"""Fitting the network to labelled positions, by Adam on minibatches."""

import numba
import numpy as np

from arena.bots.engine.features import GAP_ROWS, feature_rows
from arena.bots.engine.jit import int64
from arena.bots.engine.native import CEILING, LANES
from arena.bots.engine.network import OUTPUT_ROW, OUTPUT_SCALE, ROWS, Weights
from vectors import Array, add_to_rows, aligned_zeros, sum_rows

_BATCH = 8192
_LOGIT_PULL = 0.003  # Keeps positions in order even where the chance of winning is nearly 0 or 1.
_DECAY = 0.02
_CAUTION = 0.05  # Slows the rows that few samples use.
_MAX_WEIGHT = 127 / OUTPUT_SCALE

_single = np.float32  # A plain literal would make a whole loop compute in double precision.


def random_network(random: np.random.Generator) -> Array:
    """Only the rows of the gaps are random, so that a rare pattern adds no noise."""
    network = aligned_zeros(ROWS)
    network[GAP_ROWS:OUTPUT_ROW] = random.normal(0.3, 0.1, (OUTPUT_ROW - GAP_ROWS, LANES))
    network[OUTPUT_ROW] = np.resize([0.5, -0.5], LANES)
    return network


def quantised(network: Array) -> Weights:
    scaled = network * CEILING
    scaled[OUTPUT_ROW] = network[OUTPUT_ROW] * OUTPUT_SCALE
    return np.rint(scaled).astype(np.int16)


@numba.njit(fastmath=True, error_model="numpy")
def _add_gradient(network: Array, samples: Array, gradient: Array) -> float:
    """Returns the sum of the squared errors in the chance of winning."""
    hidden = np.empty(LANES, np.float32)
    loss = 0.0
    for sample in samples:
        rows = feature_rows(sample.free, int64(sample.me), int64(sample.opponent))
        sum_rows(network, rows, hidden)
        logit = _single(0)
        for lane in range(len(hidden)):
            hidden[lane] = min(max(hidden[lane], _single(0)), _single(1))
            logit += hidden[lane] * hidden[lane] * network[OUTPUT_ROW, lane]
        error = 1 / (1 + np.exp(-logit)) - 1 / (1 + np.exp(-sample.logit))
        loss += error * error
        slope = _single(error + _LOGIT_PULL * (logit - sample.logit))
        for lane in range(len(hidden)):
            value = hidden[lane]
            gradient[OUTPUT_ROW, lane] += slope * value * value
            hidden[lane] = (slope + slope) * value * network[OUTPUT_ROW, lane] * _single(value < 1)
        add_to_rows(gradient, rows, hidden)
    return loss


@numba.njit(fastmath=True, error_model="numpy")
def _descend(weights: Array, gradient: Array, mean: Array, square: Array, pace: Array) -> None:
    """One step of Adam on flat arrays. It clears `gradient`."""
    limit = _single(_MAX_WEIGHT)
    for index in range(len(weights)):
        slope = gradient[index] + _single(1e-9)  # Denormal numbers would slow everything.
        gradient[index] = 0
        mean[index] += _single(0.1) * (slope - mean[index])
        square[index] += _single(0.005) * (slope * slope - square[index])
        step = mean[index] / (np.sqrt(square[index]) + _single(_CAUTION))
        weight = weights[index] - pace * (step + _single(_DECAY) * weights[index])
        weights[index] = min(max(weight, -limit), limit)


def error_of(network: Array, samples: Array) -> float:
    """The root of the mean squared error in the chance of winning."""
    return float(np.sqrt(_add_gradient(network, samples, aligned_zeros(ROWS)) / len(samples)))


def fit(
    network: Array, samples: Array, epochs: int, rate: float, random: np.random.Generator
) -> None:
    """Improve `network` in place, and shuffle `samples`. The rate of learning falls to zero."""
    gradient, mean, square = (aligned_zeros(ROWS) for _ in range(3))
    flat = [each.ravel() for each in (network, gradient, mean, square)]
    batches = len(samples) // _BATCH
    for done in range(epochs * batches):
        if done % batches == 0:
            random.shuffle(samples.view(np.complex128))  # numpy is quick only with plain numbers.
        start = done % batches * _BATCH
        _add_gradient(network, samples[start : start + _BATCH], gradient)
        pace = rate * min(done / 100, 1 - done / (epochs * batches))
        _descend(flat[0], flat[1], flat[2], flat[3], _single(pace))
