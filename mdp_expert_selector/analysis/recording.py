"""Finding our records in a bag, by their content, whatever their topics are called."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from mdp_expert_selector.bags.reader import read_texts, storage_files
from mdp_expert_selector.bags.storage import Stored, Survey
from mdp_expert_selector.errors import InputError, printable
from mdp_expert_selector.record.batch import Batch, Header
from mdp_expert_selector.record.reader import MessageReader, NewerFormatError
from mdp_expert_selector.record.truth import Truth

Texts = Callable[[Survey], Iterable[Stored]]


class NoRecordError(InputError):
    def __init__(self, name: str, survey: Survey) -> None:
        self.counts = dict(sorted(survey.counts.items()))
        topics = [f"  {topic}  {count}" for topic, count in self.counts.items()] or ["  (none)"]
        opening = f"{name} has no selector's record; record the topic selector/record. Its topics:"
        super().__init__("\n".join(map(printable, [opening, *topics, *survey.damage])))


@dataclass(eq=False)
class RecordedRun:
    """What one selector process published, in order. If the bag goes back, another run begins."""

    topic: str
    header: Header
    spans: list[range] = field(default_factory=list)
    """The numbers of the batches met so far."""

    @property
    def selector(self) -> str:
        return self.topic.removesuffix("/record")


@dataclass
class SimulatorRun:
    topic: str
    last: Truth
    phases: dict[int, Truth]
    """A `Truth` for each set of dynamics, by the step at which that set began."""


class Recording:
    """A bag's record. It is read anew for each pass, one batch at a time, and so may be huge."""

    def __init__(self, name: str, texts: Texts) -> None:
        self.simulator_runs: dict[tuple[str, float], SimulatorRun] = {}
        """Complete only after `batches` has been read to its end."""
        self._name, self._texts = name, texts
        self._damage: list[str] | None = None

    @property
    def damage(self) -> list[str]:
        if self._damage is None:
            deque(self.batches(), maxlen=0)
        return self._damage or []

    def batches(self) -> Iterator[tuple[RecordedRun, Batch]]:
        """Each batch once. Those of different runs may alternate."""
        survey, reader = Survey(), MessageReader()
        skipped: dict[str, ValueError] = {}
        runs: dict[tuple[str, str], list[RecordedRun]] = {}
        latest: dict[tuple[str, str], Batch] = {}
        for topic, text, is_suspect in self._texts(survey):
            try:
                message = reader.read(text)
            except NewerFormatError as error:
                if is_suspect:
                    continue
                raise InputError(f"{printable(topic)}: {error}") from None
            except ValueError as error:
                skipped.setdefault(topic, error)
                continue
            if isinstance(message, Truth) and not is_suspect:
                self._keep(topic, message)
            elif isinstance(message, tuple):
                header, batch = message
                key = (topic, header.run)
                before, latest[key] = latest.get(key), batch
                if is_suspect:
                    batch.snapshot = None  # A snapshot from a damaged chunk cannot be checked.
                    if not batch.follows_from(before):
                        continue
                if run := _place(runs.setdefault(key, []), topic, header, batch):
                    yield run, batch
        for topic, why in skipped.items():
            survey.damage.append(f"{topic}: skipped what is not as a selector writes it ({why})")
        self._damage = survey.damage
        if not runs:
            raise NoRecordError(self._name, survey)

    def _keep(self, topic: str, truth: Truth) -> None:
        run = self.simulator_runs.setdefault((topic, truth.began), SimulatorRun(topic, truth, {}))
        run.phases[truth.since] = truth
        if truth.steps > run.last.steps:
            run.last = truth


def read_recording(path: Path) -> Recording:
    storage_files(path)  # so that a wrong path is named at once
    return Recording(str(path), partial(read_texts, path))


def _place(runs: list[RecordedRun], topic: str, header: Header, batch: Batch) -> RecordedRun | None:
    """The run of a batch, or None for a repeat, which latched topics leave in a split bag."""
    number = batch.number
    if not runs or number < runs[-1].spans[-1].stop:
        if any(number in span for run in runs for span in run.spans):
            return None
        runs.append(RecordedRun(topic, header))
    elif any(number in span for run in runs[:-1] for span in run.spans):
        return None
    spans = runs[-1].spans
    first = spans.pop().start if spans and spans[-1].stop == number else number
    spans.append(range(first, number + 1))
    return runs[-1]
