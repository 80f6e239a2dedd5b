"""Budgets, bans and caps hold whatever the inputs do, in whatever order."""

import functools
import math

from bag_rig import recording_of
from control_rig import Bench, configured
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule

from mdp_expert_selector.analysis.replay import replay

SPEEDS = {"safe": 0.5, "best": 0.9, "rival": 0.2, "": 0.0}
TICK, SHARE, ONE_TRIAL = 0.02, 0.05, 4.5  # seconds
GRACE = 2.5  # seconds in which the stretch in progress ends, or a gap is noticed
ROBOT = {
    "experts": ["safe", "best", "rival"],
    "expert.best.not_in": ["aisle"],
    "rewards": ["speed", "bump"],
    "reward.bump.mode": "events",
    "reward.bump.weight": -0.01,
    "situations": ["zone"],
    "locks": ["rush"],
    "lock.rush.effect": "no_trials",
    "baseline.share": 0,
}


@functools.cache
def learned():
    """All but the safe expert bump."""
    bench = configured(**ROBOT)
    for step in range(9000):
        name = bench.selector.choose(
            [[*SPEEDS][step // 30 % 3]], ["hall", "aisle"][step // 900 % 2]
        )
        bench.selector.update({"speed": SPEEDS[name], "bump": name != "safe" and step % 30 == 5})
    bench.selector.interrupt()
    return bench.selector.state()


class Robot(RuleBasedStateMachine):
    """Knows only what it sent and who drove."""

    @initialize(share=st.sampled_from([0, SHARE, 1]), is_capped=st.booleans())
    def start(self, share, is_capped):
        limits = {"adaptive_ucb.trial_share": share, "reward.bump.max_per_hour": is_capped - 1}
        self.bench = Bench(state=learned(), **ROBOT, **limits)
        self.share, self.is_capped, self.has_bumped = share, is_capped, False
        self.zone, self.is_rushed, self.changed, self.debt = None, False, math.inf, 0.0
        self.rush(False)
        self.move("hall")
        self.play(1, "nobody")

    @rule(
        seconds=st.sampled_from([0.1, 1, 3, 7]),
        silent_under=st.sampled_from(["nobody", "nobody", "all", "all", "rival"]),
    )
    def play(self, seconds, silent_under):
        bench = self.bench
        for _ in range(round(seconds / TICK)):
            bench.play(TICK, ROBOT["experts"])
            if silent_under not in ("all", bench.driver):
                bench.reward(SPEEDS[bench.driver], "speed")
            self.check()

    @rule(zone=st.sampled_from(["hall", "hall", "aisle", None]))
    def move(self, zone):
        self.zone, self.changed = zone, self.bench.now
        self.bench.see("zone", zone)
        assert zone == "hall" or self.bench.driver != "best"

    @rule(engaged=st.booleans())
    def rush(self, engaged):
        self.is_rushed, self.changed = engaged, self.bench.now
        self.bench.lock("rush", engaged)

    @rule()
    def bump(self):
        if self.bench.driver in ("best", "rival"):
            self.has_bumped, self.changed = True, self.bench.now
            self.bench.reward(1.0, "bump")

    @rule(is_gone=st.booleans())
    def bumper(self, is_gone):
        self.bench.connect(published_terms=["speed", "bump"][: 2 - is_gone])

    def check(self):
        driver = self.bench.driver
        leader = "best" if self.zone == "hall" else "safe"
        assert driver != "best" or self.zone == "hall", "a ban lapsed"
        self.debt = max(0.0, self.debt + TICK * ((driver == "rival") - self.share))
        assert self.debt <= ONE_TRIAL, "the budget lapsed"
        if self.bench.now > self.changed + GRACE:
            if self.is_capped and self.has_bumped:
                assert driver == "safe", "the cap lapsed"
            elif self.is_rushed or not self.share:
                assert driver == leader, "there was a trial"

    def teardown(self):
        if hasattr(self, "bench"):
            self.bench.control.shutdown()
            assert replay(recording_of(self.bench.published), {})[0].difference is None


TestRobot = Robot.TestCase
TestRobot.settings = settings(
    settings.get_profile("seeded"), max_examples=200, stateful_step_count=25
)
