"""The control layer, driven by hand."""

import json
from types import SimpleNamespace

from mdp_expert_selector.control.config import read_config
from mdp_expert_selector.control.config_checks import check_config
from mdp_expert_selector.control.free_running import TICK_PERIOD, FreeRunning
from mdp_expert_selector.record.events import Cause
from mdp_expert_selector.record.writer import RecordWriter
from mdp_expert_selector.validation.declarations import Declarations


def named(values):
    """Write the dots of parameters' names as double underscores."""
    return {name.replace("__", "."): value for name, value in values.items()}


def config_of(given):
    check_config(config := read_config(declared := Declarations(given)))
    return config, declared.values


def configured(clock=lambda: 1.0, state=None, whose=(), **given):
    config, values = config_of({"experts": ["a", "b"], **named(given)})
    selector, published = config.make_selector(), []
    if state:
        selector.restore(state)
    record = RecordWriter(selector, values, published.append, clock)
    record.open(bool(state), *whose)
    return SimpleNamespace(
        config=config, values=values, selector=selector, record=record, published=published
    )


class Wheels:
    """An output that keeps what it is sent."""

    def __init__(self):
        self.sent, self.names = [], []

    def forward(self, command, source):
        self.sent.append(command)

    def stop(self):
        self.sent.append("stop")

    def announce(self, driver):
        self.names.append(driver)


class Bench:
    """A free-running selector whose reward and locks have publishers. A command is a name."""

    def __init__(self, engaged=(), start=100.0, published=True, **given):
        self.now, self.steady = start, 100.0
        self.idle = ""  # the experts that suggest a stop
        run, wheels = configured(lambda: self.now, **given), Wheels()
        self.selector, self.record, self.published = run.selector, run.record, run.published
        self.sent, self.names, self._values = wheels.sent, wheels.names, run.values
        self.control = FreeRunning(run.config, run.selector, run.record, wheels, engaged)
        self._graph = {"published_locks": run.config.locks, "published_terms": []}
        self._graph["published_terms"] += run.config.reward.terms if published else []
        self._terms = run.config.reward.terms
        self.connect()

    @property
    def driver(self):
        return self.control.mux.driver

    @property
    def steps(self):
        return {name: totals.steps for name, totals in self.record.totals.items()}

    @property
    def earned(self):
        return {name: totals.earned for name, totals in self.record.totals.items()}

    def connect(self, **changes):
        self._graph.update(changes)
        self.control.connections(self.now, **self._graph)

    def suggest(self, expert, usable=True):
        command = (expert, expert in self.idle)
        self.control.suggestion(expert, command if usable else Cause.NOT_FINITE, self.now)

    def operate(self, lock, usable=True):
        self.control.operator_command(lock, (lock, False) if usable else Cause.NOT_FINITE, self.now)

    def reward(self, value, term="reward", is_gauge=False):
        is_event = not (self._terms[term].is_level or is_gauge)
        self.control.reward(term, value, is_event, self.now)

    def see(self, feature, reading):
        self.control.feature(feature, reading, self.now)

    def lock(self, name, engaged=True, channel=None):
        self.control.lock(name, engaged, channel, self.now)

    def tick(self, speed=1):
        self.now += speed * TICK_PERIOD
        self.steady += TICK_PERIOD
        self.control.tick(self.now, self.steady)
        self.control.catch_up()

    def play(self, seconds, experts="ab", pay=None, each=lambda: None):
        """At every tick each expert suggests, and the driver is paid if `pay` has its name."""
        for _ in range(round(seconds / TICK_PERIOD)):
            self.tick()
            each()
            for expert in experts:
                self.suggest(expert)
            if pay and (reward := pay.get(self.driver, 0.0)) is not None:
                self.reward(reward)

    def share(self, expert):
        return self.sent.count(expert) / (len(self.sent) - self.sent.count("stop"))

    def configure(self, **changes):
        config, values = config_of({**self._values, **named(changes)})
        self.control.configure(config, named(changes))
        self._values = values

    def events(self, kind):
        self.record.flush()
        batches = map(json.loads, self.published)
        return [event for batch in batches for event in batch["events"] if event["kind"] == kind]

    def notes(self, what):
        return [(e["about"], e["cause"]) for e in self.events("note") if e["what"] == what]

    def credits(self):
        return [(e["expert"], reward) for e in self.events("rewards") for reward in e["rewards"]]

    def problems(self):
        return "; ".join(problem.text for problem in self.control.problems())


PAY = {"a": 0.2, "b": 0.9}


def settled(**given):
    """A bench on which b is known to be best, and drives."""
    bench = Bench(**given)
    bench.play(20, pay=PAY)
    while bench.driver != "b":
        bench.play(0.1, pay=PAY)
    bench.sent.clear()
    return bench
