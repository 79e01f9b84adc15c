import json
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from salience.rpc.framing import lines, parse
from salience_protocol.errors import NotJson

awkward_bytes = st.lists(st.sampled_from([b"\n", b"\r", b" ", b"a", b"{}", b"\xe2\x80\xa8"])).map(b"".join)


@given(awkward_bytes, st.lists(st.integers(0, 60)))
def test_lines_do_not_depend_on_how_the_bytes_arrive(data, cuts):
    chunks = [data[start:stop] for start, stop in pairwise([0, *sorted(cuts), None])]
    expected = [line if len(line) <= 8 else None for line in data.split(b"\n") if line.strip() or len(line) > 8]
    assert list(lines(chunks, limit=8)) == expected


@given(st.text(st.sampled_from('\ud83d\ude00\\ud8a"😀')))
def test_a_lone_surrogate_becomes_fffd_and_nothing_else_changes(text):
    expected = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    assert parse(json.dumps(text).encode()) == expected


@given(st.binary())
def test_any_bytes_give_json_or_a_parse_error(line):
    try:
        value = parse(line)
    except NotJson as error:
        assert "not JSON" in str(error)
    else:
        assert value == pytest.approx(json.loads(line)) if isinstance(value, int | float) else value == json.loads(line)
