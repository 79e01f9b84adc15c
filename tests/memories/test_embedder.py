import shutil

import pytest

from salience.embedding.locate import locate
from salience.settings import DEFAULT_MODEL
from salience_protocol.errors import WorkFailed
from support import NOTES, notes, opened, write

PARAPHRASE = "automobile ignition dead"


@pytest.fixture
def model_folder(tmp_path, shared_sidecar):
    tokenizer, model = locate(DEFAULT_MODEL, may_download=False)
    folder = write(tmp_path / "model", {"onnx/model.onnx": model.read_bytes()})
    shutil.copyfile(tokenizer, folder / "tokenizer.json")
    return folder


def test_a_vector_does_not_depend_on_its_batch(host):
    alone, together = (
        host.embed(texts=texts)["embeddings"] for texts in ([PARAPHRASE], ["", *NOTES.values(), PARAPHRASE])
    )
    assert alone[0] == together[-1] and len(alone[0]) == 384


def test_with_a_broken_model_keywords_go_on_and_vectors_come_later(start, model_folder):
    write(model_folder, {"onnx/model.onnx": b"cut short"})
    sidecar = start("--model", model_folder)
    sidecar.remember(memories=notes(NOTES))
    assert [sidecar.found("deploy over VPN"), sidecar.found(PARAPHRASE)] == [["vpn"], []]
    assert "model" in sidecar.refusal("embed", WorkFailed, texts=["a"])
    status = sidecar.status()
    assert status["embedder"]["state"] == "failed" and "keywords" in status["warnings"][0]
    healed = start()
    assert healed.found(PARAPHRASE, gate=False)[0] == "car" and healed.status()["warnings"] == []


def test_another_embedder_is_noticed_and_vectors_never_mix(start, store, model_folder):
    start().remember(memories=notes(NOTES))
    with (model_folder / "tokenizer.json").open("a") as file:
        file.write(" ")
    sidecar = start("--model", model_folder)
    assert sidecar.found(PARAPHRASE, gate=False)[0] == "car"
    with opened(store) as db:
        embedders = db.execute("SELECT DISTINCT embedder FROM embeddings").get
    assert embedders == sidecar.embed(texts=[])["model"].split("@")[1]
