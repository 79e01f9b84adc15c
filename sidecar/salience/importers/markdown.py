"""Memories from Markdown: one for each list item or paragraph, with its heading as the entity."""

import re
import textwrap
from collections.abc import Iterator

from salience.importers.incoming import Incoming, Input
from salience.text.front_matter import split_front_matter
from salience_protocol.memories import AgentMemory, Origin

_ITEM_MARK = re.compile(r"\s*(?:[-*+]|\d+[.)])\s+(?:\[[ xX]\]\s+)?")
# What word processors and web pages turn a list's marks into.
_PASTED_BULLET = re.compile(r"^([ \t]*)(?:[•◦▪‣–][ \t\xa0]+|[-*+]\xa0)", re.MULTILINE)


KIND = "Markdown"


def claims(given: Input) -> bool:
    return given.suffix in (".md", ".markdown", ".txt", "")


def read(given: Input) -> Iterator[Incoming]:
    for item in read_markdown(given.text, given.path.name):
        line = int(item.where.rpartition(" ")[2])
        item.memory.origin = Origin(str(given.path), (line, line + item.memory.text.count("\n")))
        yield item


def read_markdown(text: str, label: str) -> Iterator[Incoming]:
    from markdown_it import MarkdownIt
    from markdown_it.tree import SyntaxTreeNode

    body = split_front_matter(text)[1]
    first_line = text.count("\n") - body.count("\n") + 1
    body = _PASTED_BULLET.sub(r"\1- ", textwrap.dedent(body).replace("#\xa0", "# "))
    lines = body.split("\n")
    entity, lead_in = None, ""
    blocks = SyntaxTreeNode(MarkdownIt().enable("table").parse(body)).children
    for block, following in zip(blocks, [*blocks[1:], None], strict=False):
        if block.type == "heading":
            words = (node.content for node in block.walk() if node.type in ("text", "code_inline"))
            entity = " ".join("".join(words).split()).rstrip(":") or None
            continue
        if block.type == "hr" or (block.type == "html_block" and block.content.lstrip().startswith("<!--")):
            continue
        for node in block.children if block.type.endswith("_list") else [block]:
            assert node.map
            written = _written(lines[node.map[0] : node.map[1]], is_item=node.type == "list_item")
            # "Run this:" and its code block are one thought.
            if written.endswith(":") and node is block and following and following.type in ("fence", "code_block"):
                lead_in = f"{written}\n"
            elif written:
                yield Incoming(
                    AgentMemory(lead_in + written, entity=entity), f"{label}, line {first_line + node.map[0]}"
                )
                lead_in = ""


def _written(lines: list[str], *, is_item: bool) -> str:
    """The block as its author wrote it, less its list mark and its indentation."""
    first, rest = lines[0], "\n".join(line.rstrip() for line in lines[1:])
    if is_item:
        mark = _ITEM_MARK.match(f"{first} ")
        first, rest = first[mark.end() if mark else 0 :], textwrap.dedent(rest)
    return f"{first.rstrip()}\n{rest}".strip()
