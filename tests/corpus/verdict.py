"""How a variant ends."""

import enum
import re
from dataclasses import dataclass, field


class Outcome(enum.Enum):
    RIGHT = "right"
    UNJUDGED = "unjudged"
    FAILS = "fails as its compiler does"
    REFUSED = "refused"
    WRONG = "wrong"


@dataclass
class Verdict:
    outcome: Outcome
    reason: str = ""
    # The corruptions of its layout that were noticed, if they were tried.
    noticed: set[str] = field(default_factory=set)

    @property
    def kind(self) -> str:
        """The reason without the names and numbers that differ from shader to shader."""
        line = self.reason.partition("\n")[0]
        line = re.sub(r"`[^`']*[`']|(?<!\w)'[^']*'|\"[^\"]*\"", "_", line)
        line = re.sub(r"\([^()]*\)", "(_)", line)
        return re.sub(r"\d+", "N", line)[:160]
