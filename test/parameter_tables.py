"""The tables of docs/parameters.md, from the declarations. Run this file to rewrite them."""

import json
import re
from pathlib import Path

from mdp_expert_selector.control.config import read_config
from mdp_expert_selector.nodes.common.configs import READERS
from mdp_expert_selector.validation.declarations import Declarations

PAGE = Path(__file__).parents[1] / "docs" / "parameters.md"


def settings(read, **given):
    """In the order of their declaration, but with those outside any group first."""
    read(declared := Declarations(given))
    return sorted(declared.settings.values(), key=lambda setting: "." in setting.name)


NODES = {node: settings(read) for node, read in READERS.items()}
NODES["selector_node"] = settings(
    lambda declared: read_config(declared, "$ROS_HOME/…"),
    **{group: ["NAME"] for group in ("experts", "rewards", "situations", "locks")},
)


def row(setting):
    is_limited = setting.choices or type(setting.default) in (int, float)
    allowed = re.sub(r"^a (whole )?number from ", "", setting.allowed) if is_limited else ""
    default = json.dumps(setting.default, ensure_ascii=False)
    meaning = setting.description + (" *Live.*" if setting.live else "")
    return f"| `{setting.name}` | `{default}` | {allowed} | {meaning} |\n"


def with_true_tables(page):
    def table(match):
        rows = "".join(map(row, NODES[match[1]]))
        heading = "| Parameter | Default | Range | Meaning |\n| --- | --- | --- | --- |\n"
        return f"<!-- {match[1]} -->\n{heading}{rows}<!-- end -->"

    return re.sub(r"<!-- (\w+_node) -->.*?<!-- end -->", table, page, flags=re.DOTALL)


if __name__ == "__main__":
    PAGE.write_text(with_true_tables(PAGE.read_text()))
