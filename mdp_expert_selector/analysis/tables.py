"""A summary in tables, for the terminal and the page alike. The first row holds the headings."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from mdp_expert_selector.analysis.figures import count, duration, figure, signed
from mdp_expert_selector.files.forms import Json

TextTable = list[list[str]]
MOST_COLUMNS = 6  # experts; with more, only the runner-up stands beside the best


def runs(result: Json) -> TextTable:
    table = [["Selector", "Length", "Baseline", "Gain", "95% interval"]]
    for summary in result["selectors"]:
        name, gain, ends, missing = map(
            summary["baseline"].get, ("name", "gain", "interval", "missing")
        )
        told = [signed(gain), " to ".join(map(signed, ends))] if ends else ["-", missing]
        table.append([summary["selector"], count(summary["steps"], summary["unit"]), name, *told])
    return table


def experts(summary: Json) -> TextTable:
    """The table of experts. If there are many, the most driven come first."""
    named = list(summary["experts"].items())
    if len(named) > 2 * MOST_COLUMNS:
        named.sort(key=lambda pair: -pair[1]["steps"])
    each = [expert for _, expert in named]
    columns = {
        "Expert": [name for name, _ in named],
        f"{summary['unit'].title()}s": [f"{expert['steps']:,}" for expert in each],
        "Share": [f"{expert['steps'] / max(1, summary['steps']):.1%}" for expert in each],
        "Mean reward": [figure(expert["mean_reward"], 4) for expert in each],
    }
    # With situations, each expert has had other work to do.
    if summary["last_change"] and not summary["by_situation"]:
        columns["Mean since the change"] = [figure(expert["current"]["mean"], 4) for expert in each]
    if any(expert["steady_reward"] is not None for expert in each):
        columns["Exact, alone"] = [figure(expert["steady_reward"], 4) for expert in each]
    return _rows(columns)


def terms(summary: Json) -> TextTable:
    """The table of terms by driver. Empty if the record has no terms."""
    known = summary["terms"].values()
    drivers = [n for n in summary["experts"] if any(n in term["experts"] for term in known)]
    columns = {"Driver": ["(all)", *drivers]}
    for name, term in summary["terms"].items():
        figures = [term["all"], *map(term["experts"].get, drivers)]
        columns[f"{name}, {term['unit']}"] = list(map(figure, figures))
    return _rows(columns) if drivers else []


def labels(where: Json, names: Sequence[str], unit: str, most: int) -> TextTable:
    """The most driven situations, each with its best expert, and what all are estimated to earn."""
    rows = sorted(where["labels"][:most], key=lambda row: list(row["situation"].values()))
    features = list(dict.fromkeys(name for row in rows for name in row["situation"]))
    few = len(names) <= MOST_COLUMNS
    table = [[*features, "Best", "Clear?", f"{unit.title()}s"]]
    table[0] += names if few else ["Estimate", "Runner-up"]
    for row in rows:
        means, best = row["estimates"], row["best"]
        second = max(means.keys() - {best}, key=means.__getitem__, default=None)
        cells = [row["situation"].get(name, "") for name in features]
        cells += [best, "yes" if row["sure"] else "not yet", f"{row['steps']:,}"]
        cells += [figure(means.get(name)) for name in (names if few else [best])]
        table.append(
            cells if few else [*cells, f"{second} ({figure(means[second])})" if second else "-"]
        )
    return table if rows else []


def changed_hands(what_if: Json, most: int) -> TextTable:
    """The situations whose best expert would change, the most driven first."""
    rows = what_if["changed"][:most]
    features = list(dict.fromkeys(name for row in rows for name in row["situation"]))
    table = [[*features, "Best now", "Would be", "Steps"]]
    for row in rows:
        experts = [row[key] or "(nobody)" for key in ("was", "would_be")]
        table.append(
            [*(row["situation"].get(f, "") for f in features), *experts, f"{row['steps']:,}"]
        )
    return table


def forecast(what_if: Json) -> TextTable:
    figures = [("(reward)", what_if["forecast"]["reward"]), *what_if["forecast"]["terms"].items()]
    rows = [
        [f"{name}, {own['unit']}", figure(own["now"]), figure(own["then"])] for name, own in figures
    ]
    return [["Forecast", "With the present choices", "With the new ones"], *rows]


def incidents(summary: Json) -> TextTable:
    rows = []
    for each in summary["incidents"]:
        lasted = "-" if each["seconds"] is None else duration(each["seconds"])
        rows.append([each["what"], each["cause"], f"{each['count']:,}", lasted, each["last"]])
    rows += [["A change", each["cause"], "1", "-", each["when"]] for each in summary["changes"]]
    return [["What", "Cause", "Times", "In all", "Last at"], *rows] if rows else []


def _rows(columns: Mapping[str, Sequence[str]]) -> TextTable:
    return [list(columns), *map(list, zip(*columns.values(), strict=True))]
