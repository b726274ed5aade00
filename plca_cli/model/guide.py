"""Labels that say when and where each named source sounds."""

import math
from typing import NamedTuple


class Label(NamedTuple):
    name: str
    start: float
    end: float
    low_hz: float = 0.0
    high_hz: float = math.inf
