from pathlib import Path

import pandas as pd
import pytest
from support.scenarios import load_small_scenario

import abm
from abm.introspection import fingerprint_function


def load_measure(header, body):
    Path("plugin.py").write_text(f"import abm\n{header}\n@abm.extend.measure\ndef own(agents):\n    {body}\n")
    abm.extend.load_plugin("plugin.py")
    return load_small_scenario(**{"record.measures": ["own"]})


@pytest.mark.parametrize(
    ("header", "body"),
    [
        ("lazy import random", "return random.random()"),
        ("lazy import numpy as np", "return np.random.normal()"),
        ("lazy import numpy.random", "return numpy.random.normal()"),
        ("lazy from numpy.random import normal", "return normal()"),
        ("", "import random; return random.random()"),
        ("", "import numpy.random as draws; return draws.normal()"),
        ("", "from random import Random, gauss; return max(agents, gauss)"),
        ("", "import numpy as np; return sum(np.random.normal() for _ in range(2))"),
        ("import random\nclass A:\n    def __call__(self): return random.random()\nclass B(A): ...", "return B()()"),
        ("import random\nclass A:\n    @classmethod\n    def draw(cls): return random.random()", "return A.draw()"),
    ],
)
def test_a_global_random_generator_is_refused_however_it_is_reached(header, body):
    with pytest.raises(abm.InputError, match="'own' uses a global random generator"):
        load_measure(header, body)


def test_a_seeded_generator_from_a_local_import_is_accepted():
    scenario = load_measure("", "import numpy as np; return 1 + np.random.default_rng(1).normal(scale=0)")
    assert set(abm.run(scenario).timeseries["own"].dropna()) == {1}


def test_a_lazy_import_that_fails_is_reported_with_its_line():
    with pytest.raises(abm.InputError, match=r"'own' failed at plugin.py, line 5: .*absent_module"):
        abm.run(load_measure("lazy import absent_module", "return absent_module.level"))


def test_a_fingerprint_does_not_change_when_a_lazy_import_is_first_used():
    scenario = load_measure("lazy from statistics import fmean", "return fmean(agents.credence)")
    extension = abm.extend.find_extension("measure", "own")
    before = extension.fingerprint
    assert pd.notna(abm.run(scenario).timeseries["own"]).any()
    assert extension.fingerprint == before


def test_a_compiled_rule_may_use_a_lazy_import():
    rule = "def damped(log_odds, strength, myside):\n    return log_odds + math.tanh(strength)\n"
    timeseries = []
    for statement in ("lazy import math", "import math"):
        Path("plugin.py").write_text(f"import abm\n{statement}\n@abm.extend.update_rule\n{rule}")
        abm.extend.load_plugin("plugin.py")
        timeseries.append(abm.run(load_small_scenario("baseline", **{"rules.update": "damped", "steps": 5})).timeseries)
    pd.testing.assert_frame_equal(*timeseries, check_exact=True)


@pytest.mark.parametrize(
    "source",
    [
        "from collections import namedtuple\nP = namedtuple('P', '{} {}')(1, 2)\ndef rule(): return P.a",
        "import numpy as np\nP = np.zeros(1, [('{}', 'f4'), ('{}', 'f4')])\ndef rule(): return P['a']",
        "def subtract({0}, {1}): return {0} - {1}\ndef rule(): return subtract(a=1, b=2)",
    ],
)
def test_the_names_of_fields_and_arguments_are_part_of_a_fingerprint(source):
    namespaces = [{"__name__": "__main__"} for _ in range(2)]
    for names, namespace in zip(("ab", "ba"), namespaces, strict=True):
        exec(source.format(*names), namespace)
    assert len({fingerprint_function(namespace["rule"]) for namespace in namespaces}) == 2
