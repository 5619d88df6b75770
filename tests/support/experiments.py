"""Simulated experiments. Participants differ, so that the responses of each are correlated."""

import numpy as np
import pandas as pd

from abm import cognition


def simulate_updating(rng, rule="symmetric", participant_count=60, myside=0.5, prior_weight=1.0):
    participant = np.repeat(np.arange(participant_count), 8)
    prior = rng.uniform(-2.5, 2.5, len(participant))
    strength = rng.choice([-0.9, -0.3, 0.3, 0.9], len(participant))
    push = cognition.myside_push(prior, myside, rule != "published")
    if rule == "bounded":
        push = np.clip(push, -0.8 * abs(strength), 0.8 * abs(strength))
    deviations = rng.normal(0, [0.3, 0.1], (participant_count, 2))[participant]
    noise = deviations[:, 0] * strength + deviations[:, 1] * prior + rng.normal(0, 0.3, len(participant))
    posterior = prior_weight * prior + 0.8 * strength + push + noise
    credences = {"prior": cognition.to_credence(prior), "posterior": cognition.to_credence(posterior)}
    return pd.DataFrame({"participant": participant, "strength": strength, **credences})


def simulate_reporting(rng, column=None, payoff="if_true", conformity_utility=1.0, choice_noise=0.0, prior=0.5):
    """`column` is the optional column to include. A participant has one credence, and sees five shares."""
    participant = np.repeat(np.arange(200), 5)
    credence = rng.beta(10 * prior, 10 * (1 - prior), 200)[participant]
    share = rng.integers(1, 10, len(participant)) / 10
    social = conformity_utility * share, conformity_utility * (1 - share)
    margin = cognition.utility_margin(cognition.to_log_odds(credence), 1, *social, payoff == "always")
    report = cognition.noisy_margin(margin, choice_noise, rng.uniform(size=len(participant))) > 0
    optional = {"credence": credence, "initial_report": credence > 0.5}
    data = pd.DataFrame({"participant": participant, "peer_share": share, "report": report})
    return data.assign(**{column: optional[column]}) if column else data


def simulate_intervention(rng, discernment_gain=0.25, has_baseline=False):
    """Mean discernment is 0.4, mean false_alarm 0.2, and false_alarm_gain 0.05."""
    participant = np.repeat(np.arange(150), 12)
    treated, item_true = participant % 2, np.arange(len(participant)) % 2
    acceptance = np.where(item_true, 0.8, 0.6) + rng.uniform(-0.2, 0.2, 150)[participant]
    gain = np.where(item_true, 0.05, discernment_gain)
    response = rng.uniform(size=len(participant)) < acceptance * (1 - gain * treated)
    data = pd.DataFrame({"participant": participant, "treated": treated, "item_true": item_true})
    data["response"] = response.astype(int)
    return data.assign(baseline=acceptance) if has_baseline else data
