"""Models often compute in 32 bits, where 0.1 becomes 0.10000000149011612."""

from typing import Any

import numpy as np

#: From here on, 32 bits hold no fraction, and a near miss could not be told from rounding.
_LARGEST = 2**23


def is_float32_of(wanted: Any, given: Any) -> bool:
    """Whether `given` is exactly what 32 bits make of the fraction `wanted`."""
    if not (isinstance(wanted, float) and isinstance(given, float)) or given.is_integer():
        return False
    return abs(wanted) < _LARGEST and float(np.float32(wanted)) == given
