"""`status`: what is learned, what is stored, and whatever is degraded."""

from salience import __version__
from salience.documents import hub
from salience.documents.sources import core_warnings
from salience.engine import Engine
from salience.learning import progress
from salience.notes import sql
from salience.scorer.models import ScoreModels
from salience_protocol.common import DEFAULT_AGENT
from salience_protocol.scorer import FEATURE_COUNT, StatusParams, StatusResult


def status(engine: Engine, params: StatusParams) -> StatusResult:
    """Describe the sidecar. Without `agent_id`: the model trained last, and all agents' memories."""
    models, db = engine.part(ScoreModels), engine.store.db
    if params.agent_id is None:
        # Reversed, so that of equal times the one written last wins.
        newest_first = reversed([models.get(DEFAULT_AGENT), *models.all().values()])
        model = max(newest_first, key=lambda model: model.last_trained or "")
    else:
        model = models.get(params.agent_id)
    warnings = [
        *engine.embedder.warnings(),
        *(warning for part in engine.parts.values() for warning in part.warnings()),
        *core_warnings(db, params.agent_id),
    ]
    if unembedded := sql.count_unembedded(db):
        warnings.append(f"{unembedded} memories have no vectors yet; `salience setup model` makes them now")
    return StatusResult(
        trained=model.last_trained is not None or models.inherited,
        training_pairs=model.pairs,
        model_version=model.version,
        last_trained=model.last_trained,
        native_dimensions=engine.options.native_dim,
        feature_dimensions=FEATURE_COUNT,
        version=__version__,
        store=str(engine.options.stands_in_for or engine.store.path),
        memories=sql.count(db, params.agent_id),
        embedder=engine.embedder.status(),
        hub=engine.settings.hub and hub.address(engine.settings.hub),
        warnings=warnings,
        learning=progress.overall(db, params.agent_id),
    )
