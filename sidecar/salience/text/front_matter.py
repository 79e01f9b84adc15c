"""The YAML or TOML block at the head of a Markdown file."""

import re

# Its first entry must look like a key, since `---` also draws a rule.
_FRONT_MATTER = re.compile(r"(---|\+\+\+) *\n(\s*(?:#.*\s+)*[\w\"'.-]+ *[:=](?s:.*?)\n|)\1 *(?:\n|\Z)")


def split_front_matter(text: str) -> tuple[str, str]:
    """The front matter, which may be empty, and the rest."""
    match = _FRONT_MATTER.match(text)
    return (match[2], text[match.end() :]) if match else ("", text)
