"""A host that builds its whole context with `assemble_context`: core rules, notes, skills and documents in one budget.

Run it with `python examples/context_host.py`.
"""

import asyncio
import sys
import tempfile
from pathlib import Path

from salience_protocol.client import Client

REFERENCE = Path(__file__).with_name("show-control")
NOTES = ["The lighting desk takes MIDI on channel 3.", "The box office closes at eight."]
# What the agent has loaded so far, oldest first. Where room is short, the oldest goes first.
SKILLS = [
    {
        "name": "patch-a-fixture",
        "text": "To patch a fixture, find a free range of addresses, set the first on the fixture, and add it to the "
        "desk's patch. Then flash it, and ask the operator whether the right lamp lit.",
    },
    {
        "name": "fire-a-cue",
        "text": "To fire a cue, read its number back to the operator, wait for a yes, and send the message once.",
    },
]
PROMPT = "fire cue 12 on the lighting desk over MIDI"


async def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "salience", "--db", Path(folder, "store.db")]
        async with Client(command, timeout_s=300) as sidecar:  # The first text may wait for a download.
            await sidecar.call("add_source", path=str(REFERENCE / "core.md"), layer="core")
            await sidecar.call("add_source", path=str(REFERENCE / "midi"))
            await sidecar.call("remember", memories=[{"text": note} for note in NOTES])
            for max_tokens in 2000, 450:
                context = await sidecar.call(
                    "assemble_context",
                    query=PROMPT,
                    max_tokens=max_tokens,
                    signals="The show is running. The last cue was 11.",
                    skills=SKILLS,
                )
                # A real host sends `context["text"]` to its model, and unloads the skills that were dropped.
                print(f"Within {max_tokens} tokens, {context['tokens']} are used:")
                for fate, sections in ("kept", context["sections"]), ("dropped", context["dropped"]):
                    for section in sections:
                        print(f"  {fate} {section['kind']} {section['name']} ({section['tokens']})")


asyncio.run(main())
