"""A patrolling robot whose hidden condition goes from none to lag to dust, over ROS."""

import argparse
import sys
import time
from functools import partial
from pathlib import Path

from controllers import make_controllers
from nodes import ControllerNode, RobotNode
from robot import STEPS_EACH, Robot

from mdp_expert_selector.cli import main
from mdp_expert_selector.cli.terminal import progress_bar
from mdp_expert_selector.nodes.startup.node_lists import NodeSpec, recorder
from mdp_expert_selector.nodes.startup.one_process import private_namespace, run_in_one_process

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--steps-each", type=int, default=STEPS_EACH, help="per condition")
parser.add_argument("--speedup", type=float, default=15, help="times faster than life")
parser.add_argument("--out", type=Path, default=Path("runs", time.strftime("robot-%Y%m%d-%H%M%S")))
arguments = parser.parse_args()

robot, bag = Robot(arguments.seed, arguments.steps_each), arguments.out / "bag"
ours = [NodeSpec("selector_node", "selector", Path(__file__).with_name("selector.yaml"))]
theirs = [partial(ControllerNode, *named) for named in make_controllers().items()]
theirs.append(partial(RobotNode, robot, arguments.speedup))
with private_namespace() as namespace, progress_bar("Patrolling") as progress:
    run_in_one_process(
        [*ours, recorder(bag, ["reward"])],
        namespace,
        theirs,
        watch=lambda _: progress(robot.steps / (3 * arguments.steps_each)),
    )
sys.exit(main(["report", str(bag), "--out", str(arguments.out / "report.html")]))
