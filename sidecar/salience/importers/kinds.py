"""The kinds of file that notes come from."""

from collections.abc import Iterator
from typing import Protocol

from salience.importers import json_files, markdown, memory_folders, signet
from salience.importers.incoming import Incoming, Input
from salience_protocol.errors import BadParams


class Importer(Protocol):
    KIND: str  # As a message names it.

    def claims(self, given: Input) -> bool: ...
    def read(self, given: Input) -> Iterator[Incoming]: ...


# The first that claims a path reads it.
IMPORTERS: list[Importer] = [memory_folders, signet, json_files, markdown]


def read_notes(given: Input) -> list[Incoming]:
    if not (given.path.is_file() or given.path.is_dir()):
        raise BadParams(f"path: there is no file at {given.path}")
    for importer in IMPORTERS:
        if importer.claims(given):
            return list(importer.read(given))
    kinds = ", ".join(importer.KIND for importer in IMPORTERS)
    raise BadParams(f"path: {given.path.name} is none of: {kinds}; convert it")
