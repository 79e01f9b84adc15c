"""Every public name of a release still imports, and a type still takes its fields in their order."""

import importlib

import orjson
import pytest

from support import ROOT


@pytest.mark.parametrize("listing", sorted(ROOT.glob("tests/protocol/names/*.json")), ids=lambda path: path.stem)
def test_a_releases_names_are_still_there(listing):
    for module, names in orjson.loads(listing.read_bytes()).items():
        for name, fields in names.items():
            value = getattr(importlib.import_module(f"salience_protocol.{module}"), name)
            assert list(getattr(value, "__match_args__", ())[: len(fields)]) == fields
