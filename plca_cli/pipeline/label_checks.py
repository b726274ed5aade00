"""Whether labels can be this recording's, once its length is known."""

from ..errors import PlcaError
from ..models.named.guide import Label
from .recordings import Recording
from .request import Request


def check_labels(recording: Recording, request: Request, seconds: float) -> None:
    _refuse_milliseconds(recording, request.labels, seconds)
    top = recording.info.rate / 2
    within = {label.name for label in request.labels if label.start < seconds and label.low_hz < top}
    if outside := next((label.name for label in request.labels if label.name not in within), None):
        cause = f"it ends at {seconds:.1f} s and {top:g} Hz, before the first label of {outside}"
        raise PlcaError(recording.name, cause, "check that the labels are this recording's, in seconds and Hz")


def _refuse_milliseconds(recording: Recording, labels: tuple[Label, ...], seconds: float) -> None:
    """Labels that are all long, and lie far past the end, but would span a good part of the recording in ms."""
    if any(label.start >= seconds for label in labels) and all(label.end - label.start >= 10 for label in labels):
        last = max(label.end for label in labels)
        if 0.05 * seconds < last / 1000 < 1.1 * seconds:
            cause = f"it lasts {seconds:.1f} s and its labels run to {last:.0f}, so their times must be milliseconds"
            raise PlcaError(recording.name, cause, "put a header such as 'start (ms),end (ms),name' above them")
