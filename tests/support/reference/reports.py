"""Stage 7: utilities, reports and silence."""

import math

from support.reference.state import to_credence, to_log_odds


def compute_social_utilities(group, traits, q):
    return (
        traits["identity_utility"] * (group.favours is True) + traits["conformity_utility"] * q,
        traits["identity_utility"] * (group.favours is False) + traits["conformity_utility"] * (1 - q),
    )


class Choice:
    """One agent's choice of a report, under the norm `q`."""

    def __init__(self, rules, group, traits, log_odds, q):
        b, accuracy = to_credence(log_odds), traits["accuracy_utility"]
        yes, no = compute_social_utilities(group, traits, q)
        if rules.payoff == "if_true":
            self.yes, self.no = b * (accuracy + yes), (1 - b) * (accuracy + no)
        else:
            self.yes, self.no = b * accuracy + yes, (1 - b) * accuracy + no
        self.margin = log_odds if group.reasoner == "motivated" else math.log(self.yes / self.no)
        self.noise, self.silence_utility = traits["choice_noise"], traits["silence_utility"]

    def choose_report(self, draws, last_report):
        score = self.margin + self.noise * to_log_odds(draws.draw_uniforms("content")[1])
        # An exact tie is this far from 0 when a drawn trait comes rounded to float32.
        return last_report if abs(score) < 1e-7 else score > 0

    def is_silent(self, draws):
        """The three-way choice: a softmax over log utilities, at the temperature `choice_noise`."""
        if not self.silence_utility:
            return False
        spoken = max(self.yes, self.no) if self.margin == 0 else self.yes if self.margin > 0 else self.no
        if not self.noise:
            return self.silence_utility > spoken * (1 + 1e-7)
        silence = (self.silence_utility / spoken) ** (1 / self.noise)
        speech = 1 + math.exp(-abs(self.margin) / self.noise)
        return draws.draw_uniforms("conduct")[0] > speech / (speech + silence)
