"""Runs every benchmark, or those named, and puts the results into docs/benchmarks.md."""

import re
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
PAGE = HERE.parent / "docs" / "benchmarks.md"

if __name__ == "__main__":
    for name in sys.argv[1:] or re.findall(r"<!-- (\w+)\.py -->", PAGE.read_text()):
        print(f"Running {name}.py", file=sys.stderr)
        result = subprocess.check_output([sys.executable, HERE / f"{name}.py"], text=True).strip()
        print(result, flush=True)
        before, opening, rest = PAGE.read_text().partition(f"<!-- {name}.py -->")
        PAGE.write_text(f"{before}{opening}\n{result}\n{rest[rest.index('<!-- end -->') :]}")
