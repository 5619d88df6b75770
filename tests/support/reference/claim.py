"""The stages of a step, for one claim."""

import math
from collections import Counter
from statistics import NormalDist, fmean

from abm.model import TRAITS
from support.reference.beliefs import apply_gateway, update_classical, update_myside
from support.reference.doses import Dose, apply_cues, apply_doses, is_rejected_for_label, is_reshare_blocked
from support.reference.draws import Draws
from support.reference.feeds import choose_author
from support.reference.reports import Choice, compute_social_utilities
from support.reference.state import AgentState, Item, Post, count_believer, to_credence, to_log_odds


class ClaimReference:
    def __init__(self, society, index):
        self.society, self.index, self.scenario = society, index, society.context.by_claim[index]
        self.cap = to_log_odds(self.scenario.rules.max_credence)
        self.traits = [self.read_traits(i) for i in range(len(society.groups))]
        self.history = [[self.start_agent(i) for i in range(len(society.groups))]]
        self.reshare_counts = Counter()
        """By the item, and whether the reshare is inside its origin's group."""

    @property
    def agents(self):
        """As of the last finished step."""
        return self.history[-1]

    def read_traits(self, i):
        traits = {name: self.scenario.get_trait(self.society.groups[i], name) for name in TRAITS}
        indices, arrays = self.society.context.composition.layout.indices, self.society.context.traits
        for name, setting in traits.items():
            if not isinstance(setting, float):
                drawn = float(arrays.individual[arrays.individual_rows[self.index, indices[name]], i])
                traits[name] = to_credence(drawn) if name == "prior" else drawn
        return traits

    def get_group(self, i):
        return self.scenario.groups[self.society.groups[i]]

    def get_draws(self, i, step):
        return Draws(self.scenario, self.society.context.replicate, step, i)

    def is_committed(self, i):
        return self.society.context.committed[i] and self.get_group(i).favours is not None

    def list_members(self, group, step=-1):
        listed = zip(self.history[step], self.society.groups, self.society.context.committed, strict=True)
        return [agent for agent, own, committed in listed if group in (own, "all") and not committed]

    def clip_log_odds(self, log_odds):
        return min(self.cap, max(-self.cap, log_odds))

    def compute_anchor(self, i, traits, q, link_shift):
        anchor = self.clip_log_odds(to_log_odds(min(max(traits["prior"], 1e-300), 1 - 1e-16))) + link_shift
        if self.get_group(i).reasoner != "decision":
            yes, no = compute_social_utilities(self.get_group(i), traits, q)
            anchor += math.log((traits["accuracy_utility"] + yes) / (traits["accuracy_utility"] + no))
        return self.clip_log_odds(anchor)

    def start_agent(self, i):
        traits, draws, group = self.traits[i], self.get_draws(i, 0), self.get_group(i)
        q = traits["initial_norm"]
        anchor = self.compute_anchor(i, traits, q, 0)
        if self.is_committed(i):
            return AgentState(self.cap if group.favours else -self.cap, anchor, q, group.favours)
        choice = Choice(self.scenario.rules, group, traits, anchor, q)
        report = choice.choose_report(draws, draws.draw_uniforms("reading")[1] < 0.5)
        return AgentState(anchor, anchor, q, None if choice.is_silent(draws) else report)

    def step_agent(self, i, step):
        before, draws, doses = self.agents[i], self.get_draws(i, step), list(self.iter_doses(i, step))
        traits = dict(self.traits[i])
        q = self.perceive_norm(i, step, traits, doses)
        links = self.scenario.links.items()
        link_shift = sum(w * (2 * self.society.claims[other].agents[i].credence - 1) for other, w in links)
        anchor = self.compute_anchor(i, traits, q, link_shift)
        log_odds = before.log_odds if anchor == before.anchor else anchor + (before.log_odds - before.anchor)
        agent = AgentState(self.clip_log_odds(log_odds + traits["forgetting"] * (anchor - log_odds)), anchor, q)
        agent.custom_state = before.custom_state.copy()
        if self.is_committed(i):
            self.enforce_commitment(agent, draws)
        else:
            item, read_post = self.read_and_update(agent, traits, doses, draws)
            self.report_and_post(agent, item, read_post, traits, doses, draws)
        if any(dose.is_triggered("mute_share", draws) for dose in doses):
            agent.post, agent.reshared = None, False
        return agent

    def finish_step(self, agents):
        self.history.append(agents)
        groups = self.society.groups
        for i, agent in enumerate(agents):
            if agent.reshared:
                self.reshare_counts[agent.post.item, groups[i] == groups[agent.post.item.origin]] += 1

    def iter_doses(self, i, step):
        for position, intervention in enumerate(self.society.interventions):
            past = [at for at in intervention.at if at <= step]
            is_aimed = not intervention.claims or self.scenario.claim in intervention.claims
            if past and is_aimed and self.society.reached[position, i]:
                dose = 0.5 ** ((step - max(past)) / intervention.dose_half_life)
                members = self.list_members(self.society.groups[i], max(past) - 1)
                if intervention.poll == "reports":
                    answers = [agent.report for agent in members if agent.report is not None]
                else:
                    answers = [count_believer(agent.log_odds) for agent in members]
                levers = {lever: dose * value for lever, value in intervention.levers.items()}
                yield Dose(position, intervention, levers, fmean(answers) if answers else None)

    def perceive_norm(self, i, step, traits, doses):
        """Stages 1 and 2. It changes `traits` to the effective ones."""
        groups, support, total = self.society.groups, 0, 0
        for j, weight in self.society.list_ties(i):
            if self.agents[j].report is not None:
                weight *= 1 if groups[j] == groups[i] else traits["outgroup_weight"]
                support, total = support + weight * self.agents[j].report, total + weight
        campaigns = [
            each
            for each in self.scenario.campaigns
            if each.start <= step <= (each.end or step) and groups[i] in (each.groups or groups)
        ]
        q = support / total if total else traits["initial_norm"]
        q, rate = apply_doses(traits, q, doses, campaigns, self.scenario.truth), traits["norm_learning_rate"]
        return (1 - rate) * self.agents[i].q + rate * q

    def create_item(self, strength, fabricated, draws):
        return Item(strength, fabricated, draws.agent, draws.step, draws.draw_uniforms("label")[0])

    def draw_genuine_strength(self, draws):
        world = self.scenario.world
        mean = world.evidence if world.truth else -world.evidence
        return NormalDist(mean, math.sqrt(2 * world.evidence)).inv_cdf(draws.draw_uniforms("content")[0])

    def enforce_commitment(self, agent, draws):
        group = self.get_group(draws.agent)
        side, fabricated = 1 if group.favours else -1, group.committed_posts == "fabricated"
        strength = self.scenario.world.false_strength if fabricated else abs(self.draw_genuine_strength(draws))
        agent.log_odds, agent.report = side * self.cap, group.favours
        agent.post = Post(self.create_item(side * strength, fabricated, draws), 0, draws.step)

    def read_media(self, traits, doses, draws):
        """The step's media item or message, or None."""
        source, toward_truth = draws.draw_uniforms("reading")[0], 1 if self.scenario.truth else -1
        for dose in reversed(doses):
            if dose.levers["message_strength"] and draws.step in dose.intervention.at:
                return self.create_item(toward_truth * dose.levers["message_strength"], False, draws)
        if source >= traits["media_share"]:
            return None
        if source / traits["media_share"] < traits["false_share"]:
            return self.create_item(-toward_truth * self.scenario.world.false_strength, True, draws)
        return self.create_item(self.draw_genuine_strength(draws), False, draws)

    def read_and_update(self, agent, traits, doses, draws):
        """Stages 4 to 6. Returns the accepted item or None, and the post that was read or None."""
        i, rules, groups = draws.agent, self.scenario.rules, self.society.groups
        item, post = self.read_media(traits, doses, draws), None
        from_media, picked = item is not None, self.society.pick_neighbour(i, draws.draw_bits("content")[0])
        if not from_media:
            author = choose_author(self, agent, picked, doses, draws) if self.scenario.feed else picked
            if author is not None and (post := self.agents[author].post):
                item, agent.read_outgroup = post.item, groups[author] != groups[i]
        agent.read_fabrication = bool(item and item.fabricated)

        genuine_chance = (1 - traits["false_alarm"]) * (traits["science_trust"] if from_media else 1)
        chance = 1 - traits["discernment"] if agent.read_fabrication else genuine_chance
        if item and (draws.draw_uniforms("reading")[1] >= chance or is_rejected_for_label(item, doses, draws)):
            item = None

        strength = item.strength if item else 0
        if item and from_media and not item.fabricated and self.scenario.gateway:
            trust = self.society.claims[self.scenario.gateway].agents[i].credence
            strength, agent.trust_shift = apply_gateway(strength, trust, agent.credence)
        log_odds, strength = agent.log_odds, strength * traits["evidence_weight"]
        if rules.belief == "myside":
            if not from_media:
                strength *= traits["peer_trust"] * (traits["outgroup_trust"] if agent.read_outgroup else 1)
            if item:
                log_odds = update_myside(rules.myside, log_odds, strength, traits["myside"])
        elif from_media:
            log_odds += strength
        elif picked is not None:
            ties = [(self.agents[j], weight) for j, weight in self.society.list_ties(i)]
            log_odds = update_classical(rules, agent, self.agents[i], traits, ties, self.agents[picked], draws)
        agent.log_odds = self.clip_log_odds(log_odds)
        return item, post

    def report_and_post(self, agent, item, read_post, traits, doses, draws):
        """Stages 7 to 9."""
        before, rules, group = self.agents[draws.agent], self.scenario.rules, self.get_group(draws.agent)
        choice = Choice(rules, group, traits, agent.log_odds, agent.q)
        if choice.is_silent(draws):
            return
        last_report = bool(draws.draw_bits("conduct")[0] & 1) if before.report is None else before.report
        agent.report = side = choice.choose_report(draws, last_report)

        if item and item.fabricated:
            cued_choice = Choice(rules, group, traits, agent.log_odds, apply_cues(agent.q, doses, item))
            side = cued_choice.choose_report(draws, last_report)
        if item and (item.strength > 0) == side and not (read_post and is_reshare_blocked(read_post, doses, draws)):
            agent.post = Post(item, read_post.depth + 1 if read_post else 0, draws.step)
            agent.reshared = read_post is not None
        elif before.post and (before.post.item.strength > 0) == agent.report:
            agent.post = before.post

        if agent.is_falsifying:
            shift = traits["rationalization"] if agent.report else -traits["rationalization"]
            agent.log_odds = self.clip_log_odds(agent.log_odds + shift)
