"""Checkpoints and bags alike, as checkpoints: what each selector had learned by its end."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from mdp_expert_selector.analysis.last_state import LastState
from mdp_expert_selector.analysis.recording import RecordedRun, Recording, read_recording
from mdp_expert_selector.analysis.relearning import Relearning
from mdp_expert_selector.analysis.replay import Replay
from mdp_expert_selector.bags.reader import STORAGE_FILE
from mdp_expert_selector.errors import InputError, located
from mdp_expert_selector.record.checkpoint import Checkpoint, read_file
from mdp_expert_selector.record.joining import joined
from mdp_expert_selector.record.meaning import Meaning
from mdp_expert_selector.record.resuming import selector_of
from mdp_expert_selector.selection import STRATEGIES, Selector


def checkpoints_in(paths: Iterable[Path]) -> tuple[dict[str, Checkpoint], list[str]]:
    """The checkpoints, by a name to use in errors, and warnings on unreadable parts of bags."""
    found: dict[str, Checkpoint] = {}
    warnings: list[str] = []
    old_runs: dict[str, RecordedRun] = {}
    for path in map(Path.expanduser, paths):
        if path.is_dir() or path.name == "metadata.yaml" or STORAGE_FILE.fullmatch(path.name):
            own, missed = _in_bag(str(path), recording := read_recording(path))
            found.update({key: checkpoint for key, (_, checkpoint) in own.items()})
            old_runs.update({key: run for key, (run, _) in own.items() if not run.header.robot})
            warnings += [*missed, *recording.damage]
            continue
        try:
            found[str(path)] = read_file(path)
        except OSError as error:
            raise InputError(f"cannot read the checkpoint {path}: {error.strerror}") from None
        except ValueError as error:
            raise InputError(f"{path}: {error}") from None
    return found, warnings + _match_old_runs(found, old_runs)


def learned_in(paths: Sequence[Path]) -> tuple[Checkpoint, Selector, list[str]]:
    """Several runs are joined. If one is of a strategy that cannot share, the last counts."""
    found, warnings = checkpoints_in(paths)
    if len(found) > 1 and all(STRATEGIES[c.state["strategy"]].can_share for c in found.values()):
        checkpoint = joined(found)[0]
    else:
        checkpoint = [*found.values()][-1]
    with located(paths[0]):
        return checkpoint, selector_of(checkpoint), warnings


def _match_old_runs(found: dict[str, Checkpoint], runs: Mapping[str, RecordedRun]) -> list[str]:
    """A bag of an earlier release does not say which checkpoint its selector wrote.

    So that no driving counts twice, each checkpoint is taken to be that of its robot's last run.
    """
    notes = []
    for name, file in [(name, each) for name, each in found.items() if each.digest]:
        names = {file.robot, "/" + file.robot.partition("/")[2]}  # It may start with the host's.
        earlier = [
            key
            for key, run in runs.items()
            if found[key].robot in names and run.header.started <= file.written
        ]
        if not earlier:
            continue
        last = found[max(earlier, key=lambda key: runs[key].header.started)]
        for key in [key for key in runs if found[key].history == last.history]:
            if found[key].robot == last.robot:
                found[key] = replace(found[key], robot=file.robot, history=file.history)
                notes.append(f"{key} is taken to have written {name}, so only the longer counts")
    return notes


def _in_bag(
    name: str, recording: Recording
) -> tuple[dict[str, tuple[RecordedRun, Checkpoint]], list[str]]:
    runs: dict[RecordedRun, tuple[LastState, Relearning]] = {}
    for run, batch in recording.batches():
        last, relearning = runs.get(run) or runs.setdefault(run, (LastState(), Relearning(run)))
        relearning.add(batch)
        last.add(run, batch)
    found, warnings, histories = {}, [], dict[str, str]()
    for run, (last, relearning) in runs.items():
        key, header = f"{name}, run {run.header.run} of {run.selector}", run.header
        # Earlier releases recorded no history id. A resumed run takes that of the run before.
        history = histories.get(run.topic, "") if header.resumed else header.run
        history = histories[run.topic] = header.history if header.robot else history
        if (replayed := relearning.replay or last.replay) is None:
            warnings.append(f"{key} is left out, since it has no whole snapshot")
            continue
        if not (relearning.replay or last.is_final):
            warnings.append(f"{key} counts only up to a gap, since no snapshot came after that")
        found[key] = (run, _checkpoint(run, replayed, history))
    if not found:
        raise InputError(f"{name} has no whole snapshot of what was learned. Record for longer")
    return found, warnings


def _checkpoint(run: RecordedRun, replayed: Replay, history: str) -> Checkpoint:
    assert replayed.selector is not None
    parameters, namespace = replayed.parameters, run.selector.rpartition("/")[0]
    meaning = Meaning.of(parameters).with_topics(lambda t: str(t).removeprefix(f"{namespace}/"))
    robot = run.header.robot or str(parameters.get("fleet.name") or run.selector)
    limits = {
        n: v for n, v in parameters.items() if n.endswith((".not_in", ".enabled", ".max_per_hour"))
    }
    return Checkpoint(meaning, replayed.selector.state(), robot, history, limits=limits)
