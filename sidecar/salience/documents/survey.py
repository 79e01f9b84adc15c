"""What a source holds on disk, and how that differs from what is indexed."""

import hashlib
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec import Struct

from salience.engine import Engine
from salience.files import read_text
from salience_protocol.common import MAX_TEXT_BYTES, count_tokens
from salience_protocol.errors import BadParams
from salience_protocol.knowledge import Layer, Skipped

_MOST_FILES = 50_000


class Place(Struct):
    """Where a source is, and how it is to be served."""

    name: str
    path: str
    domain: str | None
    layer: Layer


class KnownFile(Struct):
    key: int
    path: str
    digest: str
    signature: str
    is_core: bool
    serves: bool  # Else a run that was cut short staged it.


class File(Struct):
    path: Path
    text: str
    digest: str
    signature: str


class Survey(Struct):
    kept: dict[int, str] = {}  # Indexed versions that are current, each with its signature now.
    to_index: list[Path] = []
    skipped: list[Skipped] = []
    changed: int = 0  # Files added, edited or deleted, against those that serve.
    core_tokens: int = 0


def _signature(path: Path) -> str:
    status = path.stat()
    return f"{status.st_size}/{status.st_mtime_ns}/{status.st_ctime_ns}"


def read(path: Path, skipped: list[Skipped]) -> File | None:
    """The file, or None and a new entry in `skipped`."""
    try:
        str(path).encode()
        signature = _signature(path)
        if path.stat().st_size > MAX_TEXT_BYTES:
            raise BadParams("is over 1 MiB; split it")
        text = read_text(path)
        return File(path, text, hashlib.sha256(text.encode()).hexdigest()[:32], signature)
    except UnicodeEncodeError:
        reason = "has a name that is not UTF-8; rename it"
    except OSError as error:
        reason = f"cannot be read: {error.strerror}"
    except BadParams as error:
        reason = str(error).removeprefix(f"{path} ")
    skipped.append(Skipped(str(path).encode(errors="replace").decode(), reason))
    return None


def survey(engine: Engine, place: Place, known: Sequence[KnownFile]) -> Survey:
    """It only reads, so a worker thread may run it."""
    found, is_core = Survey(), place.layer == "core"
    # Where a staged version and a serving one agree, the serving one wins.
    usable = sorted((file for file in known if file.is_core == is_core), key=lambda file: file.serves)
    by_digest = {(file.path, file.digest): file for file in usable}
    by_signature = {} if is_core else {(file.path, file.signature): file for file in usable}
    present, unchanged = set(), 0
    for path in _files(engine, Path(place.path), found.skipped):
        engine.heed()
        version = by_signature.get((str(path), signature := _signature(path))) if path.exists() else None
        if version is None:
            if (file := read(path, found.skipped)) is None:
                continue
            version, signature = by_digest.get((str(path), file.digest)), file.signature
            found.core_tokens += count_tokens(file.text) * is_core
        present.add(str(path))
        if version:
            found.kept[version.key] = signature
            unchanged += version.serves
        else:
            found.to_index.append(path)
    found.changed = len(present | {file.path for file in known if file.serves}) - unchanged
    return found


def _files(engine: Engine, root: Path, skipped: list[Skipped]) -> list[Path]:
    """Links are left out: one that leads inside is a copy, and one that leads outside is not ours to read."""
    files = []
    for path in _walk(root, skipped) if root.is_dir() else [root]:
        if path.is_file() and not path.is_symlink() and not engine.store.owns(path):
            files.append(path)
        if len(files) > _MOST_FILES:
            raise BadParams(f"path: {root} holds over {_MOST_FILES:,} files; add its folders one by one")
    return sorted(files)


def _walk(root: Path, skipped: list[Skipped]) -> Iterator[Path]:
    import rignore

    walker = iter(rignore.walk(root, require_git=False))
    while True:
        try:
            yield next(walker)
        except StopIteration:
            return
        except OSError as error:
            skipped.append(Skipped(str(root), f"has a part that cannot be read: {error}"))
