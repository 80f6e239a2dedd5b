"""What `watch` prints of a status. `test_live_view.py` has it over ROS."""

from control_rig import config_of, settled

from mdp_expert_selector.cli import watch
from mdp_expert_selector.control.status import read_status, status_of
from mdp_expert_selector.record.legend import Legend


def heard(bench):
    figures = status_of(bench.control, config_of({"experts": ["a"]})[0], Legend({}), bench.record)
    status = read_status({key: str(value) for key, value in figures.items()})
    return {**status, "age": 0, "problems": ""}


def test_a_pin_changes_the_driver_but_not_the_leader(capsys):
    bench = settled()
    bench.configure(pin="a")
    bench.play(0.5, pay={"a": 0.2})
    before = bench.selector.state()
    watch.show({"selectors": {"/selector": heard(bench)}})
    assert capsys.readouterr().out.startswith("/selector: a drives, as it is pinned\nLeader: b\n")
    assert bench.selector.state() == before


def test_a_fleet_gets_a_line_for_each_robot(capsys):
    selectors = dict.fromkeys([f"/robot{n}/selector" for n in range(4)], heard(settled()))
    selectors["/robot4/selector"] = {**selectors["/robot0/selector"], "age": 7}
    watch.show({"selectors": selectors})
    lines = capsys.readouterr().out.splitlines()[2:7]
    assert [line.split()[:3] for line in lines] == [[name, "b", "b"] for name in selectors]
    assert [line.split()[-1] for line in lines] == ["fine"] * 4 + ["s"]


def test_what_is_no_selectors_status_is_passed_over():
    assert read_status({"temperature": "40"}) is None
