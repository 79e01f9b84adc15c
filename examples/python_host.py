"""A host that closes the loop: remember, recall, feed back. Run it with `python examples/python_host.py`.

Any arguments go to the sidecar, as in `python examples/python_host.py --record session.jsonl`.
"""

import asyncio
import sys
import tempfile
from pathlib import Path

from salience_protocol.client import Client

NOTES = [
    "The staging database listens on port 5433.",
    "Deploys to production need the VPN.",
    "Invoices must show the VAT number.",
]
PROMPTS = ["which port is the staging database on?", "thanks!", "remind me of the staging database port"]


async def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "salience", "--db", Path(folder, "store.db"), *sys.argv[1:]]
        async with Client(command, timeout_s=300) as sidecar:  # The first text may wait for a download.
            await sidecar.call("remember", memories=[{"text": note, "project": "shop"} for note in NOTES])
            for prompt in PROMPTS:
                recall = await sidecar.call("recall", query=prompt, project="shop", session_id="monday")
                # A real host puts this block in front of the prompt, and hears from its model what helped.
                print(f"> {prompt}\n{recall['text'] or '(nothing)'}\n")
                if useful := [memory["id"] for memory in recall["memories"]]:
                    await sidecar.call("feedback", recall_id=recall["recall_id"], useful=useful)
            print((await sidecar.call("get_learning_stats", project="shop"))["summary"])


asyncio.run(main())
