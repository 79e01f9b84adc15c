"""The queries of sources, their files and their chunks."""

from collections.abc import Iterable, Mapping, Sequence

import apsw
import numpy as np
from msgspec import Struct
from msgspec.structs import asdict, astuple

from salience.documents.chunking import Piece
from salience.documents.survey import File, KnownFile, Place
from salience.search.index import Corpus
from salience.store import vectors
from salience.store.rows import column, listed, select
from salience.store.vectors import Packed
from salience_protocol.common import count_tokens
from salience_protocol.errors import WorkFailed
from salience_protocol.knowledge import Chunk, Source

CHUNKS = Corpus(
    name="chunk",
    vector_table="chunk_embeddings",
    keeps_word_vectors=False,
    keys_sql="SELECT c.key FROM chunks AS c JOIN source_files AS f ON f.key = file WHERE agent_id = :agent",
    rows_sql="""
        SELECT c.key, term_count, coalesce(source, 0), file, start, stop
        FROM chunks AS c JOIN source_files AS f ON f.key = file
        WHERE c.key IN (SELECT value FROM json_each(:keys)) AND +agent_id = :agent ORDER BY c.key
    """,
    texts_sql="SELECT key, heading || char(10) || text FROM chunks WHERE key IN (SELECT value FROM json_each(:keys))",
    columns={"source": np.int64, "file": np.int64, "start": np.int32, "stop": np.int32},
)


class StagedChunk(Struct):
    piece: Piece
    terms: list[str]
    packed: Packed | None


def sources(db: apsw.Connection, agent_id: str, name: str | None = None) -> list[Source]:
    """Only the disk can tell whether one is stale, so that is left false."""
    return select(
        db,
        Source,
        """SELECT name, path, domain, layer, enabled, FALSE AS stale,
            (SELECT count(*) FROM source_files WHERE source = s.key) AS files,
            (SELECT count(*) FROM source_files AS f JOIN chunks ON file = f.key WHERE source = s.key) AS chunks
        FROM sources AS s WHERE agent_id = :agent AND (:name IS NULL OR name = :name) ORDER BY key""",
        {"agent": agent_id, "name": name},
    )


def serving_keys(
    db: apsw.Connection,
    agent_id: str,
    domains: Sequence[str],
    names: Sequence[str] | None,
    *,
    with_core: bool,
) -> list[int]:
    return column(
        db,
        """SELECT key FROM sources WHERE agent_id = :agent AND enabled AND (:with_core OR layer != 'core')
        AND (:domains = '[]' OR domain IN (SELECT value FROM json_each(:domains)))
        AND (:names IS NULL OR name IN (SELECT value FROM json_each(:names)))""",
        {
            "agent": agent_id,
            "with_core": with_core,
            "domains": listed(domains),
            "names": None if names is None else listed(names),
        },
    )


def known_files(db: apsw.Connection, agent_id: str, name: str) -> list[KnownFile]:
    rows = db.execute(
        """SELECT key, path, digest, signature, core_text NOTNULL, source NOTNULL FROM source_files
        WHERE agent_id = ? AND source_name = ?""",
        (agent_id, name),
    )
    return [KnownFile(*row) for row in rows]


def stage(
    db: apsw.Connection, agent_id: str, place: Place, files: Iterable[tuple[File, list[StagedChunk]]]
) -> dict[int, str]:
    """Store files that no search sees yet. Returns the signature of each by its key."""
    staged, terms = {}, []
    for file, chunks in files:
        core_text = file.text if place.layer == "core" else None
        db.execute(
            "INSERT INTO source_files VALUES (NULL, ?, ?, NULL, ?, ?, ?, ?)",
            (agent_id, place.name, str(file.path), file.digest, file.signature, core_text),
        )
        staged[file_key := db.last_insert_rowid()] = file.signature
        for chunk in chunks:
            db.execute(
                "INSERT INTO chunks VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)",
                (file_key, len(chunk.terms), *astuple(chunk.piece)),
            )
            terms.append((key := db.last_insert_rowid(), " ".join(chunk.terms)))
            if chunk.packed:
                vectors.save(db, CHUNKS.vector_table, key, chunk.packed)
    db.executemany("INSERT INTO chunk_terms (rowid, terms) VALUES (?, ?)", terms)
    return staged


def switch(db: apsw.Connection, agent_id: str, place: Place, files: Mapping[int, str]) -> None:
    """Make `files` the source's index, and delete every other version."""
    source = db.execute(
        """INSERT INTO sources (agent_id, name, path, domain, layer) VALUES (:agent, :name, :path, :domain, :layer)
        ON CONFLICT DO UPDATE SET path = :path, domain = :domain, layer = :layer RETURNING key""",
        asdict(place) | {"agent": agent_id},
    ).get
    db.execute(
        """DELETE FROM source_files
        WHERE agent_id = ? AND source_name = ? AND key NOT IN (SELECT value FROM json_each(?))""",
        (agent_id, place.name, listed(files)),
    )
    db.executemany(
        "UPDATE source_files SET source = ?, signature = ? WHERE key = ?",
        [(source, signature, key) for key, signature in files.items()],
    )
    if db.execute("SELECT count(*) FROM source_files WHERE source = ?", (source,)).get != len(files):
        raise WorkFailed(f"the source {place.name!r} was removed or replaced during this run; try again")


def set_enabled(db: apsw.Connection, agent_id: str, name: str, enabled: bool) -> None:
    db.execute("UPDATE sources SET enabled = ? WHERE agent_id = ? AND name = ?", (enabled, agent_id, name))


def remove(db: apsw.Connection, agent_id: str, name: str) -> None:
    db.execute("DELETE FROM source_files WHERE agent_id = ? AND source_name = ?", (agent_id, name))
    db.execute("DELETE FROM sources WHERE agent_id = ? AND name = ?", (agent_id, name))


def core_texts(db: apsw.Connection, agent_id: str) -> dict[str, list[str]]:
    """The files of each core source that is turned on."""
    texts: dict[str, list[str]] = {}
    for name, text in db.execute(
        """SELECT name, core_text FROM sources AS s JOIN source_files AS f ON source = s.key
        WHERE s.agent_id = ? AND enabled AND layer = 'core' ORDER BY s.key, f.path""",
        (agent_id,),
    ):
        texts.setdefault(name, []).append(text)
    return texts


def core_tokens(db: apsw.Connection, agent_id: str, without: str | None = None) -> int:
    return sum(count_tokens(t) for name, texts in core_texts(db, agent_id).items() if name != without for t in texts)


def agents_with_core(db: apsw.Connection) -> list[str]:
    return column(db, "SELECT DISTINCT agent_id FROM sources WHERE layer = 'core'", {})


def chunk(db: apsw.Connection, key: int, score: float, similarity: float) -> Chunk:
    text, source, path, heading, first, last, layer = db.execute(
        """SELECT text, name, f.path, heading, first_line, last_line, layer
        FROM chunks AS c JOIN source_files AS f ON f.key = file JOIN sources AS s ON s.key = source WHERE c.key = ?""",
        (key,),
    ).get
    return Chunk(text, source, path, heading, (first, last), score, count_tokens(text), layer, similarity)
