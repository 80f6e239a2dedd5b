"""The selector's parameters, and the combinations of them that make sense."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from mdp_expert_selector.declarations import (
    SECONDS,
    TWIST,
    TWIST_STAMPED,
    Declarations,
    parameter,
)
from mdp_expert_selector.errors import InputError, unknown
from mdp_expert_selector.selection import STRATEGIES, Selector, strategy_settings
from mdp_expert_selector.settings import SEED, check_names

BOOL = "std_msgs/msg/Bool"
SIMULATOR_REWARD = "geometry_msgs/msg/Vector3Stamped"
LOCKSTEP_TIMEOUT = 10.0  # a simulator waits for us, so patience costs nothing


@dataclass(frozen=True, kw_only=True)
class ActionConfig:
    type: str = parameter(TWIST_STAMPED, "Type of the output; none publishes only the chosen name.")
    topic: str = parameter("action", "Where the chosen suggestions go.")
    stop: str = parameter("", "The stop message as YAML, or none. Twists default to zero.")
    either_twist: bool = parameter(False, "Send the other twist if that is what listeners take.")

    @property
    def forwards(self) -> bool:
        return self.type != "none"


@dataclass(frozen=True, kw_only=True)
class RewardConfig:
    type: str = parameter("std_msgs/msg/Float64", "Type of the reward message.")
    topic: str = parameter("reward", "Where rewards come from.")
    field: str = parameter("data", "Its numeric field, such as twist.linear.x or data[0].")
    mode: str = parameter(
        "samples",
        "A step is the mean of its samples, or the sum of its events.",
        choices=("samples", "events"),
    )
    period: float = parameter(0.1, "Seconds per step.", SECONDS)
    timeout: float = parameter(
        2.0, "Seconds without a sample after which learning stops, at the least.", SECONDS
    )

    @property
    def is_events(self) -> bool:
        return self.mode == "events"

    @property
    def ends_episodes(self) -> bool:
        """Whether the message also has the flags terminated and truncated."""
        return self.type == SIMULATOR_REWARD


@dataclass(frozen=True, kw_only=True)
class ObservationConfig:
    type: str = parameter("", "Type of the observation; empty to watch none.")
    topic: str = parameter("observation", "Where observations come from.")
    timeout: float = parameter(0.5, "Seconds without one until the robot stops.", SECONDS)


@dataclass(frozen=True, kw_only=True)
class EpisodeConfig:
    action: str = parameter("", "An action, such as navigate_to_pose: a goal is an episode.")
    time_scale: float = parameter(60.0, "Seconds in which a success returns 0.5.", SECONDS)
    grace: float = parameter(
        0.2,
        "Seconds after an episode in which nobody drives and rewards still count for it.",
        (0, 60),
    )


@dataclass(frozen=True, kw_only=True)
class CheckpointConfig:
    path: str = parameter("", "File that keeps what was learned; empty for none.")
    period: float = parameter(30.0, "Seconds between checkpoints.", (0.01, 86400))


@dataclass(frozen=True, kw_only=True)
class ExpertConfig:
    topic: str = parameter("", "Where its suggestions come from.")
    type: str = parameter("", "Their type; the two twists mix.")
    timeout: float = parameter(0.5, "Seconds of silence until it is out.", SECONDS)
    enabled: bool = parameter(True, "Whether it may be chosen.", live=True)


@dataclass(frozen=True, kw_only=True)
class LockConfig:
    topic: str = parameter("", "Where the lock comes from.")
    type: str = parameter(BOOL, "A Bool locks while true, others while they come.")
    timeout: float = parameter(
        0.0,
        "Seconds of silence that engage a Bool (0: never), or release another type.",
        (0, 86400),
    )
    optional: bool = parameter(False, "True: a Bool that nobody publishes is open, not engaged.")

    @property
    def is_flag(self) -> bool:
        return self.type == BOOL


@dataclass(frozen=True, kw_only=True)
class SelectorConfig:
    experts: tuple[str, ...] = parameter(
        (), "Names of the experts, each valid in a topic name. Required."
    )
    strategy: str = parameter("adaptive_ucb", "How to choose.", choices=tuple(STRATEGIES))
    seed: int = parameter(SEED.default, SEED.description, SEED.limits)
    pin: str = parameter("", "The only expert that may drive; empty to choose freely.", live=True)
    learning: bool = parameter(True, "False freezes what was learned; the best drives.", live=True)
    lockstep: bool = parameter(False, "Answer each observation of a simulator, matched by stamp.")
    episodic: bool = parameter(False, "One expert per episode, scored by its return.")
    locks: tuple[str, ...] = parameter((), "Names of the locks.")
    action: ActionConfig
    reward: RewardConfig
    observation: ObservationConfig
    episode: EpisodeConfig
    checkpoint: CheckpointConfig
    expert: Mapping[str, ExpertConfig]
    lock: Mapping[str, LockConfig]
    strategy_parameters: Mapping[str, Any]
    """Those of the strategy in use, as `Selector` takes them."""

    @property
    def allowed(self) -> frozenset[str]:
        """The experts that the operator lets drive."""
        enabled = (name for name, expert in self.expert.items() if expert.enabled)
        return frozenset([self.pin] if self.pin else enabled)

    def make_selector(self) -> Selector:
        own = self.strategy_parameters
        return Selector(self.experts, self.strategy, self.seed, self.episodic, **own)


def read_config(declared: Declarations, default_checkpoint: str = "") -> SelectorConfig:
    """Declare all of the selector's parameters. Some exist, or differ, because of others."""
    experts, locks, lockstep, strategy = (
        declared.peek(SelectorConfig, name) for name in ("experts", "locks", "lockstep", "strategy")
    )
    check_names("experts", experts)
    check_names("locks", locks)
    patient = {"timeout": LOCKSTEP_TIMEOUT} if lockstep else {}
    reward_type = declared.peek(
        RewardConfig, "type", "reward.", SIMULATOR_REWARD if lockstep else None
    )
    field = {"field": "vector.x"} if reward_type == SIMULATOR_REWARD else {}
    grace = {"grace": 0.0} if declared.peek(EpisodeConfig, "action", "episode.") else {}
    simulated = lockstep or declared.given.get("use_sim_time")
    action = declared.read(ActionConfig, "action.")
    groups: dict[str, Any] = {
        "action": action,
        "reward": declared.read(RewardConfig, "reward.", type=reward_type, **field, **patient),
        "observation": declared.read(ObservationConfig, "observation."),
        "episode": declared.read(EpisodeConfig, "episode.", **grace),
        "checkpoint": declared.read(
            CheckpointConfig, "checkpoint.", path="" if simulated else default_checkpoint
        ),
        "expert": {
            name: declared.read(
                ExpertConfig, f"expert.{name}.", topic=f"{name}/action", type=action.type, **patient
            )
            for name in experts
        },
        "lock": {name: _read_lock(declared, name) for name in locks},
    }
    # Those of every strategy, so that one file serves whichever a launch argument picks.
    tuning = {
        each: {name: declared.add(s) for name, s in strategy_settings(each, experts).items()}
        for each in STRATEGIES
    }
    return declared.read(SelectorConfig, **groups, strategy_parameters=tuning[strategy])


def check_config(config: SelectorConfig) -> None:
    """Refuse parameters that are each valid, but make no sense together."""
    if not config.experts:
        raise InputError(
            "no experts: set the parameter 'experts' to a list such as [careful, fast]. In a file, "
            "put it under '/**/selector:' and 'ros__parameters:', which holds in any namespace"
        )
    if config.pin and config.pin not in config.experts:
        raise unknown("expert to pin:", config.pin, config.experts)
    if config.pin and not config.expert[config.pin].enabled:
        raise InputError(f"{config.pin} cannot be both pinned and disabled; clear pin first")
    action, twists = config.action, {TWIST, TWIST_STAMPED}
    for name, expert in config.expert.items():
        if expert.type != action.type and (config.lockstep or {expert.type, action.type} != twists):
            raise InputError(
                f"expert.{name}.type is {expert.type}, but action.type is {action.type}. They must "
                "be equal, except that Twist and TwistStamped mix when free-running"
            )
    for name, lock in config.lock.items():
        if not lock.is_flag and lock.timeout < SECONDS[0]:
            raise InputError(
                f"lock.{name}.timeout must be at least {SECONDS[0]}, unless it is a Bool"
            )
    if action.either_twist and (config.lockstep or action.type not in twists or action.stop):
        raise InputError("action.either_twist is for twists, without lockstep or action.stop")
    if not action.forwards and (config.locks or config.observation.type) and not config.lockstep:
        raise InputError("with action.type none nothing can be stopped: remove locks, observation")
    if config.episode.action and not config.episodic:
        raise InputError("episode.action needs episodic: true")
    if config.lockstep:
        _check_lockstep(config)


def _check_lockstep(config: SelectorConfig) -> None:
    if not config.observation.type:
        raise InputError("lockstep needs observation.type, because observations pace the steps")
    if config.locks or config.episode.action or not config.action.forwards:
        raise InputError("locks, episode.action and action.type none do not work in lockstep")
    if config.episodic and not config.reward.ends_episodes:
        raise InputError(f"episodes in lockstep end by the flags of a {SIMULATOR_REWARD} reward")


def _read_lock(declared: Declarations, name: str) -> LockConfig:
    is_flag = declared.peek(LockConfig, "type", f"lock.{name}.") == BOOL
    return declared.read(LockConfig, f"lock.{name}.", topic=name, timeout=0.0 if is_flag else 0.5)
