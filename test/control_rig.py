"""The control layer driven by hand, and bags made from its record."""

import json
import struct

from mdp_expert_selector.control.episodic import Episodic
from mdp_expert_selector.control.free_running import FreeRunning
from mdp_expert_selector.control.ledger import Ledger
from mdp_expert_selector.control.parameters import make_selector, selector_parameters


def named(values):
    return {name.replace("__", "."): value for name, value in values.items()}


def make_ledger(published, clock=lambda: 1.0, state=None, **given):
    parameters = selector_parameters({"experts": ["a", "b"], **named(given)})
    selector = make_selector(parameters)
    if state:
        selector.restore(state)
    ledger = Ledger(selector, parameters, published.append, clock)
    ledger.open(resumed=bool(state))
    return ledger


class Bench:
    """A free-running supervisor, with all that it sends kept in `sent`."""

    def __init__(self, **given):
        self.now, self.sent, self.names, self.published = 100.0, [], [], []
        self.ledger = make_ledger(self.published, lambda: self.now, **given)
        kind = Episodic if given.get("episodic") else FreeRunning
        self.control = kind(self.ledger, self.names.append, lambda: self.sent.append("stop"))

    def suggest(self, expert, usable=True):
        if self.control.suggestion(expert, self.now, usable):
            self.sent.append(expert)

    def play(self, seconds, experts="ab", pay=None, each=lambda: None):
        """Tick at 50 Hz, with a suggestion of each expert and, if given, the driver's reward."""
        for _ in range(round(seconds * 50)):
            self.now += 0.02
            self.control.tick(self.now)
            each()
            for expert in experts:
                self.suggest(expert)
            if pay:
                self.control.reward(pay.get(self.control.driver, 0.0), self.now)

    def configure(self, **changes):
        self.control.configure(named(changes))

    def events(self, kind):
        self.ledger.flush()
        batches = map(json.loads, self.published)
        return [event for batch in batches for event in batch["events"] if event["kind"] == kind]

    def credits(self):
        return [(e["expert"], reward) for e in self.events("rewards") for reward in e["rewards"]]

    def problems(self):
        return "; ".join(problem.text for problem in self.control.problems())


def serialized(text):
    return b"\0\1\0\0" + struct.pack("<I", len(text.encode()) + 1) + text.encode() + b"\0"


def write_bag(folder, texts_by_topic):
    from mdp_expert_selector.nodes.bag_writer import BagWriter

    bag = BagWriter(folder)
    for topic, texts in texts_by_topic.items():
        channel = bag.add_topic(topic, "std_msgs/msg/String", "string data")
        for number, text in enumerate(texts):
            bag.write(channel, serialized(text), 10**9 + number)
    bag.close()
    return folder


def record_of(pay, steps, **given):
    """The messages of a run in which `pay(expert, step)` is the reward, and its ledger."""
    published = []
    ledger = make_ledger(published, **given)
    everyone = frozenset(ledger.selector.experts)
    for step in range(steps):
        ledger.credit(pay(ledger.choose(everyone).expert, step))
    ledger.note("shutdown")
    ledger.flush()
    return published, ledger


def recording_of(published):
    from mdp_expert_selector.analysis.recording import Recording, Run

    return Recording([Run("/selector/record", [json.loads(text) for text in published])])
