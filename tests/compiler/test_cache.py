"""The disk cache, and each use of Numba's private API, so that an upgrade which breaks one names it."""

import ast
import math
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numba import float32, njit

import abm
from abm.compiler import inlined
from abm.compiler.cache import find_sources
from abm.compiler.intrinsics import build_record_view, call_address, get_pointer, get_type
from abm.compiler.jit import OPTIONS, compile_to_address
from abm.compiler.pipeline import interleave_loops
from abm.compiler.user_functions import compile_rule

PACKAGE = Path(abm.__file__).parent
UPGRADE = "Numba's private API has changed: see abm/compiler/"
RECORD = np.dtype([("first", "float32", 256), ("second", "float32", 256)])
LANE = np.dtype({"names": ["first", "second"], "formats": ["float32"] * 2, "offsets": [0, 1024]})


def run_python(script):
    return subprocess.run([sys.executable, "-c", script], capture_output=True, check=True, text=True).stdout


def test_only_the_compiler_package_imports_numba():
    importers = {
        path.relative_to(PACKAGE).parts[0]
        for path in PACKAGE.rglob("*.py")
        if re.search(r"^\s*(lazy )?(from|import) (numba|llvmlite)", path.read_text(encoding="utf-8"), re.MULTILINE)
    }
    assert importers == {"compiler"}


def test_a_loop_over_record_views_is_vectorised_without_reference_counting():
    view_lane, double = build_record_view(LANE), inlined(lambda value: value + value)

    @njit(**OPTIONS)
    @interleave_loops
    def double_lanes(records):
        for lane in range(256):
            view = view_lane(records[0], 4 * lane)
            view.second = double(view.first)

    records = np.zeros(1, RECORD)
    records["first"] = np.arange(256)
    double_lanes(records)
    assert records["second"][0].tolist() == list(range(0, 512, 2)), UPGRADE + "intrinsics.py"
    code = double_lanes.inspect_llvm(double_lanes.signatures[0])
    assert re.search(r"fadd <\d+ x float>", code), UPGRADE + "intrinsics.py"
    assert '"prefer-vector-width"="512"' in code, UPGRADE + "pipeline.py"
    assert "NRT_incref" not in code, UPGRADE + "jit.py"


def test_a_function_is_called_by_address_with_a_pointer_to_its_data():
    def add_offset(pointer):
        values, offset = pointer[0]
        values[0] += offset

    data = np.ones(1), 2
    address = compile_to_address(add_offset, (get_type(data, by_pointer=True),), "test")
    njit(**OPTIONS)(lambda address, data: call_address(address, (get_pointer(data),)))(np.uint64(address), data)
    assert data[0][0] == 3, UPGRADE + "jit.py"


@pytest.mark.parametrize(
    "module", ["abm.engine.kernel.driver", "abm.engine.kernel.builder", "abm.networks.generators.scale_free"]
)
def test_the_cache_key_covers_every_module_that_compiled_code_imports(module):
    sources = find_sources(module)
    for source in sources.values():
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("abm"):
                submodules = {f"{node.module}.{alias.name}" for alias in node.names} & sys.modules.keys()
                assert {node.module, *submodules} <= sources.keys()
    assert "abm.compiler.pipeline" in sources


def test_an_edit_to_an_equation_takes_effect_despite_the_cache():
    study = "abm.run({'steps': 5, 'replicates': 1}).timeseries.polarization.iloc[-1]"
    before = eval(study)
    shutil.copytree(PACKAGE, "abm")
    source = Path("abm/cognition/myside.py")
    source.write_text(source.read_text().replace("log_odds + strength", "log_odds - strength"))
    assert float(run_python(f"import abm; print({study})")) != pytest.approx(before)


def test_a_users_rule_is_cached_on_disk_until_it_changes():
    plugin = """
import abm
GAIN = {}
@abm.extend.update_rule
def constant(log_odds, strength, myside):
    return GAIN
"""
    script = """
import abm, abm.compiler
abm.extend.load_plugin("plugin.py")
agents = {"media_share": 1, "false_alarm": 0, "discernment": 0}
with abm.compiler.on_first_compile(lambda: print("compiled")):
    results = abm.run({"steps": 1, "replicates": 1, "rules": {"update": "constant"}, "agents": agents})
print(round(results.timeseries.mean_credence.iloc[-1], 2))
"""
    Path("plugin.py").write_text(plugin.format(0.0))
    assert run_python(script).split()[-1] == "0.5"
    assert run_python(script).split() == ["0.5"], UPGRADE + "cache.py"
    Path("plugin.py").write_text(plugin.format(1.0))
    assert run_python(script).split()[-1] == "0.73"


def test_code_that_was_imported_before_an_edit_is_not_cached_under_the_edited_source():
    shutil.copytree(PACKAGE, "abm", ignore=shutil.ignore_patterns("*.nb?"))
    print_hash = "from abm.compiler.cache import hash_sources; print(hash_sources('abm.model'))"
    edit = "import abm.model; open('abm/model/forgetting.py', 'a').write('EDITED = 1'); "
    stale_hash = run_python(edit + print_hash)
    os.utime("abm/model/forgetting.py", (0, 0))
    assert stale_hash != run_python(print_hash) == run_python(print_hash)


def test_tanh_in_a_rule_keeps_its_precision_near_0():
    rule = compile_rule(lambda x: math.tanh(x), [float32])[0]
    call = njit(lambda x: rule(x))
    for x in (1e-12, -1e-6, 0.01, 0.24, -0.26, 3):
        assert call(np.float32(x)) == pytest.approx(math.tanh(x), rel=2e-6, abs=0)
