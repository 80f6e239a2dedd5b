"""The selector's parameters. `config_checks` says which combinations of them make sense."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

from mdp_expert_selector.errors import InputError
from mdp_expert_selector.record.meaning import ONLY_TERM, TESTS, Meaning
from mdp_expert_selector.record.oversight import NO_CAP, oversight_arguments
from mdp_expert_selector.selection import STRATEGIES, Selector, strategy_settings
from mdp_expert_selector.selection.adaptive import AdaptiveUcb
from mdp_expert_selector.validation.declarations import (
    SECONDS,
    TWIST_STAMPED,
    Declarations,
    parameter,
)
from mdp_expert_selector.validation.settings import SEED, Setting, check_names

BOOL, FLOAT = "std_msgs/msg/Bool", "std_msgs/msg/Float64"
TF_MESSAGE = "tf2_msgs/msg/TFMessage"
SIMULATOR_REWARD = "geometry_msgs/msg/Vector3Stamped"
LOCKSTEP_TIMEOUT = 10.0  # a simulator waits for us, so patience costs nothing
DEFAULT_FIELD = "data"
AREA = Setting("", (), "The corners of that area, as x, y, x, y and so on.", of_numbers=True)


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
class InputConfig:
    """What terms, features and locks have in common."""

    topic: str = parameter("", "Where it comes from.")
    type: str = parameter("", "Type of its message; empty to find it on the graph.")
    field: str = parameter(DEFAULT_FIELD, "As in twist.linear.x, data[0], or data[*] for any item.")
    equals: bool | float | str = parameter(
        "", "A test: true if the field has this value.", is_any=True
    )
    above: bool | float | str = parameter("", "A test: true if it is above this.", is_any=True)
    below: bool | float | str = parameter("", "A test: true if it is below this.", is_any=True)
    label: str
    """The prefix of its parameters, such as `reward.speed`."""

    @property
    def is_feedback(self) -> bool:
        """Whether the topic is the feedback of an action, which comes only while a goal runs."""
        return self.topic.endswith("/_action/feedback")

    @property
    def has_test(self) -> bool:
        return (self.equals, self.above, self.below) != ("", "", "")


@dataclass(frozen=True, kw_only=True)
class TermConfig(InputConfig):
    mode: str = parameter(
        "samples",
        "A level; each message; each turn to true; or the rise of a counter or gauge.",
        choices=("samples", "events", "edges", "changes"),
    )
    weight: float = parameter(1.0, "What one unit is worth; negative for a cost.", live=True)
    absolute: bool = parameter(False, "Take the size of a number, or the length of a vector.")
    max_per_hour: float = parameter(
        NO_CAP, "A cap on a term that counts events; -1: none.", (NO_CAP, 1e15), live=True
    )

    @property
    def is_level(self) -> bool:
        return self.mode == "samples"


@dataclass(frozen=True, kw_only=True)
class RewardConfig:
    period: float = parameter(0.1, "Seconds per step.", SECONDS)
    timeout: float = parameter(
        2.0, "Seconds without a sample after which learning stops, at the least.", SECONDS
    )
    standstill: float = parameter(
        2.0,
        "Seconds for which all suggest a stop until steps are not scored; 0: never.",
        (0, 86400),
    )
    during: str = parameter(
        "", "An action, such as navigate_to_pose: score only while a goal runs."
    )
    terms: Mapping[str, TermConfig]
    is_per_second: bool
    """Whether `rewards` lists the terms. Otherwise there is one, and its events count per step."""

    @property
    def ends_episodes(self) -> bool:
        """Whether the message also has the flags terminated and truncated."""
        return not self.is_per_second and self.terms[ONLY_TERM].type == SIMULATOR_REWARD


@dataclass(frozen=True, kw_only=True)
class FeatureConfig(InputConfig):
    resolution: float = parameter(
        0.0, "Size of the cells of a number or point; 0: a label.", (0, 1e15)
    )
    frame: str = parameter("", "A TF frame, such as base_link, whose position is the feature.")
    fixed_frame: str = parameter("map", "The TF frame in which that position is taken.")
    timeout: float = parameter(
        0.0, "Seconds of silence until it is unknown; 0: by its rhythm.", (0, 86400)
    )
    areas: tuple[str, ...] = parameter(
        (), "Names of polygons. The label is the first that holds the position, or elsewhere."
    )
    area: Mapping[str, Sequence[float]]

    @property
    def is_label(self) -> bool:
        return not self.resolution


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
    initial: str = parameter(
        "", "A checkpoint to start from, or to drive by if learning is off. It is never written."
    )


@dataclass(frozen=True, kw_only=True)
class BaselineConfig:
    share: float = parameter(
        0.25,
        "Share of the time in which the first expert drives alone, while the comparison is open.",
        (0, 0.9),
        live=True,
    )
    seconds: float = parameter(60.0, "Length of such a spell. With episodes it is one.", SECONDS)


@dataclass(frozen=True, kw_only=True)
class HandoverConfig:
    linear_acceleration: float = parameter(0.0, "Most m/s² just after a switch; 0: any.", (0, 1e6))
    angular_acceleration: float = parameter(0.0, "Most rad/s² then; 0: any.", (0, 1e6))

    @property
    def is_on(self) -> bool:
        return bool(self.linear_acceleration or self.angular_acceleration)


@dataclass(frozen=True, kw_only=True)
class FleetConfig:
    topic: str = parameter("", "Where robots exchange evidence, such as /fleet; empty for off.")
    period: float = parameter(30.0, "Seconds between our bulletins, at the least.", (0.1, 86400))
    name: str = parameter("", "This robot's; empty for the node's, with the host's if need be.")


@dataclass(frozen=True, kw_only=True)
class ExpertConfig:
    topic: str = parameter("", "Where its suggestions come from.")
    type: str = parameter("", "Their type; the two twists mix.")
    timeout: float = parameter(0.5, "Seconds of silence until it is out.", SECONDS)
    enabled: bool = parameter(True, "Whether it may be chosen.", live=True)
    not_in: tuple[str, ...] = parameter((), "Labels in which it may not drive.", of_labels=True)


@dataclass(frozen=True, kw_only=True)
class LockConfig(InputConfig):
    type: str = parameter(BOOL, "Type of its message; with a field, empty to find it on the graph.")
    field: str = parameter(
        DEFAULT_FIELD, "It locks while this is true; if empty, while messages come."
    )
    timeout: float = parameter(
        0.0,
        "Seconds of silence that engage it (0: by its rhythm); without a field, that release it.",
        (0, 86400),
    )
    optional: bool = parameter(False, "True: it is open while nobody publishes it, not engaged.")
    effect: str = parameter(
        "stop",
        "What it does while engaged. The first listed stop or forward wins.",
        choices=("stop", "forward", "bar", "no_trials", "no_learning"),
    )
    experts: tuple[str, ...] = parameter((), "Those that the effect bar keeps from driving.")

    @property
    def is_flag(self) -> bool:
        return bool(self.field) and not self.forwards

    @property
    def forwards(self) -> bool:
        return self.effect == "forward"

    @property
    def takes_the_wheel(self) -> bool:
        return self.effect in ("stop", "forward")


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
    rewards: tuple[str, ...] = parameter((), "Names of the reward's terms, if it has several.")
    situations: tuple[str, ...] = parameter((), "Names of the situation's features.")
    locks: tuple[str, ...] = parameter((), "Names of the locks, the highest priority first.")
    action: ActionConfig
    reward: RewardConfig
    observation: ObservationConfig
    episode: EpisodeConfig
    checkpoint: CheckpointConfig
    baseline: BaselineConfig
    handover: HandoverConfig
    fleet: FleetConfig
    expert: Mapping[str, ExpertConfig]
    situation: Mapping[str, FeatureConfig]
    lock: Mapping[str, LockConfig]
    strategy_parameters: Mapping[str, Any]
    """The parameters of the strategy in use, as `Selector` takes them."""
    oversight: Mapping[str, Any]
    """The parameters of the baseline's spells and of the caps, as `Selector` takes them."""
    meaning: Meaning
    """The meaning of the reward and the situation. Topic names are not yet resolved."""

    @property
    def allowed(self) -> frozenset[str]:
        """The experts that the operator lets drive."""
        enabled = (name for name, expert in self.expert.items() if expert.enabled)
        return frozenset([self.pin] if self.pin else enabled)

    @property
    def command_sources(self) -> dict[str, ExpertConfig | LockConfig]:
        """The experts and the forwarding locks, by the prefix of their parameters."""
        locks = {f"lock.{name}": lock for name, lock in self.lock.items() if lock.forwards}
        return {**{f"expert.{name}": expert for name, expert in self.expert.items()}, **locks}

    @property
    def measured(self) -> list[TermConfig | FeatureConfig]:
        return [*self.reward.terms.values(), *self.situation.values()]

    @property
    def goals(self) -> str:
        """The action whose goals matter, if any."""
        return self.episode.action or self.reward.during

    @property
    def has_not_in(self) -> bool:
        return any(expert.not_in for expert in self.expert.values())

    @property
    def limits(self) -> dict[str, Any]:
        """The parameters that keep experts from driving, as a checkpoint has them."""
        caps = {
            f"{term.label}.max_per_hour": term.max_per_hour for term in self.reward.terms.values()
        }
        return caps | {
            f"expert.{name}.{key}": value
            for name, expert in self.expert.items()
            for key, value in (("enabled", expert.enabled), ("not_in", list(expert.not_in)))
        }

    @property
    def told_weights(self) -> dict[str, float]:
        """The terms' weights for the strategy. Empty if it knows only the sum of the terms."""
        return self.meaning.weights(self.episodic) if STRATEGIES[self.strategy].can_share else {}

    def make_selector(self, meaning: Meaning | None = None, *robot: str) -> Selector:
        """On a robot, pass the meaning with resolved topics, and the robot's name and namespace."""
        own = {**self.strategy_parameters, **self.oversight, "weights": self.told_weights}
        own["events"] = self.meaning.events(self.episodic) if self.told_weights else []
        own["schema"] = (meaning or self.meaning).schema(self.episodic, *robot)
        return Selector(self.experts, self.strategy, self.seed, self.episodic, **own)


def read_config(declared: Declarations, default_checkpoint: str = "") -> SelectorConfig:
    """Declare all of the selector's parameters. Some exist, or differ, because of others."""
    experts, rewards, situations, locks = (
        _names(declared, plural) for plural in ("experts", "rewards", "situations", "locks")
    )
    lockstep, strategy = (declared.peek(SelectorConfig, name) for name in ("lockstep", "strategy"))
    patient = {"timeout": LOCKSTEP_TIMEOUT} if lockstep else {}
    grace = {"grace": 0.0} if declared.peek(EpisodeConfig, "action", "episode.") else {}
    no_spells = {"share": 0.0} if lockstep or strategy != AdaptiveUcb.name else {}
    simulated = lockstep or declared.given.get("use_sim_time")
    action = declared.read(ActionConfig, "action.")
    observation = declared.read(ObservationConfig, "observation.")
    terms = _read_terms(declared, rewards) or {ONLY_TERM: _read_only_term(declared, lockstep)}
    groups: dict[str, Any] = {
        "action": action,
        "reward": declared.read(
            RewardConfig, "reward.", terms=terms, is_per_second=bool(rewards), **patient
        ),
        "situation": {
            name: _read_feature(declared, name, observation if lockstep else None)
            for name in situations
        },
        "observation": observation,
        "episode": declared.read(EpisodeConfig, "episode.", **grace),
        "checkpoint": declared.read(
            CheckpointConfig, "checkpoint.", path="" if simulated else default_checkpoint
        ),
        "baseline": declared.read(BaselineConfig, "baseline.", **no_spells),
        "fleet": declared.read(FleetConfig, "fleet."),
        "handover": declared.read(HandoverConfig, "handover."),
        "expert": {
            name: declared.read(
                ExpertConfig, f"expert.{name}.", topic=f"{name}/action", type=action.type, **patient
            )
            for name in experts
        },
        "lock": {name: _read_lock(declared, name, action) for name in locks},
    }
    # Declare the parameters of every strategy, so that one file works with any of them.
    tuning = {
        each: {name: declared.add(s) for name, s in strategy_settings(each, experts).items()}
        for each in STRATEGIES
    }
    for name in ("adaptive_ucb.trial_share", "adaptive_ucb.min_turn_steps"):
        if (
            name not in tuning[strategy]
            and declared.values[name] != declared.settings[name].default
        ):
            raise InputError(
                f"{name} would not hold under {strategy}. Set strategy to adaptive_ucb"
            )
    groups.update(strategy_parameters=tuning[strategy])
    meaning = Meaning.of({**declared.values, "rewards": rewards, "situations": situations})
    episodic = declared.peek(SelectorConfig, "episodic")
    oversight = oversight_arguments({**declared.values, "episodic": episodic}, meaning)
    return declared.read(SelectorConfig, **groups, oversight=oversight, meaning=meaning)


def _names(declared: Declarations, plural: str) -> tuple[str, ...]:
    names: tuple[str, ...] = declared.peek(SelectorConfig, plural)
    check_names(plural, names)
    return names


def _read_terms(declared: Declarations, names: Sequence[str]) -> dict[str, TermConfig]:
    for name in {"period", "timeout", "standstill", "during", "min", "max"}.intersection(names):
        raise InputError(f"rewards: reward.{name} is a parameter, so give that term another name")
    for key in (field.name for field in fields(TermConfig)) if names else ():
        if f"reward.{key}" in declared.given:
            raise InputError(
                f"reward.{key} is for a reward of one term, but 'rewards' lists terms. "
                f"Write it for one of those, as in reward.{names[0]}.{key}"
            )
    return {
        name: declared.read(TermConfig, f"reward.{name}.", topic=name, label=f"reward.{name}")
        for name in names
    }


def _read_only_term(declared: Declarations, lockstep: bool) -> TermConfig:
    is_ours = declared.peek(TermConfig, "topic", "reward.", "reward") == "reward"
    is_number = declared.peek(TermConfig, "mode", "reward.") in ("samples", "events")
    usual = SIMULATOR_REWARD if lockstep else FLOAT if is_ours and is_number else ""
    kind = declared.peek(TermConfig, "type", "reward.", usual)
    field = "vector.x" if kind == SIMULATOR_REWARD else DEFAULT_FIELD
    return declared.read(
        TermConfig, "reward.", topic="reward", type=kind, field=field, label="reward"
    )


def _read_feature(
    declared: Declarations, name: str, observation: ObservationConfig | None
) -> FeatureConfig:
    """If `observation` is given, as in lockstep, the feature is a field of that message."""
    label, source = f"situation.{name}", {"topic": name}
    if observation:
        source = {"topic": observation.topic, "type": observation.type}
    elif declared.peek(FeatureConfig, "frame", f"{label}."):
        source = {"topic": "/tf", "type": TF_MESSAGE}
    check_names(f"{label}.areas", names := declared.peek(FeatureConfig, "areas", f"{label}."))
    area = {name: declared.add(replace(AREA, name=f"{label}.area.{name}")) for name in names}
    return declared.read(FeatureConfig, f"{label}.", label=label, area=area, **source)


def _read_lock(declared: Declarations, name: str, action: ActionConfig) -> LockConfig:
    prefix = f"lock.{name}."
    forwards = declared.peek(LockConfig, "effect", prefix) == "forward"
    has_field = any(declared.given.get(prefix + key, "") != "" for key in ("field", *TESTS))
    usual = action.type if forwards else "" if has_field else BOOL
    kind = declared.peek(LockConfig, "type", prefix, usual)
    is_flag = (has_field or kind == BOOL) and not forwards
    field, timeout = (DEFAULT_FIELD, 0.0) if is_flag else ("", 0.5)
    return declared.read(
        LockConfig, prefix, topic=name, type=kind, field=field, timeout=timeout, label=prefix[:-1]
    )
