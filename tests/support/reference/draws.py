"""The keyed random draws."""

from functools import cache

from abm.randomness import derive_key

get_stream_key = cache(derive_key)


def hash_counter(seed, counter):
    word = (seed + counter * 0x9E3779B97F4A7C15) % 2**64
    word = (word ^ word >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    word = (word ^ word >> 27) * 0x94D049BB133111EB % 2**64
    return word ^ word >> 31


def to_uniform(bits):
    return (bits // 2**9 + 0.5) / 2**23


def choose_option(options, bits):
    return options[bits * len(options) // 2**32]


class Draws:
    """Those of one agent in one step, for one claim."""

    def __init__(self, scenario, replicate, step, agent):
        self.scenario, self.replicate, self.step, self.agent = scenario, replicate, step, agent

    def draw_word(self, stream, *counters):
        word = get_stream_key(self.scenario.seed, self.replicate, self.scenario.qualify_name(stream))
        for counter in (self.step, *counters, self.agent):
            word = hash_counter(word, counter)
        return word

    def draw_bits(self, stream, *counters):
        """The high and the low 32 bits."""
        return divmod(self.draw_word(stream, *counters), 2**32)

    def draw_uniforms(self, stream, *counters):
        return [to_uniform(bits) for bits in self.draw_bits(stream, *counters)]
