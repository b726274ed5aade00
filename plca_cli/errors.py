"""Errors that a user can act on: each names what is wrong, why, and what to do about it."""


class PlcaError(Exception):
    """Something failed. `subject` is the file or option at fault; the whole message is one line."""

    def __init__(self, subject: object, cause: str, remedy: str) -> None:
        super().__init__(str(subject), cause, remedy)  # kept in `args`, so that errors cross process boundaries

    def __str__(self) -> str:
        subject, cause, remedy = self.args
        return printable(f"{subject}: {cause}; {remedy}")


class UsageError(PlcaError, ValueError):
    """The request itself is wrong, whatever the files hold."""


def printable(text: str) -> str:
    """`text` with line breaks, terminal escapes and undecodable bytes spelled out, so that it stays one line."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
