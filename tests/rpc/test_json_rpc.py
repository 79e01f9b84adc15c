import orjson
import pytest

from support import request

NOTIFICATION = b'{"jsonrpc": "2.0", "method": "status"}'


@pytest.mark.parametrize("id", ["a", "", 0, -1, 1.5, 2**53 + 1, None, "🌊"])
def test_an_id_comes_back_unchanged(shared_sidecar, id):
    reply = shared_sidecar.exchange(request("status", id=id))
    assert repr(reply["id"]) == repr(id) and "result" in reply


@pytest.mark.parametrize(
    ("line", "code"),
    [
        (b"{oops", -32700),
        (b"\xff\xfe", -32700),
        (b'{"jsonrpc": "2.0", "id": 1, "method": "train", "params": {"labels": [NaN]}}', -32700),
        (b"42", -32600),
        (b"[]", -32600),
        (b'{"id": 1, "method": "status"}', -32600),
        (b'{"jsonrpc": "2.0", "id": true, "method": "status"}', -32600),
        (b"[" + b",".join([NOTIFICATION] * 1001) + b"]", -32600),
        (b'{"jsonrpc": "2.0", "id": 1, "method": "Status"}', -32601),
        (b'{"jsonrpc": "2.0", "id": 1, "method": "status", "params": [1]}', -32602),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_bad_line_gets_its_code_and_the_next_works(shared_sidecar, line, code):
    assert shared_sidecar.exchange(line + b"\n")["error"]["code"] == code
    assert shared_sidecar.status()["feature_dimensions"] == 17


def test_a_line_over_the_limit_is_refused(shared_sidecar):
    assert "64 MiB" in shared_sidecar.exchange(b"x" * (65 << 20) + b"\n")["error"]["message"]
    assert shared_sidecar.status()["feature_dimensions"] == 17


def test_a_batch_answers_each_member_but_its_notifications(shared_sidecar):
    members = [
        request("status", id="a"),
        NOTIFICATION,
        b"7",
        request("train_from_db", id="job"),
        request("nope", id="b"),
    ]
    replies = shared_sidecar.exchange(b"[" + b",".join(member.strip() for member in members) + b"]\n")
    codes = [(reply["id"], reply.get("error", {}).get("code")) for reply in replies]
    assert codes == [("a", None), (None, -32600), ("job", None), ("b", -32601)]
    assert replies[2]["result"]["samples_used"] == 0


def test_a_notification_runs_unanswered_and_its_failure_goes_to_stderr(start, tmp_path):
    sidecar = start()
    for params in {"path": str(tmp_path / "model.bin")}, {}:
        sidecar.send(orjson.dumps({"jsonrpc": "2.0", "method": "save_checkpoint", "params": params}) + b"\n")
    assert sidecar.finish() == []
    assert (tmp_path / "model.bin").exists() and b"path: is required" in sidecar.process.stderr.read()


def test_a_bom_blank_lines_crlf_and_no_last_newline_are_fine(start):
    sidecar = start()
    sidecar.send(
        b"\xef\xbb\xbf" + request("status", id=1).replace(b"\n", b"\r\n\r\n \n") + request("status", id=2).strip()
    )
    assert [(reply["id"], "result" in reply) for reply in sidecar.finish()] == [(1, True), (2, True)]


def test_a_lone_surrogate_is_stored_and_found_as_fffd(host):
    params = {"agent_id": host.agent_id, "memories": [{"id": "cut @", "text": "the rope was cut @"}]}
    reply = host.sidecar.exchange(request("remember", params).replace(b"@", rb"\ud83d"))
    assert reply["result"]["ids"] == host.found("rope \ufffd") == ["cut \ufffd"]
