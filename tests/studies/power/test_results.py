from types import SimpleNamespace

import numpy as np

from abm.studies.power.experiment import COLUMNS
from abm.studies.power.results import build_power_tables


def test_untestable_experiments_lower_the_power_but_not_the_coverage():
    design = SimpleNamespace(claims=[], assignments=["individual"], sample_sizes=[10])
    untestable = {"true_effect": 1, "clusters": 10}
    testable = untestable | {"estimate": 1, "standard_error": 0.1, "degrees_of_freedom": 8}
    values = np.array([[each.get(name, np.nan) for name in COLUMNS] for each in [testable, untestable] * 5])
    (row,) = build_power_tables(design, values.reshape(10, 1, 1, 1, -1), 0.05)[0].to_dict("records")
    assert (row["power"], row["interval_coverage"], row["untestable"]) == (0.5, 1, 5)
