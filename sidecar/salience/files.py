"""Reading a user's text file, and writing a file whole or not at all."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from salience_protocol.errors import BadParams


def absolute(path: str | Path) -> Path:
    return Path(os.path.expanduser(path)).resolve()  # noqa: PTH111 - Path's own raises for an unknown user.


def read_text(path: Path) -> str:
    """UTF-8, with or without a BOM, and with any line ending as `\\n`."""
    try:
        text = path.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise BadParams(f"{path} is not UTF-8 text; save it as UTF-8") from None
    except OSError as error:
        raise BadParams(f"{path} cannot be read: {error.strerror}") from None
    if "\0" in text:
        raise BadParams(f"{path} is binary; if it is text, save it as UTF-8")
    return text


def signature_of(path: Path) -> str:
    """While it stays the same, the file need not be read again. It is empty where there is no file."""
    try:
        status = path.stat()
    except OSError:
        return ""
    return f"{status.st_size}/{status.st_mtime_ns}/{status.st_ctime_ns}"


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A private draft, which takes the place of `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name[:100]}.")
    draft = Path(name)
    try:
        with os.fdopen(descriptor, "wb"):  # Closed before the move, since Windows moves no open file.
            yield draft
            os.fsync(descriptor)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
