"""Commands that call one method and print its result."""

from argparse import Namespace
from collections.abc import Callable
from pathlib import Path
from typing import Any

from salience.files import absolute
from salience.hosts.cli.arguments import WrongUsage
from salience.hosts.cli.options import options_of
from salience.hosts.cli.output import counted, print_json, progress, say
from salience.projects import project_of
from salience.rpc.framing import parse
from salience.runtime.embedded import Embedded
from salience_protocol.errors import NotJson, WorkFailed

Result = dict[str, Any]
_REASONS = {
    "gate": "too little evidence",
    "limit": "past the limit",
    "cooldown": "this session has it already",
    "budget": "too long for the budget",
}


def call(args: Namespace, method: str, /, *, counting: str = "items", **params: Any) -> Result:
    with Embedded(options_of(args)) as sidecar, progress(counting) as sidecar.engine.report_progress:
        result: Result = sidecar.call(method, **{"agent_id": getattr(args, "agent", None)} | params)
    return result


def _show(args: Namespace, result: Result, for_people: Callable[[], None]) -> None:
    if "json" in args:
        print_json(result)
        return
    for_people()
    for warning in result.get("warnings", []):
        say(f"warning: {warning}")


def _project(args: Namespace) -> str:
    return project_of(Path.cwd()) if args.project is None else str(args.project)


def run_remember(args: Namespace) -> None:
    memory = {"text": args.text, "project": _project(args), "pinned": args.pin, "entity": args.entity}
    memory |= {"kind": "constraint" if args.constraint else None, "supersedes": args.supersedes}
    result = call(args, "remember", memories=[memory])
    _show(
        args,
        result,
        lambda: say(f"Remembered as {result['ids'][0]}, for {memory['project'] or 'every project'}."),
    )


def run_recall(args: Namespace) -> None:
    result = call(args, "recall", query=args.query, project=_project(args), limit=args.limit, gate=not args.no_gate)

    def for_people() -> None:
        for memory in result["memories"]:
            say(f"{memory['id']}  {memory['score']:.2f}")
            say(memory["text"], indent=4)
        lead = "Recall" if result["memories"] else "No memory fits. Recall"
        say(f"{lead} {result['recall_id']}; `salience why` explains it.")

    _show(args, result, for_people)


def run_feedback(args: Namespace) -> None:
    useful, harmful = ([], args.ids) if args.harmful == [] else (args.ids, args.harmful)
    result = call(args, "feedback", recall_id=args.recall_id, useful=useful, harmful=harmful)

    def for_people() -> None:
        say(f"Learned; the model is at version {result['model_version']}.")
        if result["predictor_ndcg"] is not None:
            say(f"That recall's NDCG@10: {result['predictor_ndcg']:.2f}, and unlearned {result['baseline_ndcg']:.2f}.")

    _show(args, result, for_people)


def run_forget(args: Namespace) -> None:
    result = call(args, "forget", ids=args.ids)
    _show(args, result, lambda: say(f"Forgot {counted(result['forgotten'], 'memory')}."))


def run_list(args: Namespace) -> None:
    result = call(args, "list_memories", project=args.project, limit=args.limit, containing=args.containing)

    def for_people() -> None:
        for memory in result["items"]:
            marks = [mark for mark in ("pinned", "simulated", "superseded") if memory[mark]]
            marks += [memory["kind"]] * (memory["kind"] == "constraint")
            say("  ".join(filter(None, [memory["id"], memory["created_at"][:10], memory["project"], *marks])))
            say(memory["text"], indent=4)
        say(f"{len(result['items'])} of {counted(result['total'], 'memory')}.")

    _show(args, result, for_people)


def run_status(args: Namespace) -> None:
    result = call(args, "status")
    scorer = f"trained {result['last_trained']}" if result["last_trained"] else "untrained"
    facts = {
        "salience": result["version"],
        "store": result["store"],
        "memories": f"{result['memories']:,}",
        "embedder": result["embedder"]["name"],
        "scorer": f"{scorer}, version {result['model_version']}",
        "hub": result["hub"] or "off",
    }
    _show(args, result, lambda: say("\n".join(f"{name:10}{fact}" for name, fact in facts.items())))


def run_why(args: Namespace) -> None:
    result = call(args, "list_recalls", recall_id=args.recall_id, limit=1)
    if not result["items"]:
        raise WorkFailed(f"there is no recall {args.recall_id or 'yet'}; `salience recall` makes one")
    (recall,) = result["items"]

    def for_people() -> None:
        ids = [item["id"] for item in recall["memories"] + recall["dropped"]]
        texts = {
            memory["id"]: memory["text"] for memory in call(args, "list_memories", ids=ids, limit=len(ids))["items"]
        }
        say(f"Recall {recall['recall_id']} at {recall['created_at']}: {recall['query'] or '(the start of a session)'}")
        say("\nInjected:" if recall["memories"] else "\nNothing was injected.")
        for memory in recall["memories"]:
            parts = sorted(memory["why"].items(), key=lambda part: -abs(part[1]))
            say(f"{memory['id']}  {texts.get(memory['id'], '')}", indent=2)
            say(
                f"{memory['score']:.2f} = " + ", ".join(f"{n} {v:+.2f}" for n, v in parts if abs(v) >= 0.005),
                indent=4,
            )
        if recall["dropped"]:
            say("\nLeft out:")
        for item in recall["dropped"]:
            confidence = (
                f" (confidence {item['confidence']:.2f})" if item["reason"] == "gate" and item["confidence"] else ""
            )
            say(f"{item['id']}  {texts.get(item['id'], '')}", indent=2)
            say(_REASONS[item["reason"]] + confidence, indent=4)

    _show(args, result, for_people)


def run_import(args: Namespace) -> None:
    result = call(args, "import_memories", counting="memories", path=args.path, project=args.project)
    _show(args, result, lambda: say(f"Imported {counted(result['imported'], 'memory')}."))


def run_export(args: Namespace) -> None:
    for memory in call(args, "export_memories")["items"]:
        print_json(memory)


def run_backup(args: Namespace) -> None:
    _show(args, call(args, "backup", path=args.path), lambda: say(f"Copied the store to {absolute(args.path)}."))


def run_index(args: Namespace) -> None:
    layer = "core" if args.core else "local"
    result = call(args, "add_source", counting="files", path=args.path, name=args.name, domain=args.domain, layer=layer)

    def for_people() -> None:
        say(f"Indexed {result['name']}: {counted(result['files'], 'file')}, {counted(result['chunks'], 'chunk')}.")
        for skipped in result["skipped"]:
            say(f"Skipped {skipped['path']}, which {skipped['reason']}.")

    _show(args, result, for_people)


def run_search(args: Namespace) -> None:
    result = call(args, "search_knowledge", query=args.query, domains=args.domain, limit=args.limit)

    def for_people() -> None:
        for chunk in result["chunks"]:
            say(f"{chunk['path']}:{chunk['lines'][0]}-{chunk['lines'][1]}  {chunk['heading']}")
            say(f"{chunk['text']}\n", indent=4)
        if not result["chunks"]:
            say("Nothing fits. `salience index PATH` adds documents.")

    _show(args, result, for_people)


def run_call(args: Namespace) -> None:
    try:
        params = parse(args.params.encode())
    except NotJson as error:
        raise WrongUsage(f"the params are {error}") from None
    if not isinstance(params, dict):
        raise WrongUsage("the params must be a JSON object")
    with Embedded(options_of(args)) as sidecar:
        result = sidecar.call(args.method, **{"agent_id": getattr(args, "agent", None)} | params)
    print_json(result, indented="json" not in args)
