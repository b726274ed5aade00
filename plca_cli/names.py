"""Names of sources, stems and results: when two are the same, which are allowed, and what their files are called."""

import re
import sys
import unicodedata

from .errors import UsageError
from .settings import REST

MAX_NAME_BYTES = 200  # of the 255 that file systems allow, leaving room for a suffix
# With half characters, except those that stand for a command line's undecodable bytes
CONTROL_CHARACTERS = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udc7f\udd00-\udfff]")
FULL_WIDTH = 0xFEE0  # from an ASCII character to its wide twin, which any file system holds
NARROW_TWINS = {code + FULL_WIDTH: code for code in range(ord("!"), ord("~") + 1)}
PATH_CHARACTERS = re.compile(r"[/\\]|^\.")
# Reserved characters, a last dot, and the first letter of a device's name, with or without a suffix
NOT_ON_WINDOWS = re.compile(
    r'[<>:"|?*]|\.$|^(?=(CON|CONIN\$|CONOUT\$|PRN|AUX|NUL|(COM|LPT)[0-9¹²³]) *(\.|$)).', re.IGNORECASE
)


def name_key(name: str) -> str:
    """Equal for names that differ only in case, Unicode spelling or width, as their files may not be told apart."""
    return unicodedata.normalize("NFD", unicodedata.normalize("NFD", name.translate(NARROW_TWINS)).casefold())


def stem_number(option: str, name: str, stems: list[str]) -> int:
    keys = [name_key(stem) for stem in stems]
    if name_key(name) not in keys:
        raise UsageError(f"{option} {name}", "there is no such stem", f"choose from {', '.join(stems)}")
    return keys.index(name_key(name))


def check_name(name: str) -> None:
    """Refuse a source's or group's name that cannot be the name of its stem."""
    if not name.strip():
        cause = "is empty"
    elif "/" in name or "\\" in name:
        cause = "is a path"
    elif name.startswith("."):
        cause = "starts with a dot, which would hide its file"
    elif CONTROL_CHARACTERS.search(name):
        cause = "holds control characters"
    elif len(name.encode(errors="surrogateescape")) > MAX_NAME_BYTES:
        cause = f"is longer than {MAX_NAME_BYTES} bytes"
    else:
        return
    shown = name if len(name) <= 60 else f"{name[:57]}..."
    raise UsageError(f"'{shown}'", f"this name {cause}", "use a plain name such as voice, since it names a file")


def check_source_name(name: str) -> None:
    check_name(name)
    if name_key(name) == REST:
        raise UsageError(name, "this name is kept for what is left over", "choose another")


def plain_name(text: str) -> str:
    """Text that another program stored, such as the label `AC/DC`, as an equal name that is no path and not hidden."""
    return PATH_CHARACTERS.sub(_wide_twin, text)


def file_name(name: str) -> str:
    """`name`, or on Windows an equal name that it can hold: `a: b` would open a hidden stream, and `CON` a device."""
    return NOT_ON_WINDOWS.sub(_wide_twin, name) if sys.platform == "win32" else name


def _wide_twin(match: re.Match[str]) -> str:
    return chr(ord(match[0]) + FULL_WIDTH)
