import dataclasses

import pytest
from control_rig import config_of, named

from mdp_expert_selector import InputError
from mdp_expert_selector.control.config import read_config
from mdp_expert_selector.nodes.common.unknown_names import check_names_given
from mdp_expert_selector.validation.declarations import Declarations

GIVEN = {"experts": ["fast"], "locks": ["estop"]}
NAMING, LOCKSTEP = (
    {"action__type": "none"},
    {"lockstep": True, "observation__type": "a/B", "locks": []},
)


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
        ({"lock__estop__type": "a/B", "lock__estop__timeout": 0}, "at least 0.001"),
        ({"action__type": "a/B", "action__either_twist": True}, "is for twists"),
        ({"action__type": "none"}, "nothing can be stopped"),
        ({"rewards": ["period"]}, "give that term another name"),
        ({"rewards": ["x"], "reward__topic": "odom"}, "as in reward.x.topic"),
        ({"rewards": ["x"], "reward__x__mode": "level"}, "reward.x.mode must be samples or events"),
        ({"expert__fast__not_in": ["aisle"]}, "not_in needs a label"),
        ({"expert__fast__not_in": "aisle"}, r"not_in must be a list of labels, as in \[aisle\]"),
        ({"situations": ["x"], "situation__x__frame": "base"}, "x.resolution must be above 0"),
        ({"situations": [f"f{n}" for n in range(17)]}, "may list 16"),
        ({"lock__estop__effect": "halt"}, "effect must be stop or forward or bar"),
        ({"lock__estop__effect": "bar"}, "lists whom it bars, from: fast"),
        ({"lock__estop__experts": ["fast"]}, "go together"),
        (
            {"lock__estop__effect": "bar", "lock__estop__experts": ["fsat"]},
            "experts: unknown.*fast",
        ),
        ({"lock__estop__effect": "forward", "lock__estop__type": "a/B"}, "estop.type is a/msg/B"),
        ({"locks": ["fast"], "lock__fast__effect": "forward"}, "name that no expert has"),
        ({"action__type": "a/B", "handover__linear_acceleration": 1}, "need an action.type"),
        ({"adaptive_ucb__trial_share": 5}, "trial_share must be a number from 0 to 1"),
        ({"adaptive_ucb__trial_share": 0.1, "strategy": "ucb"}, "would not hold under ucb"),
        ({"checkpoint__path": "c", "checkpoint__initial": "./c"}, "never written"),
        ({**NAMING, "lock__estop__effect": "bar", "lock__estop__experts": ["fast"]}, "one expert"),
        ({**LOCKSTEP, "rewards": ["x"]}, "do not work in lockstep"),
        ({**LOCKSTEP, "situations": ["x"], "situation__x__topic": "y"}, "of the observation"),
    ],
)
def test_mistakes_say_what_to_fix(given, message):
    with pytest.raises(InputError, match=message):
        config_of({**GIVEN, **named(given)})


def test_the_checkpoint_is_off_by_default_in_simulation():
    lockstep = {"lockstep": True, "observation.type": "a/B", "locks": []}
    paths = [
        read_config(Declarations({**GIVEN, **more}), "file").checkpoint.path
        for more in ({}, {"use_sim_time": True}, lockstep)
    ]
    assert paths == ["file", "", ""]


def test_no_name_is_the_dotted_prefix_of_another():
    names = config_of({**GIVEN, "rewards": ["type"], "situations": ["topic"]})[1]
    assert not [a for a in names for b in names if b.startswith(f"{a}.")]


def test_the_config_is_typed_and_frozen():
    config, _ = config_of({**GIVEN, "reward.period": 1, "action.type": "geometry_msgs/Twist"})
    assert (type(config.reward.period), config.expert["fast"].type) == (
        float,
        "geometry_msgs/msg/Twist",
    )
    with pytest.raises(dataclasses.FrozenInstanceError):
        config.reward.period = 2.0


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("Strategy", "Did you mean 'strategy'"),
        ("Locks", "Did you mean 'locks'"),
        ("lock", "Did you mean 'locks'"),
        ("expert", "Did you mean 'experts'"),
        ("reward.perod", "Did you mean 'reward.period'"),
        ("Reward.scale", "Choose from: reward."),
        ("episode.anything", "Choose from: episode."),
        ("checkpoint.file", "checkpoint.path"),
        ("ucb.t0", "ucb."),
        ("lock.estop.priority", "order of 'locks'"),
        ("lock.estop.delay", "lock.estop.timeout"),
        ("trial_share", "as adaptive_ucb.trial_share"),
        ("fast.not_in", "as expert.NAME.not_in"),
        ("reward.bump.weight", "not listed in 'rewards'"),
        ("situation.zone.topic", "not listed in 'situations'"),
        ("handover.acceleration", "handover.linear_acceleration"),
        ("lock.e.topic", "not listed in 'locks'"),
        ("locks.big.topic", r"Write 'locks: \[big\]', and its settings as lock.big.topic"),
        ("experts.fast.topic", "expert.fast.topic"),
    ],
)
def test_unknown_names_in_our_groups_are_refused(name, advice):
    with pytest.raises(InputError, match=advice):
        check_names_given([name], config_of(GIVEN)[1])


def test_other_names_are_only_noted_with_any_likely_spelling():
    given = ["clock", "pins", "max_speed", "stratgy", "gains.x", "world", "qos_overrides./a.b"]
    notes = check_names_given(given, config_of(GIVEN)[1])
    assert [note.split("'")[1] for note in notes] == given[:5]
    assert "Did you mean 'strategy'" in notes[3]
