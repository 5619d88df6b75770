"""What the claims share: the network, whom interventions reach, and the order of a step."""

from scipy import sparse

from abm.engine.adjacency.layout import build_adjacency
from abm.engine.targeting import draw_reached
from abm.randomness import build_generator
from support.reference.claim import ClaimReference
from support.reference.draws import choose_option, hash_counter, to_uniform


def list_neighbours(network):
    rows = network.listens.astype(float).tolil()
    return [dict(zip(*row, strict=True)) for row in zip(rows.rows, rows.data, strict=True)]


class Reference:
    def __init__(self, context, arm):
        self.context, self.scenario, self.step = context, context.scenario, 0
        self.interventions = self.scenario.get_interventions(arm)
        self.reached = draw_reached(self.scenario, context.network, context.committed, context.replicate, arm)
        self.groups = [list(self.scenario.groups)[group] for group in context.network.get_group_indices()]
        self.neighbours, self.alias_tables = list_neighbours(context.network), {}
        self.claims = {each.claim: ClaimReference(self, index) for index, each in enumerate(context.by_claim)}
        """By name. That of `[world]` is None."""

    def take_step(self):
        self.step += 1
        for position, intervention in enumerate(self.interventions):
            if intervention.target == "spreaders" and min(intervention.at) == self.step:
                self.target_spreaders(position, intervention)
        indices = range(len(self.groups))
        states = {name: [claim.step_agent(i, self.step) for i in indices] for name, claim in self.claims.items()}
        for name, claim in self.claims.items():
            dependents = [other for other, each in self.claims.items() if name and each.scenario.gateway == name]
            for i, agent in enumerate(states[name]):
                if not claim.is_committed(i):
                    shift = sum(states[other][i].trust_shift for other in dependents)
                    agent.log_odds = claim.clip_log_odds(agent.log_odds + shift)
            claim.finish_step(states[name])
        self.rewire_ties(self.claims[self.scenario.rules.rewire_claim or next(iter(self.claims))])

    def target_spreaders(self, position, intervention):
        agents = self.claims[intervention.target_claim or next(iter(intervention.claims or self.claims))].agents
        tie_breakers = build_generator(self.scenario.seed, self.context.replicate, f"lots/{position}").random(
            len(agents)
        )
        eligible = [
            i
            for i, group in enumerate(self.groups)
            if group in (intervention.groups or self.groups)
            and (intervention.levers["mute_share"] or not self.context.committed[i])
        ]
        audience = [sum(ties.get(i, 0) for ties in self.neighbours) for i in range(len(agents))]
        eligible.sort(key=lambda i: (not agents[i].has_false_post, -audience[i], tie_breakers[i]))
        chosen = eligible[: self.reached[position].sum()]
        self.reached[position] = [i in chosen for i in range(len(agents))]

    def list_ties(self, i):
        return sorted(self.neighbours[i].items())

    def pick_neighbour(self, i, bits):
        if not (ties := tuple(self.list_ties(i))):
            return None
        index, rest = divmod(bits * len(ties), 2**32)
        if self.context.network.weighted:  # the alias table's proportions have a test of their own
            if ties not in self.alias_tables:
                neighbours, weights = zip(*ties, strict=True)
                alone = sparse.csr_array((weights, ([i] * len(ties), neighbours)), self.context.network.listens.shape)
                self.alias_tables[ties] = build_adjacency(alone, mutual=False).weights
            if to_uniform(rest) >= self.alias_tables[ties].keep_chances[index]:
                return int(self.alias_tables[ties].aliases[index])
        return ties[index][0]

    def rewire_ties(self, claim):
        reports = [agent.report for agent in claim.agents]
        proposals = [self.propose_tie(claim, i, reports) for i in range(len(reports))]
        for i, old, new in filter(None, proposals):
            if old in self.neighbours[i] and new not in self.neighbours[i]:
                self.neighbours[i][new] = self.neighbours[i].pop(old)
                if self.context.network.mutual:
                    self.neighbours[new][i] = self.neighbours[old].pop(i)

    def propose_tie(self, claim, i, reports):
        draws, rewire_to = claim.get_draws(i, self.step), self.scenario.rules.rewire_to
        opponents = [j for j in sorted(self.neighbours[i]) if {reports[i], reports[j]} == {True, False}]
        if draws.draw_uniforms("conduct")[1] >= claim.traits[i]["rewire_rate"] or not opponents:
            return None
        first, *attempts = (divmod(hash_counter(draws.draw_word("partner"), each), 2**32) for each in range(21))
        for high, low in attempts:
            if rewire_to == "friend_of_friend":
                friend = choose_option(sorted(self.neighbours[i]), high)
                options = sorted(self.neighbours[friend]) or [friend]
            else:
                options = [j for j, report in enumerate(reports) if rewire_to == "random" or report == reports[i]]
            if (new := choose_option(options, low)) != i and new not in self.neighbours[i]:
                return i, choose_option(opponents, first[1]), new
        return None
