import pytest
from control_rig import named

from mdp_expert_selector import InputError
from mdp_expert_selector.control.parameters import selector_parameters, selector_settings
from mdp_expert_selector.nodes.parameters import check_spelling

GIVEN = {"experts": ["fast"], "locks": ["estop"]}


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"experts": []}, "no experts"),
        ({"experts": [False, True]}, "quote words"),
        ({"experts": ["a-b"]}, "not valid in a topic name"),
        ({"experts": ["a", "a"]}, "twice"),
        ({"experts": [f"e{n}" for n in range(257)]}, "limit is 256"),
        ({"strategy": "best"}, "adaptive_ucb or ucb"),
        ({"reward__period": 0}, "from 0.001"),
        ({"reward__period": True}, "must be a number"),
        ({"seed": 0.5}, "whole number"),
        ({"lockstep": True}, "needs observation.type"),
        ({"expert__fast__type": "std_msgs/Float64"}, "must be equal"),
        ({"episode__action": "go"}, "needs episodic"),
        ({"action__type": "none"}, "nothing can be stopped"),
    ],
)
def test_mistakes_say_what_to_fix(given, message):
    with pytest.raises(InputError, match=message):
        selector_parameters({**GIVEN, **named(given)})


def test_the_checkpoint_is_off_by_default_in_simulation():
    lockstep = {"lockstep": True, "observation.type": "a/B", "locks": []}
    paths = [
        selector_parameters({**GIVEN, **more}, "file")["checkpoint.path"]
        for more in ({}, {"use_sim_time": True}, lockstep)
    ]
    assert paths == ["file", "", ""]


def test_no_name_is_the_dotted_prefix_of_another():
    names = selector_settings(GIVEN)
    assert not [a for a in names for b in names if b.startswith(f"{a}.")]


@pytest.mark.parametrize(
    "name",
    [
        "stratgy",
        "Strategy",
        "expert",
        "pinn",
        "reward.perod",
        "reward_period",
        "ucb.t0",
        "lock.e.topic",
    ],
)
def test_misspellings_are_refused(name):
    with pytest.raises(InputError, match=name):
        check_spelling([name], selector_settings(GIVEN))


def test_other_nodes_names_are_not():
    theirs = ["speed", "max_speed", "robot_radius", "learning_rate", "steps", "world", "frame_id"]
    assert check_spelling(theirs, selector_settings(GIVEN)) is None
