"""The selector's parameters, and the combinations of them that make sense."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from mdp_expert_selector.control.locks import BOOL
from mdp_expert_selector.errors import InputError
from mdp_expert_selector.selection import STRATEGIES, Selector, strategy_settings
from mdp_expert_selector.settings import SEED, Setting, by_name, check_names, resolve

TWIST, TWIST_STAMPED = "geometry_msgs/msg/Twist", "geometry_msgs/msg/TwistStamped"
SIMULATOR_REWARD = "geometry_msgs/msg/Vector3Stamped"
SECONDS = (0.001, 86400)
LOCKSTEP_TIMEOUT = 10.0

EXPERTS = Setting("experts", (), "Names of the experts, each valid in a topic name. Required.")
LOCKS = Setting("locks", (), "Names of the locks.")
LOCKSTEP = Setting("lockstep", False, "Answer each observation of a simulator, matched by stamp.")
ACTION_TYPE = Setting(
    "action.type", TWIST_STAMPED, "Type of the output; none publishes only the chosen name."
)
REWARD_TYPE = Setting("reward.type", "std_msgs/msg/Float64", "Type of the reward message.")


def full_type(name: Any) -> Any:
    """`geometry_msgs/Twist` is how ROS 1 and many people write `geometry_msgs/msg/Twist`."""
    return re.sub(r"^(\w+)/(\w+)$", r"\1/msg/\2", name) if isinstance(name, str) else name


def selector_settings(given: Mapping[str, Any], checkpoint: str = "") -> dict[str, Setting]:
    """All of the selector's parameters. Some exist, or have other defaults, because of others."""

    def value(setting: Setting) -> Any:
        return setting.check(given.get(setting.name, setting.default))

    experts, locks, lockstep = value(EXPERTS), value(LOCKS), value(LOCKSTEP)
    check_names("experts", experts)
    check_names("locks", locks)
    reward_type = REWARD_TYPE
    if lockstep:
        reward_type = Setting(REWARD_TYPE.name, SIMULATOR_REWARD, REWARD_TYPE.description)
    field = "vector.x" if full_type(value(reward_type)) == SIMULATOR_REWARD else "data"
    timeout = LOCKSTEP_TIMEOUT if lockstep else 0.5
    settings = [
        EXPERTS,
        Setting("strategy", "adaptive_ucb", "How to choose.", choices=tuple(STRATEGIES)),
        SEED,
        Setting("pin", "", "The only expert that may drive; empty to choose freely.", live=True),
        Setting("learning", True, "False freezes what was learned; the best drives.", live=True),
        LOCKSTEP,
        Setting("episodic", False, "One expert per episode, scored by its return."),
        ACTION_TYPE,
        Setting("action.topic", "action", "Where the chosen suggestions go."),
        Setting("action.stop", "", "The stop message as YAML, or none. Twists default to zero."),
        reward_type,
        Setting("reward.topic", "reward", "Where rewards come from."),
        Setting("reward.field", field, "Its numeric field, such as twist.linear.x or data[0]."),
        Setting(
            "reward.mode",
            "samples",
            "A step is the mean of its samples, or the sum of its events.",
            choices=("samples", "events"),
        ),
        Setting("reward.period", 0.1, "Seconds per step.", SECONDS),
        Setting(
            "reward.timeout",
            LOCKSTEP_TIMEOUT if lockstep else 2.0,
            "Seconds without a sample after which learning stops.",
            SECONDS,
        ),
        Setting("observation.type", "", "Type of the observation; empty to watch none."),
        Setting("observation.topic", "observation", "Where observations come from."),
        Setting("observation.timeout", 0.5, "Seconds without one until the robot stops.", SECONDS),
        Setting("episode.action", "", "An action, such as navigate_to_pose: a goal is an episode."),
        Setting("episode.time_scale", 60.0, "Seconds in which a success returns 0.5.", SECONDS),
        Setting(
            "episode.grace",
            0.0 if given.get("episode.action") else 0.2,
            "Seconds after an episode in which nobody drives and rewards still count for it.",
            (0, 60),
        ),
        LOCKS,
        Setting(
            "checkpoint.path",
            "" if lockstep or given.get("use_sim_time") else checkpoint,
            "File that keeps what was learned; empty for none.",
        ),
        Setting("checkpoint.period", 30.0, "Seconds between checkpoints.", (0.01, 86400)),
    ]
    for name in experts:
        prefix = f"expert.{name}"
        settings += [
            Setting(f"{prefix}.topic", f"{name}/action", "Where its suggestions come from."),
            Setting(f"{prefix}.type", value(ACTION_TYPE), "Their type; the two twists mix."),
            Setting(f"{prefix}.timeout", timeout, "Seconds of silence until it is out.", SECONDS),
            Setting(f"{prefix}.enabled", True, "Whether it may be chosen.", live=True),
        ]
    for name in locks:
        kind = Setting(
            f"lock.{name}.type", BOOL, "A Bool locks while true, others while they come."
        )
        is_flag = full_type(value(kind)) == BOOL
        settings += [
            Setting(f"lock.{name}.topic", name, "Where the lock comes from."),
            kind,
            Setting(
                f"lock.{name}.timeout",
                0.0 if is_flag else 0.5,
                "Seconds of silence that engage a Bool (0: never), or release another type.",
                (0, SECONDS[1]) if is_flag else SECONDS,
            ),
        ]
    # Those of every strategy, so that one file serves whichever a launch argument picks.
    for strategy in STRATEGIES:
        settings += strategy_settings(strategy, experts).values()
    return by_name(settings)


def selector_parameters(given: Mapping[str, Any], checkpoint: str = "") -> dict[str, Any]:
    """The value of every parameter, checked alone and together."""
    settings = selector_settings(given, checkpoint)
    values = resolve(settings.values(), {k: v for k, v in given.items() if k in settings})
    values.update({name: full_type(values[name]) for name in values if name.endswith(".type")})
    if not values["experts"]:
        raise InputError(
            "no experts: set the parameter 'experts' to a list such as [careful, fast]. In a file, "
            "put it under '/**/selector:' and 'ros__parameters:', which holds in any namespace"
        )
    output, lockstep = values["action.type"], values["lockstep"]
    for name in values["experts"]:
        own = values[f"expert.{name}.type"]
        if own != output and (lockstep or {own, output} != {TWIST, TWIST_STAMPED}):
            raise InputError(
                f"expert.{name}.type is {own}, but action.type is {output}. They must be equal, "
                "except that Twist and TwistStamped mix when free-running"
            )
    if lockstep and not values["observation.type"]:
        raise InputError("lockstep needs observation.type, because observations pace the steps")
    if lockstep and (values["locks"] or values["episode.action"] or output == "none"):
        raise InputError("locks, episode.action and action.type none do not work in lockstep")
    if lockstep and values["episodic"] and values["reward.type"] != SIMULATOR_REWARD:
        raise InputError(f"episodes in lockstep end by the flags of a {SIMULATOR_REWARD} reward")
    if output == "none" and (values["locks"] or values["observation.type"]):
        raise InputError("with action.type none nothing can be stopped: remove locks, observation")
    if values["episode.action"] and not values["episodic"]:
        raise InputError("episode.action needs episodic: true")
    return values


def make_selector(parameters: Mapping[str, Any]) -> Selector:
    """The selector that the node's parameters describe."""
    experts, strategy = parameters["experts"], parameters["strategy"]
    own = {name: parameters[name] for name in strategy_settings(strategy, experts)}
    return Selector(experts, strategy, parameters["seed"], parameters["episodic"], **own)
