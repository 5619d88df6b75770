"""How many agents an intervention can reach. It takes the groups' sizes, which may come from the user's data."""

from collections.abc import Sequence

from abm.errors import InputError, format_count
from abm.scenario.keys import join_key
from abm.scenario.schema.influences import Intervention
from abm.scenario.schema.scenario import Scenario


def count_eligible_agents(scenario: Scenario, intervention: Intervention, group_sizes: Sequence[int]) -> int:
    """It is the same in every replicate. `ids` and `exclusive` may leave fewer."""
    targets, skips_committed = set(scenario.get_target_groups(intervention)), not intervention.reaches_committed
    groups = zip(scenario.groups.items(), group_sizes, strict=True)
    return sum(
        size - skips_committed * round(group.committed * size) for (name, group), size in groups if name in targets
    )


def check_counts(scenario: Scenario, group_sizes: Sequence[int]) -> None:
    for arm, interventions in scenario.arms.items():
        for index, each in enumerate(interventions):
            if each.count and each.count > (eligible_count := count_eligible_agents(scenario, each, group_sizes)):
                has_committed = not each.reaches_committed and any(
                    group.committed for group in scenario.groups.values()
                )
                raise InputError(
                    f"{join_key(['arms', arm, str(index), 'count'])} = {each.count}: its groups have only "
                    f"{format_count(eligible_count, 'agent')}{' apart from the committed' * has_committed}. "
                    "Lower it, or give a coverage instead."
                )
