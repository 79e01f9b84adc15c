import inspect

import jsonschema
import orjson

from salience.runtime.methods import METHODS
from support import NOTES, ROOT, candidates, notes, write

DOCUMENT = orjson.loads((ROOT / "protocol" / "openrpc.json").read_bytes())


def test_the_document_is_current(host):
    """To renew it: `salience call rpc.discover > protocol/openrpc.json`."""
    assert host.call("rpc.discover") == DOCUMENT


def test_real_results_fit_their_schemas(host, tmp_path):
    schemas = {method["name"]: method["result"]["schema"] for method in DOCUMENT["methods"]}
    calls = {
        "remember": {"memories": notes(NOTES)},
        "list_memories": {},
        "recall": {"query": "VPN", "explain": True},
        "list_recalls": {},
        "score": candidates(),
        "status": {},
        "add_source": {"path": str(write(tmp_path, {"a.md": NOTES["vpn"]}))},
        "search_knowledge": {"query": "VPN"},
    }
    for method, params in calls.items():
        schema = schemas[method] | {"components": DOCUMENT["components"]}
        jsonschema.Draft7Validator(schema).validate(host.call(method, **params))


def test_the_table_says_which_handlers_are_long_jobs():
    assert [name for name, row in METHODS.items() if row.long_job != inspect.isgeneratorfunction(row.handler)] == []
