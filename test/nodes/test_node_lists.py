import os

import pytest

pytest.importorskip("rclpy")

from mdp_expert_selector import InputError
from mdp_expert_selector.nodes.startup import parameter_files
from mdp_expert_selector.nodes.startup.node_lists import gridworld_nodes, robot_nodes


def by_name(plan):
    return {node.name: node for node in plan}


def test_an_argument_that_is_not_given_leaves_the_file_alone():
    plan = by_name(gridworld_nodes({"steps": "", "seed": "4"}))
    assert list(plan) == ["selector", "e1", "e2", "e3", "e4", "gridworld"]
    assert [name for name, node in plan.items() if node.essential] == ["selector", "gridworld"]
    assert plan["gridworld"].parameters.keys() == {"seed", "world"}
    assert plan["selector"].parameters["seed"] == 4
    assert "strategy" not in plan["selector"].parameters


def test_the_world_is_found_beside_the_config_and_names_the_experts(tmp_path):
    (tmp_path / "mine.yaml").write_text("map: [SG]\nexperts: {no: URLD, other: DLRU}")
    (tmp_path / "config.yaml").write_text("/**:\n  ros__parameters: {world: mine.yaml}")
    plan = by_name(gridworld_nodes({"config": str(tmp_path / "config.yaml")}, "/robot"))
    assert plan["no"].parameters == {"world": str(tmp_path / "mine.yaml")}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("selector:\n  ros__parameters: {experts: [a]}", r"write '/\*\*/selector:'"),
        ("selector:\n  experts: [a]", "ros__parameters"),
    ],
)
def test_a_file_that_would_not_apply_is_refused(tmp_path, text, message):
    (tmp_path / "config.yaml").write_text(text)
    with pytest.raises(InputError, match=message):
        robot_nodes({"config": str(tmp_path / "config.yaml")}, "/robot")


@pytest.mark.parametrize("typed", [{"steps": "-1"}, {"rate": "fast"}, {"strategy": "best"}])
def test_bad_arguments(typed):
    with pytest.raises(InputError, match=next(iter(typed))):
        gridworld_nodes(typed)


def test_a_config_is_read_in_a_process_that_has_a_node_and_leaves_it_as_it_was(ros, tmp_path):
    """A launch has a node of its own, and passes its environment on to those that it starts."""
    (config := tmp_path / "robot.yaml").write_text("/**/selector: {ros__parameters: {seed: 3}}")
    environment = dict(os.environ)
    assert parameter_files.given_by(config, ros.namespace, "selector")[0]["seed"] == 3
    assert ("selector", ros.namespace) not in ros.node.get_node_names_and_namespaces()
    assert dict(os.environ) == environment


def test_a_world_with_regions_tells_the_cell_and_may_set_the_length(tmp_path):
    def parameters(**typed):
        nodes = {
            node.name: node.parameters for node in gridworld_nodes({"world": "patchwork", **typed})
        }
        return nodes["selector"].get("situations"), nodes["gridworld"].get("steps")

    (config := tmp_path / "own.yaml").write_text("/**/gridworld:\n  ros__parameters: {steps: 7}\n")
    assert parameters() == (["cell"], 10_000)
    assert parameters(steps="0") == (["cell"], 0)
    assert parameters(config=str(config)) == (["cell"], None)
    assert parameters(world="paper_grid") == (None, None)
