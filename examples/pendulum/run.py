"""A pendulum whose dead gyro gives way to high gravity, by episodes, over ROS."""

import argparse
import sys
import time
from pathlib import Path

from laws import make_laws
from task import EPISODES_EACH

from mdp_expert_selector.cli import main
from mdp_expert_selector.cli.terminal import progress_bar
from mdp_expert_selector.nodes.startup.node_lists import NodeSpec, recorder
from mdp_expert_selector.nodes.startup.one_process import private_namespace, run_in_one_process

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--episodes", type=int, default=2 * EPISODES_EACH)
parser.add_argument("--out", type=Path, default=Path("runs", time.strftime("swing-%Y%m%d-%H%M%S")))
arguments = parser.parse_args()

config, bag = Path(__file__).with_name("nodes.yaml"), arguments.out / "bag"
run = {"seed": arguments.seed, "episodes": arguments.episodes}
plan = [
    NodeSpec("selector_node", "selector", config),
    *(
        NodeSpec("expert_node", name, config, {"callable": f"experts:{name}"})
        for name in make_laws()
    ),
    NodeSpec("gymnasium_node", "gymnasium", config, run),
    recorder(bag, []),
]
with private_namespace() as namespace, progress_bar("Swinging") as progress:
    run_in_one_process(
        plan, namespace, watch=lambda nodes: progress(nodes["gymnasium"].episodes / run["episodes"])
    )
sys.exit(main(["report", str(bag), "--out", str(arguments.out / "report.html")]))
