"""The kinds of file that notes come from."""

from collections.abc import Iterator
from typing import Protocol

from salience.importers import json_files, markdown, memory_files, signet, team_notes
from salience.importers.incoming import Incoming, Input
from salience_protocol.errors import BadParams


class Importer(Protocol):
    KIND: str  # As a message names it.
    # Whether the file stays its notes' source: they belong to its repository, and follow its edits.
    # Else it is a dump, whose rows keep their own project, date and id.
    IS_FOLLOWED: bool

    def claims(self, given: Input) -> bool: ...
    def read(self, given: Input) -> Iterator[Incoming]: ...


# The first that claims a file reads it.
IMPORTERS: list[Importer] = [team_notes, memory_files, signet, json_files, markdown]


def importer_for(given: Input) -> Importer:
    if importer := next((importer for importer in IMPORTERS if importer.claims(given)), None):
        return importer
    kinds = ", ".join(importer.KIND for importer in IMPORTERS)
    raise BadParams(f"path: {given.path.name} is none of: {kinds}; convert it")
