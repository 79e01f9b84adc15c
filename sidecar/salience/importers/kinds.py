"""The kinds of file that notes come from."""

from collections.abc import Iterator
from typing import Protocol

from salience.importers import json_files, markdown, memory_folders, signet
from salience.importers.incoming import Incoming, Origin
from salience_protocol.errors import BadParams


class Importer(Protocol):
    KIND: str  # As a message names it.

    def claims(self, origin: Origin) -> bool: ...
    def read(self, origin: Origin) -> Iterator[Incoming]: ...


# The first that claims a path reads it.
IMPORTERS: list[Importer] = [memory_folders, signet, json_files, markdown]


def read_notes(origin: Origin) -> list[Incoming]:
    if not (origin.path.is_file() or origin.path.is_dir()):
        raise BadParams(f"path: there is no file at {origin.path}")
    for importer in IMPORTERS:
        if importer.claims(origin):
            return list(importer.read(origin))
    kinds = ", ".join(importer.KIND for importer in IMPORTERS)
    raise BadParams(f"path: {origin.path.name} is none of: {kinds}; convert it")
