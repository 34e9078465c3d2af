"""NumPy's handling of floating-point errors, whatever another library has set it to."""

import numpy as np

usual_float_errors = np.errstate(divide="warn", over="warn", under="ignore", invalid="warn")
"""Decorates an entry point, so that it runs under NumPy's defaults and then restores the user's.

Probabilities underflow all the time, and importing some libraries makes that raise an error.
"""
