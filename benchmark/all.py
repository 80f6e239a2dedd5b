"""Runs every benchmark, or those named, and puts the results into docs/benchmarks.md."""

import re
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
PAGE = HERE.parent / "docs" / "benchmarks.md"
ONLY_IF_NAMED = ("beside_twist_mux", "with_nav2")  # These need more than pip can install.

if __name__ == "__main__":
    listed = re.findall(r"<!-- (\w+)\.py -->", PAGE.read_text())
    for name in sys.argv[1:] or [name for name in listed if name not in ONLY_IF_NAMED]:
        print(f"Running {name}.py", file=sys.stderr)
        result = subprocess.check_output([sys.executable, HERE / f"{name}.py"], text=True).strip()
        print(result, flush=True)
        before, opening, rest = PAGE.read_text().partition(f"<!-- {name}.py -->")
        PAGE.write_text(f"{before}{opening}\n{result}\n{rest[rest.index('<!-- end -->') :]}")
