"""Memories as a search index: the columns that ranking reads, and who sees which rows."""

import numpy as np
from msgspec import Struct

from salience.arrays import Ints, Mask
from salience.search.index import NO_NAME, Corpus, Index

SUPERSEDED, SIMULATED = 0x01, 0x20
NO_PLACE = -1

NOTES = Corpus(
    name="memory",
    vector_table="embeddings",
    keys_sql="SELECT key FROM memories WHERE agent_id = :agent",
    rows_sql="""
        SELECT key, term_count, fingerprint, project, session_id, entity_id, aspect_id,
            unixepoch(created_at, 'subsec'), importance, pinned, kind = 'constraint', flags,
            unicode(substr(text, -1)) IN (0x3f, 0xff1f), access_count, unixepoch(last_accessed, 'subsec'),
            (SELECT count(*) FROM memory_links WHERE memory = m.key AND kind = 'caused_by'),
            (SELECT count(*) FROM memory_links WHERE memory = m.key AND kind = 'dependencies'),
            paths, commands, origin_path
        FROM memories AS m WHERE key IN (SELECT value FROM json_each(:keys)) AND +agent_id = :agent ORDER BY key
    """,
    texts_sql="SELECT key, text FROM memories WHERE key IN (SELECT value FROM json_each(:keys))",
    columns={
        "fingerprint": np.int64,
        "project": str,
        "session": str,
        "entity": str,
        "aspect": str,
        "created_s": np.float64,
        "importance": np.float32,
        "pinned": bool,
        "is_constraint": bool,
        "flags": np.uint8,
        "is_question": bool,
        "access_count": np.int32,
        "accessed_s": np.float64,  # NaN for never.
        "has_cause": bool,
        "dependency_count": np.int32,
        "paths": str,  # The whole list is one name, in JSON.
        "commands": str,
        "origin": str,
    },
)

CUES = Corpus(
    name="cue",
    vector_table="cue_embeddings",
    keys_sql="SELECT c.key FROM cues AS c JOIN memories AS m ON m.key = memory WHERE +agent_id = :agent",
    rows_sql="""
        SELECT c.key, c.term_count, memory FROM cues AS c JOIN memories AS m ON m.key = memory
        WHERE c.key IN (SELECT value FROM json_each(:keys)) AND +agent_id = :agent ORDER BY c.key
    """,
    texts_sql="SELECT key, text FROM cues WHERE key IN (SELECT value FROM json_each(:keys))",
    columns={"note": np.int64},
)


def scope(index: Index, project: str | None, *, include_simulated: bool = False) -> Mask:
    """The rows that a recall in `project` may return."""
    hidden = SUPERSEDED if include_simulated else SUPERSEDED | SIMULATED
    visible: Mask = index["alive"] & (index["flags"] & hidden == 0)
    if project is not None:
        code = index.code("project", project or None)
        visible &= (index["project"] == NO_NAME) | (index["project"] == (NO_NAME if code is None else code))
    return visible


class Neighbours(Struct):
    """For each place, that of the note written just before and after it in its session, or `NO_PLACE`."""

    before: Ints
    after: Ints


def neighbours(index: Index) -> Neighbours:
    members = np.flatnonzero(index["alive"] & (index["session"] != NO_NAME))
    members = members[np.argsort(index["session"][members], kind="stable")]
    share_a_session = np.diff(index["session"][members]) == 0
    earlier, later = members[:-1][share_a_session], members[1:][share_a_session]
    found = Neighbours(np.full(len(index), NO_PLACE, np.int32), np.full(len(index), NO_PLACE, np.int32))
    found.before[later] = earlier
    found.after[earlier] = later
    return found
