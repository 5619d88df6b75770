"""The belief models, of which `rules.belief` selects one."""

from abm.model.beliefs import averaging, bounded_confidence, myside, voter

BELIEF_MODELS = {
    "myside": myside.MYSIDE,
    "degroot": averaging.DEGROOT,
    "friedkin_johnsen": averaging.FRIEDKIN_JOHNSEN,
    "biased_assimilation": averaging.BIASED_ASSIMILATION,
    "hegselmann_krause": bounded_confidence.HEGSELMANN_KRAUSE,
    "deffuant": bounded_confidence.DEFFUANT,
    "voter": voter.VOTER,
}
