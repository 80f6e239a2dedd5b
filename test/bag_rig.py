"""Records made without a robot, and bags made of them."""

import base64
import re
import struct
from collections import deque
from dataclasses import asdict
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest
from control_rig import configured

from mdp_expert_selector.analysis import laying_out
from mdp_expert_selector.analysis.recording import Recording
from mdp_expert_selector.bags.reader import read_texts
from mdp_expert_selector.bags.storage import STRING, Stored, Survey, Topic
from mdp_expert_selector.bags.writer import BagWriter
from mdp_expert_selector.control.clock import Clock
from mdp_expert_selector.control.learner import Learner
from mdp_expert_selector.record.events import What


def record_of(pay, steps, where=lambda step: (), **given):
    """The messages of a run, and its parts. `pay(expert, step)` is the reward, or its terms."""
    run = configured(**given)
    learner = Learner(run.config, run.selector, run.record, Clock([1]))
    everyone = frozenset(run.config.experts)
    for step in range(steps):
        learner.situation = where(step)
        earned = pay(learner.choose(everyone).expert, step)
        terms = earned if isinstance(earned, dict) else {"reward": earned}
        reward = sum(learner.told.step_weights[term] * value for term, value in terms.items())
        learner.credit(reward, learner.told.of_step(terms))
    learner.allow_experiments(False)
    run.record.note(What.SHUTDOWN)
    run.record.flush()
    return run.published, run


def recording_of(published):
    return Recording(
        "test", lambda _: (Stored("/selector/record", text.encode()) for text in published)
    )


def texts_in(page):
    """All the text in a page's pictures."""
    pictures = map(base64.b64decode, re.findall(r"base64,([^\"]*)", page))
    return {text for svg in pictures for text in ElementTree.fromstring(svg).itertext()}


def serialized(text):
    return b"\0\1\0\0" + struct.pack("<I", len(text.encode()) + 1) + text.encode() + b"\0"


def write_bag(folder, texts_by_topic, storage="mcap"):
    bag = BagWriter(folder, storage)
    for name, texts in texts_by_topic.items():
        for number, text in enumerate(texts):
            bag.write(Topic(name, STRING, "string data", ""), serialized(text), 10**9 + number)
    bag.close()
    return folder


def read_bag(path):
    deque(read_texts(path, survey := Survey()), maxlen=0)
    return survey


def timelines(recording):
    """As plain data, to compare with."""
    return [
        SimpleNamespace(
            rewards=own.rewards.tolist(),
            blocks=list(own.blocks),
            gaps=own.gaps,
            header=asdict(own.header),
            truth=own.truth and asdict(own.truth),
        )
        for own in laying_out.timelines(recording)
    ]


def assert_same(ours, theirs, but=frozenset()):
    """Ours may have more keys."""
    if isinstance(theirs, dict):
        for key in theirs.keys() - but:
            assert_same(ours[key], theirs[key], but)
    elif isinstance(theirs, list):
        for pair in zip(ours, theirs, strict=True):
            assert_same(*pair, but)
    else:
        assert ours == pytest.approx(theirs)
