"""The plans that a budget allows, and each plan's neighbours. Costs are exact fractions, so none exceeds a budget."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations
from math import comb
from typing import NamedTuple

MAX_INITIAL_SCHEDULES = 32
ENTRY_SHARES = (Fraction(1, 5), Fraction(1, 2))
"""The shares of the spending with which an option enters a plan."""
SCALE_FACTORS = (Fraction(1, 2), Fraction(4, 5), Fraction(5, 4), Fraction(2))


class OptionRange(NamedTuple):
    """What a plan may choose for one option."""

    name: str
    cost: Fraction
    has_fixed_cost: bool
    steps: tuple[int, ...]
    targets: tuple[str, ...]
    max_count: int


class Delivery(NamedTuple):
    """When and to whom an option, given by its index, is delivered."""

    option: int
    at: tuple[int, ...]
    target: str


type Plan = tuple[tuple[Delivery, int], ...]
"""Each delivery with its number of agents, in the order of the options."""
type Weights = Mapping[Delivery, Fraction]
EMPTY_PLAN: Plan = ()


@dataclass(frozen=True)
class PlanSpace:
    options: Sequence[OptionRange]
    budget: Fraction

    def compute_cost(self, plan: Plan) -> Fraction:
        return sum(self._compute_costs(plan).values(), Fraction())

    def describe_plan(self, plan: Plan) -> str:
        parts = []
        for (index, at, target), count in plan:
            option = self.options[index]
            agents = f"{count:,} agent{'s' * (count > 1)}" + (f" ({target})" if target != "random" else "")
            parts.append(f"{option.name} for {agents} at step{'s' * (len(at) > 1)} {', '.join(map(str, at))}")
        return "; ".join(parts) or "no intervention"

    def build_plan(self, weights: Weights) -> Plan:
        """Pay the fixed costs, and divide the rest by `weights`. The plan is empty if the fixed costs are too high."""
        counts = {each: self.options[each.option].max_count for each in weights if self._has_fixed_cost(each)}
        remaining = self.budget - self.compute_cost(tuple(counts.items()))
        if remaining < 0:
            return EMPTY_PLAN

        def compute_capacity(delivery: Delivery) -> Fraction:
            return self.options[delivery.option].max_count * self._get_unit_cost(delivery) / weights[delivery]

        # Those that reach their `max_count` come first, and leave their surplus to the others.
        pending = sorted((each for each in weights if each not in counts), key=compute_capacity)
        for index, delivery in enumerate(pending):
            amount = remaining * weights[delivery] / sum(weights[each] for each in pending[index:])
            counts[delivery] = min(amount // self._get_unit_cost(delivery), self.options[delivery.option].max_count)
            remaining -= counts[delivery] * self._get_unit_cost(delivery)
        for delivery in pending:  # what rounding down has left
            extra = min(
                remaining // self._get_unit_cost(delivery), self.options[delivery.option].max_count - counts[delivery]
            )
            counts[delivery] += extra
            remaining -= extra * self._get_unit_cost(delivery)
        return self._normalise_counts(counts)

    def rescale_plan(self, plan: Plan) -> Plan:
        """The same division of spending under this budget."""
        return self.build_plan(self._compute_costs(plan))

    def list_single_plans(self) -> list[Plan]:
        """The whole budget on one option, with each target and each schedule of few deliveries."""
        plans = (
            self.build_plan({Delivery(index, at, target): Fraction(1)})
            for index, option in enumerate(self.options)
            for at in _list_initial_schedules(option)
            for target in option.targets
        )
        return list(dict.fromkeys(filter(None, plans)))

    def list_neighbours(self, plan: Plan, insertions: Sequence[Delivery]) -> list[Plan]:
        """The plans that differ by one change. `insertions` are the deliveries with which unused options may enter."""
        plans = [*map(self.build_plan, self._iter_changed_weights(self._compute_costs(plan), insertions))]
        # These may leave budget unspent, which a harmful option or the Brier constraint can call for.
        for delivery, count in plan:
            others = {each: number for each, number in plan if each != delivery}
            for step in delivery.at if len(delivery.at) > 1 else ():
                fewer = delivery._replace(at=tuple(each for each in delivery.at if each != step))
                plans.append(self._normalise_counts(others | {fewer: count}))
            for factor in (0,) if self._has_fixed_cost(delivery) else (0, *SCALE_FACTORS):
                new_count = min(round(count * factor), self.options[delivery.option].max_count)
                plans.append(self._normalise_counts(others | {delivery: new_count}))
        return [each for each in dict.fromkeys(plans) if each and self.compute_cost(each) <= self.budget]

    def _iter_changed_weights(self, weights: Weights, insertions: Sequence[Delivery]) -> Iterator[Weights]:
        unused = [each for each in insertions if all(each.option != used.option for used in weights)]
        for delivery, weight in weights.items():
            others = {each: value for each, value in weights.items() if each != delivery}
            yield others
            yield from (others | {delivery: weight * factor} for factor in SCALE_FACTORS)
            yield from (others | {each: weight} for each in [*self._iter_changed_deliveries(delivery), *unused])
        total = sum(weight for each, weight in weights.items() if not self._has_fixed_cost(each)) or Fraction(1)
        for delivery in unused:
            yield from ({**weights, delivery: total * share / (1 - share)} for share in ENTRY_SHARES)

    def _iter_changed_deliveries(self, delivery: Delivery) -> Iterator[Delivery]:
        option, chosen = self.options[delivery.option], set(delivery.at)
        yield from (delivery._replace(target=target) for target in option.targets)
        for index, step in enumerate(option.steps):
            adjacent = chosen.intersection(option.steps[max(index - 1, 0) : index + 2])
            moved = [chosen - {each} | {step} for each in sorted(adjacent)]
            for steps in [{step}] if option.has_fixed_cost else filter(None, [chosen ^ {step}, *moved]):
                yield delivery._replace(at=tuple(sorted(steps)))

    def _normalise_counts(self, counts: Mapping[Delivery, int]) -> Plan:
        return tuple(sorted((delivery, count) for delivery, count in counts.items() if count))

    def _compute_costs(self, plan: Plan) -> dict[Delivery, Fraction]:
        return {
            each: self.options[each.option].cost if self._has_fixed_cost(each) else count * self._get_unit_cost(each)
            for each, count in plan
        }

    def _has_fixed_cost(self, delivery: Delivery) -> bool:
        return self.options[delivery.option].has_fixed_cost

    def _get_unit_cost(self, delivery: Delivery) -> Fraction:
        return self.options[delivery.option].cost * len(delivery.at)


def _list_initial_schedules(option: OptionRange) -> list[tuple[int, ...]]:
    schedules: list[tuple[int, ...]] = [(step,) for step in option.steps]
    if option.has_fixed_cost:
        return schedules
    for size in range(2, len(option.steps)):
        if len(schedules) + comb(len(option.steps), size) > MAX_INITIAL_SCHEDULES:
            break
        schedules += combinations(option.steps, size)
    return [*schedules, option.steps]
