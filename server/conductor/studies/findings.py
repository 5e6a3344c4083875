"""Making one list of findings from what the reviewers said, with each fault in it once.

Claims about the same lines in like words are merged before the cross-check. Only a reader can tell
that two other wordings mean the same, so the rest are merged on the reviewers' word.
"""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from conductor.studies.replies import SEVERITIES, Claim, Verdict, claims_in, verdicts_in

NEAR_LINES = 3
ALIKE = 0.6  # the share of two titles' words that both have


@dataclass(eq=False)
class Finding:
    claims: list[Claim]
    verdicts: list[Verdict] = field(default_factory=list)

    @property
    def lead(self) -> Claim:
        """The gravest account, and of those the fullest."""
        return min(self.claims, key=lambda c: (SEVERITIES.index(c.severity), -len(c.detail)))

    @property
    def found_by(self) -> list[str]:
        return _names(self.claims)

    @property
    def confirmed_by(self) -> list[str]:
        return _names(v for v in self.verdicts if v.real and v.by not in self.found_by)

    @property
    def objections(self) -> list[Verdict]:
        """A reviewer may reject one copy of a fault for being a copy. That is none."""
        upholding = _names(v for v in self.verdicts if v.real)
        against = (v for v in self.verdicts if v.real is False and not v.same_as)
        return list({v.by: v for v in against if v.by not in upholding}.values())

    @property
    def rejected(self) -> bool:
        """More reviewers are against it than for it. Its finder may be one of them."""
        against = _names(self.objections)
        return len(against) > len({*self.found_by, *self.confirmed_by}.difference(against))

    def resembles(self, claim: Claim) -> bool:
        """A reviewer's own findings are different faults, however alike."""
        return claim.by not in self.found_by and any(_alike(claim, own) for own in self.claims)


class Findings:
    def __init__(self, found: Mapping[str, str], checked: Mapping[str, str]) -> None:
        """Each reviewer's reply in the first round, and in the cross-check."""
        self.unread: dict[str, str] = {}  # replies without their JSON, by whose they are
        self.all: list[Finding] = []  # the gravest first
        for seat, reply in found.items():
            if (claims := claims_in(reply, seat)) is None:
                self.unread[seat] = reply
            self._add(claims or [])
        self.all.sort(key=_rank)
        self.numbered = dict(enumerate(self.all, 1))  # as the cross-check is given them

        for seat, reply in checked.items():
            if (verdicts := verdicts_in(reply, seat)) is None:
                self.unread[f"{seat} (cross-check)"] = reply
            for verdict in verdicts or []:
                if finding := self.numbered.get(verdict.number):
                    finding.verdicts.append(verdict)
        self._merge_copies()
        for seat, reply in checked.items():
            known = {claim for finding in self.all for claim in finding.claims}
            self._add(claim for claim in claims_in(reply, seat) or [] if claim not in known)
        self.all.sort(key=_rank)

    def _add(self, claims: Iterable[Claim]) -> None:
        for claim in claims:
            if known := next((finding for finding in self.all if finding.resembles(claim)), None):
                known.claims.append(claim)
            else:
                self.all.append(Finding([claim]))

    def _merge_copies(self) -> None:
        """Where at least half of those who judged a finding call it the same as another."""
        homes = dict(self.numbered)
        for number, other in self._copies():
            if (copy := homes[number]) is not (home := homes[other]):
                home.claims += copy.claims
                home.verdicts += copy.verdicts
                self.all.remove(copy)
                homes = {n: home if each is copy else each for n, each in homes.items()}

    def _copies(self) -> list[tuple[int, int]]:
        pairs = []
        for number, finding in self.numbered.items():
            named = [
                v.same_as for v in finding.verdicts if v.same_as and v.same_as in self.numbered
            ]
            if named and 2 * len(named) >= len(finding.verdicts):
                pairs.append((number, Counter(named).most_common(1)[0][0]))
        return pairs


def _names(words: Iterable[Claim | Verdict]) -> list[str]:
    return list(dict.fromkeys(each.by for each in words))


def _rank(finding: Finding) -> tuple[object, ...]:
    lead, support = finding.lead, len(finding.found_by) + len(finding.confirmed_by)
    return SEVERITIES.index(lead.severity), -support, lead.file, lead.line or 0


def _alike(one: Claim, other: Claim) -> bool:
    if one.file != other.file or abs((one.line or 0) - (other.line or 0)) > NEAR_LINES:
        return False
    ours, theirs = (set(re.findall(r"\w+", claim.title.casefold())) for claim in (one, other))
    return len(ours & theirs) >= ALIKE * len(ours | theirs)
