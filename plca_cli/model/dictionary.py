from dataclasses import dataclass

from ..settings import Analysis


@dataclass
class Dictionary:
    name: str
    analysis: Analysis
