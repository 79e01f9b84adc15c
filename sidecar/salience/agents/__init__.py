"""The coding agents that Salience can be set up in. A new one is a file with an `Agent`, and a row here."""

from salience.agents.agent import Agent
from salience.agents.claude_code import ClaudeCode, ClaudeCodeTranscripts
from salience.agents.codex import CodexTranscripts
from salience.agents.transcripts import Transcripts

AGENTS: dict[str, Agent] = {agent.name: agent for agent in [ClaudeCode()]}
TRANSCRIPTS: list[Transcripts] = [ClaudeCodeTranscripts(), CodexTranscripts()]
DEFAULT_HOST = ClaudeCode.name  # Whose events a hook reads, unless it is told.
