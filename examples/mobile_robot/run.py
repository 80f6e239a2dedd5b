"""A robot that patrols through clear air, dust and radio lag, over ROS."""

import argparse
import sys
import time
from functools import partial
from pathlib import Path

from controllers import make_controllers
from nodes import ControllerNode, RobotNode
from robot import STEP_TIME, STEPS, Robot

from mdp_expert_selector.cli import main
from mdp_expert_selector.cli.terminal import progress_bar
from mdp_expert_selector.nodes.startup.node_lists import NodeSpec, recorder
from mdp_expert_selector.nodes.startup.one_process import private_namespace, run_in_one_process

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--steps", type=int, default=STEPS, help="of 0.1 s each")
parser.add_argument("--pin", choices=make_controllers(), help="let this one drive alone")
parser.add_argument("--speedup", type=float, default=15, help="times faster than life")
parser.add_argument("--out", type=Path, default=Path("runs", time.strftime("robot-%Y%m%d-%H%M%S")))
arguments = parser.parse_args()

robot, bag = Robot(arguments.seed), arguments.out / "bag"
config = Path(__file__).with_name("selector.yaml")
ours = [NodeSpec("selector_node", "selector", config, {"pin": arguments.pin or ""})]
theirs = [partial(ControllerNode, *named) for named in make_controllers().items()]
theirs.append(partial(RobotNode, robot, arguments.steps, arguments.speedup))
with private_namespace() as namespace, progress_bar("Patrolling") as progress:
    run_in_one_process(
        [*ours, recorder(bag, ["progress", "bumper"])],
        namespace,
        theirs,
        watch=lambda _: progress(robot.steps / arguments.steps),
    )
print(f"{robot.metres:.1f} m and {robot.bumps} bumps in {robot.steps * STEP_TIME:.0f} s")
sys.exit(main(["report", str(bag), "--out", str(arguments.out / "report.html")]))
