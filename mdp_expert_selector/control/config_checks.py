"""Refusing parameters that are each valid, but make no sense together."""

from __future__ import annotations

from pathlib import Path

from mdp_expert_selector.control.areas import Polygon
from mdp_expert_selector.control.bans import Bans
from mdp_expert_selector.control.config import (
    DEFAULT_FIELD,
    SIMULATOR_REWARD,
    FeatureConfig,
    LockConfig,
    SelectorConfig,
    TermConfig,
)
from mdp_expert_selector.errors import InputError, located, unknown
from mdp_expert_selector.record.bulletin import MAX_NAME_LENGTH
from mdp_expert_selector.record.legend import ELSEWHERE, spelling
from mdp_expert_selector.record.meaning import ONLY_TERM
from mdp_expert_selector.record.oversight import NO_CAP
from mdp_expert_selector.selection import STRATEGIES
from mdp_expert_selector.selection.situation import MAX_FEATURES
from mdp_expert_selector.validation.declarations import SECONDS, TWISTS


def check_config(config: SelectorConfig) -> None:
    _check_experts(config)
    _check_output(config)
    _check_situation(config)
    for name, lock in config.lock.items():
        _check_lock(config, name, lock)
    for term in config.reward.terms.values():
        _check_cap(config, term)
        if term.has_test and term.mode == "changes":
            raise InputError(f"{term.label} has a test, so set its mode to edges, not changes")
    for each in (*config.measured, *config.lock.values()):
        if each.equals != "" and (each.above, each.below) != ("", ""):
            raise InputError(f"give either {each.label}.equals, or its above and below")
    own, initial = config.checkpoint.path, config.checkpoint.initial
    if own and initial and Path(own).expanduser().resolve() == Path(initial).expanduser().resolve():
        raise InputError(
            "checkpoint.initial is never written, so checkpoint.path must be another file"
        )
    if config.fleet.topic and not STRATEGIES[config.strategy].can_share:
        raise InputError(f"fleet.topic needs the strategy adaptive_ucb, not {config.strategy}")
    if len(config.fleet.name) > MAX_NAME_LENGTH:
        raise InputError(f"fleet.name may have {MAX_NAME_LENGTH} characters")
    if config.episode.action and not config.episodic:
        raise InputError("episode.action needs episodic: true")
    if config.reward.during and (config.episodic or config.lockstep):
        raise InputError("reward.during is for steps on a robot. With episodes, set episode.action")
    if config.lockstep:
        _check_lockstep(config)
    elif not config.action.forwards:
        _check_naming_only(config)


def _check_experts(config: SelectorConfig) -> None:
    if not config.experts:
        raise InputError(
            "no experts: set the parameter 'experts' to a list such as [careful, fast]. In a file, "
            "put it under '/**/selector:' and 'ros__parameters:', which holds in any namespace"
        )
    if config.pin and config.pin not in config.experts:
        raise unknown("expert to pin:", config.pin, config.experts)
    if config.pin and not config.expert[config.pin].enabled:
        raise InputError(f"{config.pin} cannot be both pinned and disabled; clear pin first")
    has_labels = any(feature.is_label for feature in config.situation.values())
    for name, expert in config.expert.items():
        _check_can_be_forwarded(config, f"expert.{name}", expert.type)
        if expert.not_in and not has_labels:
            raise InputError(
                f"expert.{name}.not_in needs a label to go by. List a feature in 'situations' "
                "that has areas, or that is text, a bool or an integer and has no resolution"
            )
        labels = [feature for feature in config.situation.values() if feature.is_label]
        known = [ELSEWHERE, *(area for feature in labels for area in feature.areas)]
        for label in expert.not_in if all(feature.areas for feature in labels) else ():
            if spelling(label) not in map(spelling, known):
                raise unknown(f"area in expert.{name}.not_in:", label, known)


def _check_can_be_forwarded(config: SelectorConfig, label: str, kind: str) -> None:
    output = config.action.type
    if kind != output and (config.lockstep or {kind, output} != TWISTS):
        raise InputError(
            f"{label}.type is {kind}, but action.type is {output}. They must be equal, except "
            "that Twist and TwistStamped mix when free-running"
        )


def _check_output(config: SelectorConfig) -> None:
    drives_by_twists = config.action.type in TWISTS and not config.lockstep
    if config.action.either_twist and (not drives_by_twists or config.action.stop):
        raise InputError("action.either_twist is for twists, without lockstep or action.stop")
    if config.handover.is_on and not drives_by_twists:
        raise InputError(
            "handover.linear_acceleration and handover.angular_acceleration need an action.type "
            f"of {' or '.join(sorted(TWISTS))}, without lockstep"
        )


def _check_cap(config: SelectorConfig, term: TermConfig) -> None:
    name = f"{term.label}.max_per_hour"
    if term.max_per_hour == NO_CAP:
        return
    if term.max_per_hour < 0:
        raise InputError(f"{name} must be 0 or more, or -1 for no cap")
    if term.is_level:
        raise InputError(f"{name} is for a term that counts events. Set {term.label}.mode")
    if not STRATEGIES[config.strategy].can_share:
        raise InputError(f"{name} would not hold under {config.strategy}. Use adaptive_ucb")
    if config.episodic and term.weight >= 0:
        raise InputError(f"with episodes, {name} needs a negative {term.label}.weight")


def _check_situation(config: SelectorConfig) -> None:
    if sum([1 if f.is_label else 2 for f in config.situation.values()]) > MAX_FEATURES:
        raise InputError(
            f"situations may list {MAX_FEATURES} features, of which each that has a resolution "
            "counts twice"
        )
    for feature in config.situation.values():
        _check_areas(feature)
        if feature.frame and feature.is_label and not feature.areas:
            raise InputError(
                f"{feature.label}.resolution must be above 0, such as 2.0 for cells of 2 m, "
                "because a frame gives a position. Or give it areas"
            )
        if feature.frame and feature.field != DEFAULT_FIELD:
            raise InputError(f"give either {feature.label}.frame or {feature.label}.field")
        if feature.frame.strip("/") == feature.fixed_frame.strip("/"):
            raise InputError(
                f"{feature.label}.frame and {feature.label}.fixed_frame must be two frames, such "
                "as base_link and map"
            )


def _check_areas(feature: FeatureConfig) -> None:
    label = feature.label
    if feature.has_test and (feature.areas or feature.frame or feature.resolution):
        raise InputError(f"{label} has a test, so it can have no areas, frame or resolution")
    if feature.areas and feature.resolution:
        raise InputError(
            f"give either {label}.areas or {label}.resolution. For both, list two features"
        )
    for name, corners in feature.area.items():
        with located(f"{label}.area.{name}"):
            if spelling(name) == ELSEWHERE:
                raise InputError("that is the label outside all areas, so give it another name")
            Polygon(corners)


def _check_lock(config: SelectorConfig, name: str, lock: LockConfig) -> None:
    label = f"lock.{name}"
    if not lock.is_flag and lock.timeout < SECONDS[0]:
        raise InputError(f"{label}.timeout must be at least {SECONDS[0]}, unless it has a field")
    if (lock.field or lock.has_test) and lock.forwards:
        raise InputError(f"{label} forwards its messages, so it can have no field and no test")
    if not lock.type and not lock.is_flag:
        raise InputError(f"{label} needs a type or a field")
    if bool(lock.experts) != (lock.effect == "bar"):
        raise InputError(
            f"{label}.effect bar and {label}.experts go together. The latter lists whom it bars, "
            f"from: {', '.join(config.experts)}"
        )
    with located(f"{label}.experts"):
        for stranger in set(lock.experts) - set(config.experts):
            raise unknown("expert", stranger, config.experts)
    if lock.forwards:
        _check_can_be_forwarded(config, label, lock.type)
        if name in config.experts:
            raise InputError(f"locks: {name} drives, so it needs a name that no expert has")


def _check_naming_only(config: SelectorConfig) -> None:
    if config.observation.type or any(lock.takes_the_wheel for lock in config.lock.values()):
        raise InputError(
            "with action.type none nothing can be stopped: remove observation, and give each "
            "lock the effect bar, no_trials or no_learning"
        )
    barrable = Bans(config).barrable
    if barrable and config.allowed <= barrable:
        raise InputError(
            "with action.type none nothing can be stopped, so one expert that is enabled, or the "
            "pinned one, must have no not_in and be in no lock's experts"
        )


def _check_lockstep(config: SelectorConfig) -> None:
    observation = config.observation
    if not observation.type:
        raise InputError("lockstep needs observation.type, because observations pace the steps")
    if config.locks or config.rewards or config.episode.action or not config.action.forwards:
        raise InputError(
            "locks, rewards, episode.action and action.type none do not work in lockstep"
        )
    if config.reward.terms[ONLY_TERM].mode not in ("samples", "events"):
        raise InputError("reward.mode must be samples or events in lockstep")
    if config.episodic and not config.reward.ends_episodes:
        raise InputError(f"episodes in lockstep end by the flags of a {SIMULATOR_REWARD} reward")
    for feature in config.situation.values():
        if feature.frame or (feature.topic, feature.type) != (observation.topic, observation.type):
            raise InputError(
                f"in lockstep, {feature.label}.field is a field of the observation. Leave out "
                "its topic, type and frame"
            )
