"""The one table of methods. Validation, the OpenRPC document and the MCP tools follow from its handlers.

A handler is `(engine, params) -> result`, or `-> Job[result]`, and its docstring describes it to hosts.
"""

from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from typing import Any, get_args, get_origin

import apsw
import msgspec

from salience import openrpc
from salience.anticipation import simulation, weights
from salience.engine import Engine
from salience.knowledge import context, search, sources
from salience.memories import features
from salience.memories import handlers as memories
from salience.recall import feedback, replies
from salience.recall import handlers as recall
from salience.reports import comparisons, training_runs
from salience.rpc.jobs import Job
from salience.rpc.params import convert
from salience.scorer import handlers as scorer
from salience.scorer import retraining, sessions
from salience.status import status
from salience.transfer import handlers as transfer
from salience_protocol.common import Params
from salience_protocol.errors import WorkFailed
from salience_protocol.values import to_wire

Handler = Callable[[Engine, Any], Any]


def discover(engine: Engine, params: Params) -> dict[str, Any]:
    """Give this OpenRPC document."""
    return document()


_HANDLERS: list[Handler] = [
    status,
    scorer.score,
    scorer.train,
    retraining.train_from_db,
    scorer.save_checkpoint,
    features.structural_features,
    features.assemble_features,
    sessions.record_candidates,
    sessions.record_session,
    comparisons.record_comparison,
    comparisons.list_comparisons,
    comparisons.comparisons_by_project,
    comparisons.comparisons_by_entity,
    training_runs.record_training_run,
    training_runs.list_training_runs,
    memories.remember,
    memories.forget,
    memories.list_memories,
    memories.list_projects,
    memories.causal_chain,
    memories.embed,
    memories.embed_missing,
    recall.recall,
    recall.list_recalls,
    recall.reset_session,
    recall.update_predictions,
    feedback.feedback,
    replies.observe_output,
    weights.record_outcome,
    weights.get_learning_stats,
    simulation.simulate,
    sources.add_source,
    sources.list_sources,
    sources.set_source,
    sources.remove_source,
    sources.reindex,
    search.search_knowledge,
    search.search_by_vector,
    context.assemble_context,
    transfer.import_memories,
    transfer.export_memories,
    transfer.backup,
]
METHODS: dict[str, Handler] = {handler.__name__: handler for handler in _HANDLERS} | {"rpc.discover": discover}


def signature(method: str) -> openrpc.Signature:
    handler = METHODS[method]
    params, returns = handler.__annotations__["params"], handler.__annotations__["return"]
    result = get_args(returns)[-1] if get_origin(returns) == get_origin(Job) else returns
    return openrpc.Signature(method, " ".join((handler.__doc__ or "").split()), params, result)


def document() -> dict[str, Any]:
    return openrpc.document([signature(method) for method in METHODS])


def call(engine: Engine, method: str, params: dict[str, Any]) -> Any:
    """The method's result as JSON values, or a job for it."""
    handler = METHODS[method]
    with explained_failures():
        result = handler(engine, convert(params, handler.__annotations__["params"]))
    return _explained_job(result) if isinstance(result, Generator) else msgspec.to_builtins(result, enc_hook=to_wire)


def _explained_job(job: Job[Any]) -> Job[Any]:
    with explained_failures():
        return msgspec.to_builtins((yield from job), enc_hook=to_wire)


@contextmanager
def explained_failures() -> Iterator[None]:
    """Turn what the machine, rather than the request, got wrong into a refusal with a remedy."""
    try:
        yield
    except apsw.BusyError:
        raise WorkFailed("another process holds the database's lock; try again when it is done") from None
    except (apsw.FullError, apsw.IOError) as error:
        raise WorkFailed(f"the disk is full or failing ({error}); free some space, and try again") from None
    except (apsw.CorruptError, apsw.NotADBError, msgspec.DecodeError) as error:
        raise WorkFailed(f"the database is damaged ({error}); restore it from a backup") from None
    except (apsw.CantOpenError, apsw.ReadOnlyError, apsw.PermissionsError) as error:
        raise WorkFailed(f"the database cannot be opened or written ({error}); check its permissions") from None
    except OSError as error:
        raise WorkFailed(f"{error}; check the path, its permissions and the space on its disk") from None
