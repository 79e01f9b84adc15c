"""On the show-control example."""

import pytest

from salience_protocol.common import count_tokens
from support import ROOT, Host, write

EXAMPLE = ROOT / "examples" / "show-control"
CUE = "fire lighting cue 12 over MIDI"


@pytest.fixture(scope="module")
def host(shared_sidecar):
    host = Host(shared_sidecar, "show control")
    host.add_source(path=str(EXAMPLE / "core.md"), layer="core")
    for folder in sorted(path for path in EXAMPLE.iterdir() if path.is_dir()):
        host.add_source(path=str(folder), domain=folder.name)
    host.remember(memories=[{"id": "desk", "text": "Our lighting desk takes its MIDI cues as device 3."}])
    return host


@pytest.mark.parametrize(
    ("query", "heading"),
    [
        (CUE, "MIDI 1.0 > MIDI Show Control"),
        ("how many bytes does an OSC string take?", "Open Sound Control 1.0 > Padding"),
        ("which UDP port do lighting nodes listen on?", "Art-Net > Network"),
        ("permission denied when opening the keypad on Linux", "Human interface devices > Permission on Linux"),
        ("stop the laptop from falling asleep", "Platform automation > Keeping the computer awake"),
        ("the level jumps when I touch the fader", "Device profiles > Soft takeover"),
        ("xdotool", "Platform automation > Scripting applications"),
        (
            "".join(f"12:{n:02} INFO worker {n} idle\n" for n in range(60)) + "what is an OSC bundle?",
            "Open Sound Control 1.0 > Bundles",
        ),
    ],
    ids=lambda value: value[-20:],
)
def test_a_question_finds_its_section(host, query, heading):
    assert host.search_knowledge(query=query)["chunks"][0]["heading"] == heading


def test_the_threshold_and_the_domains_filter(host):
    assert host.search_knowledge(query="mortgage refinancing rates")["text"] == ""
    assert {
        chunk["source"] for chunk in host.search_knowledge(query=CUE, domains=["osc"], min_similarity=-1)["chunks"]
    } == {"osc"}


def test_a_param_beats_a_profile(host):
    def search(**params):
        return host.search_knowledge(query=CUE, min_similarity=-1, **params)

    assert [len(search(**p)["chunks"]) for p in ({}, {"provider": "small"}, {"provider": "small", "limit": 1})] == [
        5,
        3,
        1,
    ]
    assert search(provider="anthropic")["text"].startswith("<") and search(provider="openai")["text"].startswith("#")
    assert 0 < search(max_tokens=300)["tokens"] <= 300
    assert "openrouter" in host.refusal("search_knowledge", query=CUE, provider="acme")


def test_the_settings_add_a_profile(start, tmp_path, shared_sidecar):
    sidecar = start(
        "--config", write(tmp_path, {"c.toml": "[providers.acme]\nlimit = 1\nmarkup = 'markdown'\n"}) / "c.toml"
    )
    sidecar.add_source(path=str(EXAMPLE / "midi"))
    found = sidecar.search_knowledge(query="MIDI", provider="acme")
    assert len(found["chunks"]) == 1 and "```" in found["text"]


def test_a_context_is_trimmed_in_order_and_only_what_went_in_cools_down(host):
    skills = [{"name": name, "text": f"The {name} skill."} for name in ("old", "new")]
    ask = {"query": CUE, "signals": "Fader 3 moved.", "skills": skills}
    context = host.assemble_context(**ask, max_tokens=5000)
    while len(context["sections"]) > 2:
        budget, dropped = context["tokens"] - 1, len(context["dropped"])
        context = host.assemble_context(**ask, max_tokens=budget)
        assert count_tokens(context["text"]) == context["tokens"] <= budget and len(context["dropped"]) == dropped + 1
    assert {item["kind"] for item in context["dropped"][:-3]} == {"local"}
    assert [item["name"] for item in context["dropped"][-3:]] == ["old", "new", "desk"]
    assert (EXAMPLE / "core.md").read_text().strip() in context["text"] and "Fader 3" in context["text"]
    assert str(context["tokens"]) in host.refusal("assemble_context", **ask, max_tokens=context["tokens"] - 1)
    texts = [
        host.assemble_context(**ask, max_tokens=n, session_id="s")["text"] for n in (context["tokens"], 5000, 5000)
    ]
    assert ["device 3" in text for text in texts] == [False, True, False]
