"""Every benchmark, or those named, as Markdown tables: python benchmarks [PART ...]"""

import platform
import sys
import tempfile
from contextlib import chdir
from importlib import import_module
from importlib.metadata import version

PARTS = (
    *("step", "peers", "shapes", "large"),
    *("interfaces", "features", "sweep", "optimization", "app"),
    *("reading", "networks"),
)

parts = sys.argv[1:] or PARTS
if unknown := set(parts) - set(PARTS):
    sys.exit(f"Unknown: {', '.join(unknown)}. The parts are {', '.join(PARTS)}.")
packages = ", ".join(f"{name} {version(name)}" for name in ("numpy", "numba", "mesa"))
print(f"{platform.system()} {platform.machine()}, Python {platform.python_version()}, {packages}")
for part in parts:
    print(f"\n## {part}", flush=True)
    with tempfile.TemporaryDirectory() as directory, chdir(directory):
        import_module(part).main()
