import pytest
from hypothesis import given
from hypothesis import strategies as st

from salience.text.agreement import Thresholds, relation

THRESHOLDS = Thresholds(worth_asking=0.45, same_point=0.7, paraphrase=0.88)
PORT = "The staging database listens on port 5433"

CONFLICTS = [
    (PORT, "The staging database listens on port 6543"),
    (PORT, "The staging DB port is 6543"),
    ("We are on Postgres 12", "We are on Postgres 16"),
    ("Python 3.11 is required", "Python 3.12 is required"),
    ("Session cookies expire after twelve hours", "Session cookies expire after 24 hours"),
    ("The tests are run with jest", "The tests are run with vitest"),
    ("Dana reviews all schema migrations", "Omar reviews all schema migrations"),
    ("The on-call lead is Priya", "The on-call lead is Marek"),
    ("The on-call lead is Priya", "Marek took over from Priya as on-call lead"),
    ("The on-call lead is Priya", "The on-call lead is now Marek"),
    ("Deploys need the VPN", "Deploys no longer need the VPN"),
    ("Deploys need the VPN", "Deploys don't need the VPN"),
    ("Always squash commits before merging", "Never squash commits before merging"),
    ("Use ruff for linting, not flake8", "Use flake8 for linting, not ruff"),
    ("Install packages with npm", "Install packages with pnpm instead of npm"),
    ("The docs site is built with MkDocs", "The docs site has moved to Docusaurus"),
    ("Run migrations before the deploy", "Run migrations after the deploy"),
    ("Feature flags live in config/flags.yaml", "Feature flags live in settings/features.toml"),
    ("Call tar with -z here", "Call tar with -Z here"),
]
DUPLICATES = [
    ("Always run the linter before you commit", "Always run the linter before committing"),
    ("Logs are kept for thirty days", "Logs are kept for 30 days."),
    ("Dana reviews all schema migrations", "All schema migrations are reviewed by Dana"),
    ("Never push to main", "Do not push to main"),
]
NEITHER = [
    (PORT, "The production database listens on port 5432"),
    (PORT, "The staging cache listens on port 6379"),
    (PORT, "The staging database is reset on Mondays"),
    (PORT, "The staging database is now read-only"),
    ("The docs site is built with MkDocs", "The docs site is now hosted on Netlify"),
    ("The API listens on port 80 in staging", "The API listens on port 80 in production"),
    ("The billing service listens on port 7001", "The search service listens on port 7002"),
    ("Shelf 1 holds the spare cables", "Shelf 2 holds the spare cables"),
    ("Spare cables are on shelf 1, by the door", "Spare fuses are on shelf 2, by the door"),
    ("Shelf A is full", "Shelf D is full"),
    ("Shelf 1 holds box 7", "Shelf 2 holds box 14"),
    ("PAY-1042 is blocked on the bank", "PAY-2077 is blocked on the bank"),
    ("Release 3.8.12 broke the CSV export", "Release 3.12.8 broke the CSV export"),
    ("Use ruff for linting", "Use ruff for formatting"),
    ("Run the linter before you commit", "Run the tests before you commit"),
    ("Never deploy on Fridays", "Never deploy on Sundays"),
    ("Never deploy on Fridays", "Deploy with the release script"),
    ("Billing: Owned by the platform team", "Search: Owned by the platform team"),
    ("The importer calls the exporter", "The exporter calls the importer"),
]
EXPECTED = [
    *((a, b, "conflict") for a, b in CONFLICTS),
    *((a, b, "duplicate") for a, b in DUPLICATES),
    *((a, b, None) for a, b in NEITHER),
]


@pytest.mark.parametrize("cosine", [None, 0.8, 0.95])
@pytest.mark.parametrize(("a", "b", "expected"), EXPECTED)
def test_the_words_decide_however_close_the_vectors_are(a, b, expected, cosine):
    assert relation(a, b, cosine, THRESHOLDS) == relation(b, a, cosine, THRESHOLDS) == expected


def test_a_paraphrase_takes_a_high_cosine():
    notes = "Deploys need the VPN", "You must be connected to the VPN to deploy"

    assert [relation(*notes, cosine, THRESHOLDS) for cosine in (None, 0.8, 0.95)] == [None, None, "duplicate"]


def test_notes_that_the_model_finds_far_apart_are_unrelated():
    assert relation(*CONFLICTS[0], 0.4, THRESHOLDS) is None


vocabulary = st.sampled_from(["not", "now", "from", "port", "1", "2", "is", "on", "staging", "moved", ",", "-z", "周"])
notes = st.lists(vocabulary | st.text(max_size=3), max_size=8).map(" ".join)


@given(notes, notes, st.none() | st.floats(0, 1))
def test_the_order_of_two_notes_never_matters(a, b, cosine):
    assert relation(a, b, cosine, THRESHOLDS) == relation(b, a, cosine, THRESHOLDS)
