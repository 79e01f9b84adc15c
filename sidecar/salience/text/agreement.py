"""Whether two notes say the same, or disagree.

A cosine cannot tell: a note lies as close to its opposite as to its paraphrase. So the words decide, and a high
cosine only excuses a looser match among them.
"""

from typing import Literal

from msgspec import Struct

from salience.text.claims import Claim, claim_of

Relation = Literal["duplicate", "conflict"]

# Shares of the shorter note's terms that the other has too.
_SOME = 0.5
_MOST = 0.75
_LONGEST_VALUE = 3  # In terms.
_OPPOSITES = [
    (claim_of(one).terms, claim_of(other).terms)
    for one, other in [("before", "after"), ("enabled", "disabled"), ("required", "optional"), ("true", "false")]
]


class Thresholds(Struct, frozen=True, forbid_unknown_fields=True):
    """Landmarks among one model's cosines."""

    worth_asking: float  # Below it, two notes are never related.
    same_point: float  # Above it, they may disagree though their wording differs.
    paraphrase: float  # Above it, they may say the same though their wording differs.


def relation(a: str, b: str, cosine: float | None, thresholds: Thresholds) -> Relation | None:
    """The order of the two does not matter. Without a cosine, it goes by words alone and finds fewer."""
    if cosine is not None and cosine < thresholds.worth_asking:
        return None
    return "duplicate" if a == b else relation_of_claims(claim_of(a), claim_of(b), cosine, thresholds)


def relation_of_claims(a: Claim, b: Claim, cosine: float | None, thresholds: Thresholds) -> Relation | None:
    """For a caller that keeps the claims of more notes than `claim_of` does."""
    if cosine is not None and cosine < thresholds.worth_asking:
        return None
    if a.terms.isdisjoint(b.terms) or _are_about_different_things(a, b):
        return None
    is_same_point = cosine is not None and cosine >= thresholds.same_point
    is_paraphrase = cosine is not None and cosine >= thresholds.paraphrase
    overlap = len(a.terms & b.terms) / min(len(a.terms), len(b.terms))
    if overlap < _SOME:
        return None
    is_close = overlap >= _MOST or is_same_point
    if _denies(a, b, is_close=is_close) or _denies(b, a, is_close=is_close):
        return "conflict"
    if _differ_in_one_value(a, b) or _are_opposites(a, b):
        return "conflict"
    if _share_a_subject(a, b) and (_updates(a, b) or _updates(b, a) or (is_close and _differ_in_a_number(a, b))):
        return "conflict"
    return "duplicate" if _say_the_same(a, b, is_paraphrase=is_paraphrase) else None


def _each_has_its_own(a: frozenset[str], b: frozenset[str]) -> bool:
    return not a <= b and not b <= a


def _are_about_different_things(a: Claim, b: Claim) -> bool:
    return _each_has_its_own(a.labels, b.labels) or any(map(_each_has_its_own, a.settings, b.settings))


def _share_a_subject(a: Claim, b: Claim) -> bool:
    """Not "the billing service" and "the search service"."""
    return a.subject <= b.terms or b.subject <= a.terms


def _denies(a: Claim, b: Claim, *, is_close: bool) -> bool:
    """As "Deploys do not need the VPN" does "Deploys need the VPN"."""
    denies_it = any(denial <= b.affirmed and not denial <= a.affirmed for denial in a.denials)
    is_denied_by_both = any(own & other for own in a.denials for other in b.denials)
    return denies_it and not is_denied_by_both and (is_close or a.tells_of_change) and _share_a_subject(a, b)


def _differ_in_one_value(a: Claim, b: Claim) -> bool:
    """As "Tests run with jest" and "Tests run with vitest" do. Two bans can both hold."""
    only_a, only_b = a.affirmed - b.terms, b.affirmed - a.terms
    if not only_a or not only_b or a.denials != b.denials:
        return False
    is_short = max(len(only_a), len(only_b)) <= _LONGEST_VALUE
    return is_short and only_a <= a.values and only_b <= b.values and _have_one_gap(a, b)


def _have_one_gap(a: Claim, b: Claim) -> bool:
    """Two gaps make two facts: "Logs in Loki are kept a week", "Logs in S3 are kept a year"."""
    return all(_gaps(own, other) == 1 for own, other in [(a, b), (b, a)])


def _gaps(own: Claim, other: Claim) -> int:
    is_shared = [term in other.terms for term in own.order]
    return sum(before and not now for before, now in zip([True, *is_shared], is_shared, strict=False))


def _are_opposites(a: Claim, b: Claim) -> bool:
    only_a, only_b = a.terms - b.terms, b.terms - a.terms
    is_opposed = (only_a, only_b) in _OPPOSITES or (only_b, only_a) in _OPPOSITES
    return is_opposed and len(a.denials) == len(b.denials)


def _differ_in_a_number(a: Claim, b: Claim) -> bool:
    """Where one of them says little else that the other does not."""
    if not _each_has_its_own(a.numbers, b.numbers):
        return False
    return a.terms - a.numbers <= b.terms or b.terms - b.numbers <= a.terms or _neighbours(a, b) == _neighbours(b, a)


def _neighbours(own: Claim, other: Claim) -> list[str]:
    """The term before each of its own numbers, which says what is counted."""
    pairs = zip(("", *own.order), own.order, strict=False)
    return [before for before, term in pairs if term in own.numbers - other.numbers]


def _updates(new: Claim, old: Claim) -> bool:
    """As "The docs have moved to Docusaurus" does "The docs are built with MkDocs"."""
    has_new_value = not new.values & new.affirmed <= old.terms
    drops_old_value = not old.values & old.affirmed <= new.terms
    adds_no_topic = new.affirmed - new.values <= old.terms
    covers_the_topic = new.tells_of_a_move or old.affirmed - old.values <= new.terms
    return new.tells_of_change and has_new_value and drops_old_value and adds_no_topic and covers_the_topic


def _exchange_roles(a: Claim, b: Claim) -> bool:
    """As "Staging copies production" and "Production copies staging" do."""
    match [place for place, (own, other) in enumerate(zip(a.order, b.order, strict=False)) if own != other]:
        case [first, second]:
            return second - first > 1 or a.values != b.values
    return False


def _say_the_same(a: Claim, b: Claim, *, is_paraphrase: bool) -> bool:
    if a.numbers != b.numbers or a.labels != b.labels or a.settings != b.settings or bool(a.denials) != bool(b.denials):
        return False
    if a.terms == b.terms:
        return not _exchange_roles(a, b)
    swaps_a_word = len(a.order) == len(b.order) and _have_one_gap(a, b)
    return is_paraphrase and not swaps_a_word and _share_a_subject(a, b)
