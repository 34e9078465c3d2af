"""The synthetic problems of Breiman (1996) and of Breiman, Friedman, Olshen and Stone (1984)."""

from collections.abc import Callable

import numpy as np

NORM_FEATURES = 20
WAVE_PEAKS = np.array([[7, 15], [7, 11], [15, 11]])
# Top, upper left, upper right, middle, lower left, lower right, bottom.
LED_DIGITS = "1110111 0010010 1011101 1011011 0111010 1101011 1101111 1010010 1111111 1111011"
LED_NOISE = 0.1


def _twonorm(y: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Unit normals around (a, a, ...) and (-a, -a, ...), with a = 2 / sqrt(20)."""
    offset = np.where(y == 0, 2, -2) / np.sqrt(NORM_FEATURES)
    return rng.normal(offset[:, None], size=(len(y), NORM_FEATURES))


def _threenorm(y: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Both of twonorm's normals as one class, against a unit normal around (a, -a, a, ...)."""
    either = rng.choice([1, -1], size=(len(y), 1))
    signs = np.where(y[:, None] == 0, either, np.resize([1, -1], NORM_FEATURES))
    return rng.normal(signs * 2 / np.sqrt(NORM_FEATURES))


def _ringnorm(y: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """N(0, 4I) against a unit normal around (a, a, ...), with a = 1 / sqrt(20)."""
    noise = rng.normal(size=(len(y), NORM_FEATURES))
    return np.where(y[:, None] == 0, 2 * noise, noise + 1 / np.sqrt(NORM_FEATURES))


def _waveform(y: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A random blend of two out of three triangular waves at 21 points, plus unit noise."""
    waves = np.maximum(6 - np.abs(np.arange(1, 22) - WAVE_PEAKS[y][:, :, None]), 0)
    blend = rng.random((len(y), 1))
    return rng.normal(blend * waves[:, 0] + (1 - blend) * waves[:, 1])


def _led(y: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The seven segments of a digit, each wrong one time in ten."""
    lit = np.array([[segment == "1" for segment in digit] for digit in LED_DIGITS.split()])
    return (lit[y] ^ (rng.random((len(y), 7)) < LED_NOISE)).astype(float)


def _led24(y: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """led, followed by 17 random bits."""
    return np.hstack([_led(y, rng), rng.integers(2, size=(len(y), 17))])


GENERATORS: dict[str, tuple[int, Callable[[np.ndarray, np.random.Generator], np.ndarray]]] = {
    "twonorm": (2, _twonorm),
    "threenorm": (2, _threenorm),
    "ringnorm": (2, _ringnorm),
    "waveform": (3, _waveform),
    "led": (10, _led),
    "led24": (10, _led24),
}


def generate(name: str, rows: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Draw X, (rows, features) float64, and class codes y from 0. Classes are equally likely."""
    n_classes, draw_features = GENERATORS[name]
    y = rng.integers(n_classes, size=rows)
    return draw_features(y, rng), y
