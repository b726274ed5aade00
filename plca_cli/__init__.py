"""Pull any sound out of a recording, with probabilistic latent component analysis."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .errors import PlcaError as PlcaError
from .errors import UsageError as UsageError
from .settings import VERSION

if TYPE_CHECKING:
    from .api.debleeding import debleed as debleed
    from .api.decomposing import Decomposition as Decomposition
    from .api.decomposing import decompose as decompose
    from .api.fitted import Fitted as Fitted
    from .api.fitting import fit as fit
    from .api.fitting import learn_dictionary as learn_dictionary
    from .api.separating import denoise as denoise
    from .api.separating import separate as separate
    from .io.formats.dictionary import Dictionary as Dictionary
    from .io.formats.events import Event as Event
    from .models.named.guide import Label as Label
    from .pipeline.evaluate import Metrics as Metrics
    from .pipeline.evaluate import evaluate as evaluate

_MODULES = {
    "separate": "api.separating",
    "denoise": "api.separating",
    "debleed": "api.debleeding",
    "fit": "api.fitting",
    "learn_dictionary": "api.fitting",
    "decompose": "api.decomposing",
    "evaluate": "pipeline.evaluate",
    "Decomposition": "api.decomposing",
    "Dictionary": "io.formats.dictionary",
    "Event": "io.formats.events",
    "Fitted": "api.fitted",
    "Label": "models.named.guide",
    "Metrics": "pipeline.evaluate",
}
__version__ = VERSION
__all__ = [*_MODULES, "PlcaError", "UsageError", "__version__"]


def __getattr__(name: str) -> Any:
    """Each name loads on first use, so that the command line starts without NumPy, and no call loads another's code."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_MODULES[name]}", __name__), name)


def __dir__() -> list[str]:
    return __all__
