"""How far the forecast of a what-if is from what a frozen robot then gets."""

import numpy as np
from changes import HOUR, Setup, drive, reward, selector_for, weights_of
from common import print_table
from tasks import EXPERTS
from term_tasks import TERM_TASKS

from mdp_expert_selector.experiments.parallel import in_parallel

SEEDS, NAMES = range(8), ["Field", "Spills", "Sway", "Paid by the trip"]
QUESTIONS = {
    "Penalty times 10": (Setup(penalty=0.1), Setup(), False),
    "A tenth of it": (Setup(), Setup(penalty=0.1), False),
    "Best expert disabled": (Setup(), Setup(), True),
}


def forecast_and_rerun(name: str, question: str, seed: int) -> list[list[float]]:
    """Of the reward, the term that pays, and the penalty."""
    (before, after, disables), task = QUESTIONS[question], TERM_TASKS[name](seed, 3 * HOUR)
    drive(task, selector := selector_for(task, before), before, HOUR)
    selector.learning = False
    available = [each for each in EXPERTS if not (disables and each == selector.best())]
    selector.configure(weights=(weights := weights_of(task, after)))
    (forecast,) = selector.forecast(lambda at: selector.best(at, available=available))
    terms = drive(task, selector, after, 2 * HOUR, available)
    return [list(forecast.values()), [reward(weights, terms), *terms.values()]]


if __name__ == "__main__":
    rows = [["Task", "What if", "Reward", "The term that pays", "The penalty"]]
    for name in NAMES:
        for question in QUESTIONS:
            runs = in_parallel(forecast_and_rerun, [(name, question, seed) for seed in SEEDS])
            forecast, rerun = np.array(list(runs)).transpose(1, 0, 2)
            pairs = zip(abs(forecast - rerun).sum(axis=0), abs(rerun).sum(axis=0), strict=True)
            rows.append(
                [name, question, *(f"{off / got:.0%}" if got else "-" for off, got in pairs)]
            )
    print_table(rows)
