"""Chroma, LanceDB and sqlite-vec, each as a function that fills a folder and one that searches it."""

import os
from contextlib import closing

import apsw

os.environ["ANONYMIZED_TELEMETRY"] = "False"
BATCH = 5000


def _chroma(folder):
    import chromadb

    client = chromadb.PersistentClient(str(folder), chromadb.Settings(anonymized_telemetry=False))
    return client.get_or_create_collection("notes", embedding_function=None, metadata={"hnsw:space": "cosine"})


def fill_chroma(folder, texts, vectors):
    collection = _chroma(folder)
    for start in range(0, len(texts), BATCH):
        part = slice(start, start + BATCH)
        collection.add(list(map(str, range(len(texts))[part])), embeddings=vectors[part], documents=texts[part])


def open_chroma(folder):
    collection = _chroma(folder)
    return lambda text, vector: collection.query(query_embeddings=[vector], n_results=5)["ids"][0]


def fill_lancedb(folder, texts, vectors):
    import lancedb
    import pyarrow

    rows = pyarrow.FixedSizeListArray.from_arrays(vectors.ravel(), vectors.shape[1])
    data = pyarrow.table({"id": range(len(texts)), "text": texts, "vector": rows})
    lancedb.connect(folder).create_table("notes", data).create_fts_index("text")


def open_lancedb(folder):
    import lancedb

    table = lancedb.connect(folder).open_table("notes")

    def search(text, vector):
        hits = table.search(query_type="hybrid").vector(vector).text(text.replace('"', " ")).limit(5)
        return [row["id"] for row in hits.to_list()]

    return search


def _sqlite_vec(folder):
    import sqlite_vec

    db = apsw.Connection(str(folder / "notes.db"))
    db.enable_load_extension(True)
    db.load_extension(sqlite_vec.loadable_path())
    return db


def fill_sqlite_vec(folder, texts, vectors):
    with closing(_sqlite_vec(folder)) as db, db:
        db.execute(f"CREATE VIRTUAL TABLE notes USING vec0(vector float[{vectors.shape[1]}], +text text)")
        rows = ((number, vectors[number].tobytes(), text) for number, text in enumerate(texts))
        db.executemany("INSERT INTO notes (rowid, vector, text) VALUES (?, ?, ?)", rows)


def open_sqlite_vec(folder):
    db, sql = _sqlite_vec(folder), "SELECT rowid, text FROM notes WHERE vector MATCH ? AND k = 5"
    return lambda text, vector: [number for number, _ in db.execute(sql, (vector.tobytes(),))]


PEERS = {
    "Chroma": (fill_chroma, open_chroma),
    "LanceDB (hybrid)": (fill_lancedb, open_lancedb),
    "sqlite-vec": (fill_sqlite_vec, open_sqlite_vec),
}
