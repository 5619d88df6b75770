"""Stage 6: the belief models, and the gateway."""

import math
from statistics import fmean
from types import SimpleNamespace

import numpy as np

from abm.extend import find_extension
from support.reference.state import to_credence, to_log_odds


def update_myside(rule, log_odds, strength, g):
    """Eqs. 3 and 4, in probabilities, as published."""
    if rule == "bounded":
        push = update_myside("symmetric", log_odds, 0, g) - log_odds
        return log_odds + strength + min(abs(strength), max(-abs(strength), push))
    if rule == "symmetric" and log_odds < 0:
        return -update_myside(rule, -log_odds, -strength, g)
    b, x = to_credence(log_odds), math.exp(-strength)
    perceived = 2 * x * (1 - b) ** g / (b**g + (1 - b) ** g)
    return to_log_odds(b / (b + perceived * (1 - b)))


def apply_gateway(strength, trust, credence):
    """The strength that stage 6 uses, and the shift of the gateway's log odds."""
    a = to_credence(strength)
    return to_log_odds(trust * a + (1 - trust) / 2), math.log(2 * (credence * a + (1 - credence) * (1 - a)))


def express_opinion(agent):
    return 1 - agent.credence if agent.is_falsifying else agent.credence


def update_classical(rules, own, before, traits, ties, picked, draws):
    """The new log odds, unclipped. `ties` pairs each neighbour's state with its weight, and `picked` is one state."""
    b, r, bound = own.credence, traits["peer_trust"], traits["confidence_bound"]
    heard = [(express_opinion(each), weight) for each, weight in ties if each.report is not None]
    if not heard or (rules.belief in ("deffuant", "voter") and picked.report is None):
        return own.log_odds
    m = fmean(*zip(*heard, strict=True))
    match rules.belief:
        case "degroot":
            new = b + r * (m - b)
        case "friedkin_johnsen":
            new = to_credence(own.anchor) + r * (m - to_credence(own.anchor))
        case "biased_assimilation":
            new = b + r * (to_credence(traits["assimilation_bias"] * own.log_odds + to_log_odds(m)) - b)
        case "hegselmann_krause":
            near = [(b, fmean(weight for _, weight in ties)), *(each for each in heard if abs(each[0] - b) <= bound)]
            new = b + r * (fmean(*zip(*near, strict=True)) - b)
        case "deffuant":
            e = express_opinion(picked)
            new = b + r * (e - b) if abs(e - b) <= bound else b
        case "voter":
            copied = rules.max_credence if picked.report else 1 - rules.max_credence
            new = copied if draws.draw_uniforms("voter")[0] < r else b
        case _:
            new = call_custom_model(find_extension("belief_model", rules.belief), own, before, traits, heard, draws)
    return to_log_odds(new)


def call_custom_model(model, own, before, traits, heard, draws):
    agent = SimpleNamespace(**traits, **dict.fromkeys(model.state, 0) | own.custom_state)
    agent.credence, agent.log_odds, agent.anchor = own.credence, own.log_odds, to_credence(own.anchor)
    agent.report, agent.silent, agent.perceived_support = bool(before.report), before.report is None, own.q
    agent.step, agent.draw = draws.step, draws.draw_uniforms("belief_model")[0]
    credence = model.function(agent, *np.transpose(heard))
    own.custom_state = {name: getattr(agent, name) for name in model.state}
    return credence
