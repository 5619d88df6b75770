"""What an agent holds at the end of a step, for one claim."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple


def to_log_odds(p):
    return math.log(p / (1 - p))


def to_credence(log_odds):
    return 1 / (1 + math.exp(-log_odds))


def count_believer(log_odds):
    return 0.5 if log_odds == 0 else float(log_odds > 0)


class Item(NamedTuple):
    strength: float
    fabricated: bool
    origin: int
    created: int
    label_draw: float


class Post(NamedTuple):
    item: Item
    depth: int
    step: int


@dataclass
class AgentState:
    log_odds: float
    anchor: float
    q: float
    report: bool | None = None
    """True for H, False for not H, and None for silence."""
    post: Post | None = None
    reshared: bool = False
    read_fabrication: bool = False
    read_outgroup: bool = False
    trust_shift: float = 0
    """What the step adds to the log odds of the claim's gateway."""
    custom_state: dict = field(default_factory=dict)
    """The values that a user's belief model keeps."""

    @property
    def credence(self):
        return to_credence(self.log_odds)

    @property
    def is_falsifying(self):
        return self.report is not None and count_believer(self.log_odds) == (not self.report)

    @property
    def has_false_post(self):
        return bool(self.post and self.post.item.fabricated)
