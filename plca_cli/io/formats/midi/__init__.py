"""Standard MIDI files: read as a score, and written from one."""

from .reading import read_score
from .writing import write_score

__all__ = ["read_score", "write_score"]
