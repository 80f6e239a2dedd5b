"""From what a probe has heard to findings."""

from __future__ import annotations

import difflib
import math
import statistics
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from mdp_expert_selector.control.bans import Bans, is_text
from mdp_expert_selector.control.config import FeatureConfig, TermConfig
from mdp_expert_selector.control.keeper import CheckpointKeeper
from mdp_expert_selector.control.naming import robot_name
from mdp_expert_selector.control.roster import REFUSALS
from mdp_expert_selector.control.situation import FeatureTracker
from mdp_expert_selector.errors import InputError
from mdp_expert_selector.nodes.check import behaviour_tree
from mdp_expert_selector.nodes.check.findings import Findings, InputRow
from mdp_expert_selector.nodes.check.probe import Probe
from mdp_expert_selector.nodes.check.values import advice_on, advice_on_index, figure, present_value
from mdp_expert_selector.nodes.common.cdr import field_reader
from mdp_expert_selector.nodes.common.messages import (
    as_number,
    field_path,
    has_header,
    is_number,
    leaves,
)
from mdp_expert_selector.nodes.common.serialized import age_of
from mdp_expert_selector.nodes.selector.commands import stop_message, translator
from mdp_expert_selector.nodes.selector.feature_topic import FrameFeature
from mdp_expert_selector.nodes.selector.input_topic import InputTopic
from mdp_expert_selector.nodes.selector.inputs import check_topics_differ, type_of
from mdp_expert_selector.nodes.selector.listeners import Listeners
from mdp_expert_selector.nodes.selector.outputs import CONTROLLER_SELECTOR
from mdp_expert_selector.record.events import Cause
from mdp_expert_selector.selection.situation import Label
from mdp_expert_selector.validation.declarations import TWISTS

MOST_SHOWN = 4  # fields of a command, or topics that may have been meant


def judge(probe: Probe, findings: Findings) -> None:
    config, verdict = probe.config, _Judge(probe, findings)
    findings.errors += probe.refusals
    if probe.use_sim_time and not probe.seconds():
        findings.errors.append("/clock is silent. Start the simulator, or remove use_sim_time")
    for name in config.experts:
        verdict.expert(name)
    for name, term in config.reward.terms.items():
        verdict.term(name, term)
    verdict.shares()
    for name, feature in config.situation.items():
        verdict.feature(name, feature)
    verdict.bans()
    for name in config.locks:
        verdict.lock(name)
    verdict.others()
    verdict.output()
    verdict.checkpoint()


class _Judge:
    def __init__(self, probe: Probe, findings: Findings) -> None:
        self._probe, self._config, self._findings = probe, probe.config, findings
        self._error, self._warn = findings.errors.append, findings.warnings.append
        self._mistyped = probe.inputs.wrong_types()
        self._labels: dict[str, Label] = {}

    def expert(self, name: str) -> None:
        expert, label = self._config.expert[name], f"expert.{name}"
        if row := self._row(label, is_needed=expert.enabled):
            if not self._probe.inputs.tally(label).count:
                self._warn(f"{label} is silent. It can drive only while it publishes")
            self._check_command(row, expert.timeout)
            self._check_rate(row, expert.timeout)

    def term(self, name: str, term: TermConfig) -> None:
        probe, reward = self._probe, self._config.reward
        is_needed = reward.is_per_second or not self._config.episode.action
        if not (row := self._row(term.label, is_needed)):
            return
        amounts, topic = probe.amounts[name], probe.terms[name]
        usable = [amount for amount in amounts if math.isfinite(amount)]
        row.value = present_value(term, topic)
        if self._has_faults(topic):
            return
        if not term.is_level:
            self._warn_of(advice_on(term, topic, row.rate, usable))
            seconds = max(probe.now() - probe.began, reward.period)
            row.per_second = term.weight * sum(usable) / seconds + 0.0
        elif usable:
            row.per_second = term.weight * statistics.fmean(usable) + 0.0
        elif term.is_feedback:
            self._warn(f"{term.label} comes only while a goal runs. Send one, to see its value")
        elif not self._config.episodic:
            self._error(
                f"{term.label} sent no sample, so nothing would be learned. If it speaks only when "
                f"something happens, set {term.label}.mode to events. If it is slow, "
                "give check more --seconds"
            )

    def shares(self) -> None:
        rows = [row for row in self._findings.inputs if row.per_second is not None]
        total = sum([abs(row.per_second or 0.0) for row in rows])
        for row in rows if total else ():
            row.share = abs(row.per_second or 0.0) / total

    def feature(self, name: str, config: FeatureConfig) -> None:
        if not (row := self._row(config.label)):
            return
        feature, reading = FeatureTracker(config, 0.0, {}), self._probe.readings.get(name)
        feature.heard(reading, 0.0)
        cells, self._labels[name] = ", ".join(map(str, feature.labels)), feature.labels[0]
        topic = self._probe.features[name]
        if self._has_faults(topic):
            return
        if config.has_test and isinstance(topic, InputTopic) and feature.is_known:
            row.value = present_value(config, topic)
        elif feature.is_known:
            at = ", ".join(map(figure, reading)) if isinstance(reading, tuple) else ""
            label = cells if config.areas else f"cell {cells}"
            row.value = f"{at}: {label}" if at else cells
        if feature.is_known:
            self._check_rate(row, config.timeout or math.inf)
            tally = self._probe.inputs.tally(config.label)
            if not row.rate and 0 < config.timeout < self._probe.now() - tally.last:
                self._error(
                    f"{config.label} spoke once, so it would time out. Repeat it, or set "
                    f"{config.label}.timeout to 0"
                )
        elif config.frame:
            self._error(
                f"{config.label}: TF does not join {config.frame} to {config.fixed_frame}. "
                "Start the localization"
            )
        elif self._probe.inputs.tally(config.label).count:
            self._error(f"{config.label}.field {config.field} has no usable value. Choose another")
        else:
            bars = config.is_label and self._config.has_not_in and not config.is_feedback
            effect = "unknown and bar experts" if bars else "unknown"
            (self._error if bars else self._warn)(
                f"{config.label} is silent, so it would be {effect} "
                "until it speaks. Publish it latched (reliable and transient local), or repeat it"
            )

    def bans(self) -> None:
        features = [name for name, each in self._config.situation.items() if each.is_label]
        labels: dict[str, Any] = {name: self._labels.get(name) for name in features}
        reasons = Bans(self._config).in_force(labels, frozenset())
        has_text = any(label is None or isinstance(label, str) for label in labels.values())
        here = " and ".join(f"{name} is {label}" for name, label in labels.items())
        for name, expert in self._config.expert.items():
            if expert.not_in:
                allowed = f"may drive where {here}. It is kept out of {', '.join(expert.not_in)}"
                self._findings.bans.append(f"{name} {reasons.get(name, allowed)}.")
            for label in filter(is_text, expert.not_in if not has_text else ()):
                self._error(
                    f"expert.{name}.not_in: {label} can never match, since {here}. List such values"
                )

    def lock(self, name: str) -> None:
        lock, label = self._config.lock[name], f"lock.{name}"
        cure = f", or set {label}.optional" if lock.is_flag else ""
        if not (row := self._row(label, lock.is_flag and not lock.optional, cure)):
            return
        latest = self._probe.inputs.tally(label).latest
        if lock.forwards:
            self._check_command(row, lock.timeout)
        if lock.is_flag:
            row.value = present_value(lock, topic := self._probe.flags[name])
            self._has_faults(topic)
            self._warn_of(advice_on_index(lock))
            if lock.timeout and not latest:
                self._error(
                    f"{label} is silent, and so engaged. Publish it, or set its timeout to 0"
                )
            self._check_rate(row, lock.timeout or math.inf)
        if self._probe.flags[name].trust.value if lock.is_flag else latest:
            cure = f". If a field of its message says when it should be, name that as {label}.field"
            cure = "" if lock.is_flag or lock.forwards else cure
            self._warn(f"{label} is engaged now, with the effect {lock.effect}{cure}")

    def others(self) -> None:
        if row := self._row("observation"):
            if not self._probe.inputs.tally("observation").count:
                self._error("the observation is silent, so nothing would drive. Start its sensor")
            if not self._config.lockstep:
                self._check_rate(row, self._config.observation.timeout)
        self._row("episode.action")
        self._row("reward.during")
        self._row("episode_end")

    def output(self) -> None:
        probe, action, row = self._probe, self._config.action, self._findings.output
        row.topic = probe.full_topic(action.topic if action.forwards else CONTROLLER_SELECTOR)
        row.type = action.type if action.forwards else "std_msgs/msg/String"
        listeners = Listeners(probe, row.topic, row.type, probe.stand_in.topic_name)
        if action.either_twist and listeners.types == TWISTS - {row.type}:
            row.type = listeners.types.pop()
            listeners = Listeners(probe, row.topic, row.type, probe.stand_in.topic_name)
        self._findings.listeners = listeners.hearing
        if not action.forwards:
            self._findings.errors += probe.plugins.faults()
        if not action.forwards and (fault := behaviour_tree.fault_in(probe.tree.value)):
            self._error(fault)
        elif not (action.forwards or listeners.types):
            self._error(
                f"nothing listens to the output {row.topic}. Start Nav2. If it runs, its behaviour "
                f"tree has no ControllerSelector. {behaviour_tree.CURE}"
            )
        elif not listeners.types:
            heard = self._alike(row.topic, row.type, probe.count_subscribers)
            self._error(
                f"nothing listens to the output {row.topic}. "
                f"Start the base, or correct action.topic{heard}"
            )
        else:
            self._findings.errors += [problem.text for problem in listeners.problems()]
        if action.forwards:
            self._findings.errors += [problem.text for problem in listeners.rivals(but="selector")]
            try:
                check_topics_differ(probe, self._config)
                type_of("action", action.type)
                if not self._config.lockstep:
                    stop_message(action.type, action.stop)
            except InputError as error:
                self._error(str(error))

    def checkpoint(self) -> None:
        config, namespace = self._config, self._probe.get_namespace()
        robot = robot_name(config, f"{namespace.rstrip('/')}/selector")
        try:
            meaning = config.meaning.with_topics(self._probe.own_topic)
        except InputError:  # That topic is among the errors already.
            return
        try:
            selector = config.make_selector(meaning, robot, namespace)
            keeper = CheckpointKeeper(config, selector, meaning, robot, only_looks=True)
        except InputError as error:
            self._error(f"{error}. Correct or remove it")
            return
        self._findings.checkpoint = keeper.notes
        self._findings.warnings += [problem.text for problem in keeper.problems()]

    def _has_faults(self, topic: InputTopic | FrameFeature) -> bool:
        self._findings.warnings += topic.warnings()
        self._findings.errors += (faults := topic.faults())
        return bool(faults)

    def _warn_of(self, advice: list[str]) -> None:
        self._findings.warnings += advice

    def _row(self, label: str, is_needed: bool = True, cure: str = "") -> InputRow | None:
        """List an input, and return its row if there is a publisher to be heard."""
        if (source := self._probe.sources.get(label)) is None:
            return None
        inputs = self._probe.inputs
        row = InputRow(label, inputs.topic(label), source.kind, inputs.tally(label).rate)
        self._findings.inputs.append(row)
        if source.mistake:
            self._error(source.mistake)
        elif label in self._mistyped:
            self._error(f"{self._mistyped[label].text}. Make them the same")
        elif not source.is_published:
            cure += self._alike(row.topic, row.type, self._probe.count_publishers)
            key = label if label.startswith(("episode", "reward.during")) else f"{label}.topic"
            text = f"{label}: nothing publishes {row.topic}. Start its node, or correct {key}{cure}"
            if is_needed:
                self._findings.unpublished.append(label)
                self._error(text)
            else:
                self._warn(text)
        else:
            return row
        return None

    def _alike(self, topic: str, kind: str, count: Callable[[str], int]) -> str:
        """The topics that may have been meant: those with a like name, or else the same type."""
        graph = {
            n: t for n, t in self._probe.get_topic_names_and_types() if n != topic and count(n)
        }
        found = difflib.get_close_matches(topic, graph, MOST_SHOWN, cutoff=0.85)
        found += [name for name in graph if name.rpartition("/")[2] == topic.rpartition("/")[2]]
        found += [name for name, types in graph.items() if kind in types]
        return f". There is {', '.join([*dict.fromkeys(found)][:MOST_SHOWN])}" if found else ""

    def _check_rate(self, row: InputRow, timeout: float) -> None:
        if row.rate and row.rate * timeout <= 1 and not self._config.lockstep:
            self._error(
                f"{row.name} comes every {1 / row.rate:.2g} s, so it would time out. Set "
                f"{row.name}.timeout above that"
            )

    def _check_command(self, row: InputRow, timeout: float) -> None:
        probe, tally = self._probe, self._probe.inputs.tally(row.name)
        if not tally.count:
            return
        kind, arrived = type_of(row.name, row.type), probe.seconds() - (probe.now() - tally.last)
        stop, action = None, self._config.action
        with suppress(InputError):  # That is named with the output.
            stop = stop_message(action.type, action.stop)
        verdict = translator(row.type, row.type, timeout, probe.seconds, stop)(tally.latest)
        is_stamped = has_header(kind) and not self._config.lockstep
        if (
            not isinstance(verdict, Cause)
            and is_stamped
            and age_of(tally.latest, arrived) > timeout
        ):
            verdict = Cause.OLD_STAMP
        if isinstance(verdict, Cause):
            cure = ". If NaN means that it is not controlled, write .nan there in action.stop"
            cure = cure if verdict is Cause.NOT_FINITE and row.type not in TWISTS else ""
            self._error(f"the commands of {row.name} would be dropped: {REFUSALS[verdict]}{cure}")
            return
        paths = [path for path, each in leaves(kind) if is_number(each)]
        values = {
            path: as_number(field_reader(kind, field_path(kind, path))(tally.latest))
            for path in paths
        }
        shown = [f"{path} {value:.3g}" for path, value in values.items() if abs(value) > 0]
        row.value = ", ".join(shown[:MOST_SHOWN]) or "zero"
