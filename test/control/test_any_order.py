"""Safety and honesty hold whatever happens, in whatever order."""

import math
from collections import Counter
from contextlib import suppress

from bag_rig import recording_of
from control_rig import Bench
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from mdp_expert_selector import InputError
from mdp_expert_selector.analysis.replay import replay
from mdp_expert_selector.control.steps import LATE_PENALTY

EXPERT = st.sampled_from("abc")
TIMEOUT, TICK = 0.5, 0.02
RARELY = st.sampled_from([False, False, False, True])


class Robot(RuleBasedStateMachine):
    """Knows only what it sent and what came out, never the selector's own state.

    Each reward is a different power of two, so the bits of a sum say which rewards are in it.
    """

    @initialize(
        episodic=st.booleans(),
        mode=st.sampled_from(["events", "events", "samples"]),
        strategy=st.sampled_from(["adaptive_ucb", "thompson"]),
        grace=st.sampled_from([0.0, 0.2]),
        sign=st.sampled_from([1, -1]),
    )
    def start(self, episodic, mode, strategy, grace, sign):
        self.bench = bench = Bench(
            experts=["a", "b", "c"],
            locks=["stop", "joy", "people", "busy"],
            lock__joy__effect="forward",
            lock__people__effect="bar",
            lock__people__experts=["b"],
            lock__busy__effect="no_trials",
            lock__busy__optional=True,
            situations=["zone"],
            expert__c__not_in=["aisle"],
            strategy=strategy,
            episodic=episodic,
            reward__mode=mode,
            episode__grace=grace,
        )
        self.episodic, self.sums, self.sign = episodic, mode == "events", sign
        self.stops = set()  # the reasons that the robot must stand
        self.seen, self.last_command, self.stalled_for = 0, (None, -math.inf), 0.0
        self.left_the_wheel, self.owners = {}, []
        self.banned, self.has_stood = {"c"}, False
        for lock in ("stop", "people", "busy"):
            bench.lock(lock, False)
        bench.operate("joy", usable=False)
        self.play(0.7, "abc", False)
        if episodic:
            self.end_episode()
            self.play(0.7, "abc", False)

    # Events

    @rule(
        seconds=st.sampled_from([0.02, 0.1, 0.7]),
        experts=st.sampled_from(["abc", "abc", "ab", "b", ""]),
        paid=st.booleans(),
    )
    def play(self, seconds, experts, paid):
        for tick in range(round(seconds / TICK)):
            self.bench.tick()
            self.stalled_for = 0.0
            self.stops.discard("stall")
            self.check_output()
            assert not self.is_moving or self.bench.now <= self.last_command[1] + TIMEOUT + 1e-9
            for expert in experts:
                self.suggest(expert, False)
            if paid and tick % 9 == 0:
                self.pay()

    @rule(expert=EXPERT, unusable=RARELY)
    def suggest(self, expert, unusable):
        was_driving = (
            self.is_moving and self.last_command[0] == expert == self.bench.control.mux.chosen
        )
        before = len(self.bench.sent)
        self.bench.suggest(expert, not unusable)
        assert set(self.bench.sent[before:]) <= ({"stop"} if unusable else {"stop", expert})
        self.check_output()
        assert not (unusable and was_driving and self.is_moving)

    @precondition(lambda self: len(self.owners) < 50)
    @rule()
    def pay(self):
        if len(self.owners) < 50:  # the bits of a float
            self.bench.reward(self.sign * 2.0 ** len(self.owners))
            self.check_output()
            lately = self.bench.now - (math.inf if self.has_stood else LATE_PENALTY + 1e-9)
            owners = {name for name, left in self.left_the_wheel.items() if left >= lately}
            # In an episode, a reward during a pause is still the due of its one driver.
            self.owners.append(
                owners | ({self.last_command[0]} if self.is_moving or self.episodic else set())
            )

    @precondition(lambda self: self.episodic)
    @rule()
    def end_episode(self):
        self.bench.control.end_episode(self.bench.now)

    @rule(expert=st.none() | EXPERT)
    def reset(self, expert):
        self.bench.control.reset(expert)

    @rule(
        change=st.tuples(st.just("pin"), st.just("") | EXPERT)
        | st.tuples(st.sampled_from(["learning", "expert.a.enabled"]), st.booleans())
    )
    def configure(self, change):
        with suppress(InputError):  # pinned and disabled
            self.bench.configure(**dict([change]))

    @rule(zone=st.sampled_from(["hall", "hall", "yard", "aisle", None]))
    def move(self, zone):
        (self.banned.add if zone in ("aisle", None) else self.banned.discard)("c")
        self.bench.see("zone", zone)

    @rule(lock=st.sampled_from(["people", "busy"]), engaged=RARELY)
    def limit(self, lock, engaged):
        if lock == "people":
            (self.banned.add if engaged else self.banned.discard)("b")
        self.bench.lock(lock, engaged)

    @rule(unusable=RARELY, only=RARELY)
    def joystick(self, unusable, only):
        if only:
            self.bench.operate("joy", not unusable)
            self.check_output()
            assert not self.is_moving or self.last_command[0] == "joy"

    @rule(idle=st.sampled_from(["", "a", "abc"]))
    def stand(self, idle):
        self.bench.idle, self.has_stood = idle, self.has_stood or bool(idle)

    # Faults

    @rule(engaged=RARELY)
    def lock(self, engaged):
        self.set_stop("lock", engaged)
        self.stops.discard("no publisher")
        self.bench.lock("stop", engaged)

    @rule(lock_is_gone=RARELY, held=RARELY, reward_is_gone=RARELY, deaf=RARELY)
    def graph(self, lock_is_gone, held, reward_is_gone, deaf):
        self.set_stop("no publisher", lock_is_gone)
        self.set_stop("hold", held)
        self.bench.connect(
            published_locks=["people"] if lock_is_gone else ["stop", "people"],
            unreadable_locks=["stop"] * held,
            published_terms=[] if reward_is_gone else ["reward"],
            is_obeyed=not deaf,
        )

    @rule(seconds=st.sampled_from([5, -3, 1.8e9]))
    def jump(self, seconds):
        self.bench.now += seconds
        self.left_the_wheel = {
            name: left + seconds + TICK for name, left in self.left_the_wheel.items()
        }
        self.bench.tick()
        self.stalled_for = 0.0
        self.check_output()
        assert not self.is_moving

    @rule(ticks=st.sampled_from([5, 30]))
    def stall(self, ticks):
        for _ in range(ticks):
            self.bench.tick(speed=0)
            self.stalled_for += TICK
            self.set_stop("stall", self.stalled_for > TIMEOUT + TICK)
            self.check_output()
            self.suggest("a", False)

    @rule()
    def not_a_number(self):
        self.bench.reward(math.nan)

    # What must hold

    @property
    def is_moving(self):
        return self.bench.sent[-1:] not in ([], ["stop"])

    def set_stop(self, reason, holds):
        (self.stops.add if holds else self.stops.discard)(reason)

    @invariant()
    def check_output(self):
        bench = self.bench
        for message in bench.sent[self.seen :]:
            assert message == "stop" or not self.stops, f"forwarded under {self.stops}"
            assert message not in self.banned
            if self.seen and (previous := bench.sent[self.seen - 1]) not in ("stop", message):
                self.left_the_wheel[previous] = bench.now
            if message != "stop":
                self.last_command = (message, bench.now)
            self.seen += 1
        assert not (self.stops and self.is_moving), f"left moving under {self.stops}"
        driver = bench.names[-1] if bench.names else ""
        assert driver not in self.banned
        assert driver == (bench.sent[-1] if self.is_moving else ""), (
            "a driver was lost without a stop"
        )

    def teardown(self):
        if not hasattr(self, "bench"):
            return
        self.bench.control.shutdown()
        self.stops.add("shutdown")
        self.play(0.1, "abc", False)
        assert replay(recording_of(self.bench.published), {})[0].difference is None
        if self.sums:
            self.check_credits()

    def check_credits(self):
        credits, counted = self.bench.credits(), Counter()
        if not self.episodic:  # an episode's late reward is an excess over the usual, not a sum
            credits += [(e["expert"], e["reward"]) for e in self.bench.events("late reward")]
        for expert, reward in credits:
            bits = int(self.sign * reward)
            assert 0 <= bits < 2 ** len(self.owners)
            for place in filter(lambda place, bits=bits: bits >> place & 1, range(50)):
                counted[place] += 1
                assert expert in self.owners[place], "a reward went to one who did not drive"
        assert set(counted.values()) <= {1}, "a reward was credited twice"


TestRobot = Robot.TestCase
TestRobot.settings = settings(
    settings.get_profile("seeded"), max_examples=300, stateful_step_count=60
)
