"""The docs are true, and their examples run."""

import random
import re
import runpy
import shlex
import sys
from importlib.util import find_spec
from pathlib import Path
from xml.etree import ElementTree

import parameter_tables
import pytest
import yaml

from mdp_expert_selector import __version__
from mdp_expert_selector.analysis.recording import read_recording
from mdp_expert_selector.analysis.replay import replay
from mdp_expert_selector.cli import main
from mdp_expert_selector.control import episode_scorer, mux
from mdp_expert_selector.control.config import read_config
from mdp_expert_selector.control.config_checks import check_config
from mdp_expert_selector.gittins import load_chain
from mdp_expert_selector.mdp.table_file import load_table
from mdp_expert_selector.mdp.world_file import load_world
from mdp_expert_selector.record.events import Cause, What
from mdp_expert_selector.selection import Reason
from mdp_expert_selector.validation.declarations import Declarations
from mdp_expert_selector.validation.settings import flatten

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(language):
    pattern = re.compile(rf"^```{language}\n(.*?)^```", re.DOTALL | re.MULTILINE)
    return [block for page in PAGES for block in pattern.findall(page.read_text())]


def first_line(text):
    return text.splitlines()[0][:40]


def test_the_parameter_tables_are_true():
    page = parameter_tables.PAGE.read_text()
    assert page == parameter_tables.with_true_tables(page), "run test/parameter_tables.py"
    assert all(f"<!-- {node} -->" in page for node in parameter_tables.NODES)


def test_the_state_diagrams_are_true():
    drawn = [re.findall(r"(\w+) --> (\w+): (.*)", diagram) for diagram in blocks("mermaid")]
    assert drawn == [
        [(old.name.lower(), new.name.lower(), by.value) for (old, by), new in table.items()]
        for table in (mux.TRANSITIONS, episode_scorer.TRANSITIONS)
    ]


def test_every_stored_code_is_listed():
    codes = [reason.code for reason in Reason] + [each.value for each in (*What, *Cause)]
    page = (ROOT / "docs" / "formats.md").read_text()
    assert [code for code in codes if f"`{code}`" not in page] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings
            ]


@pytest.mark.parametrize("code", blocks("python"), ids=first_line)
def test_python_examples_run(code):
    if "def steer" in code:
        scan = pytest.importorskip("sensor_msgs.msg").LaserScan(ranges=[0.25] * 30)
        code += "assert steer(scan).angular.z == 0.5"
    assert "assert" in code
    exec(code, {"scan": scan} if "def steer" in code else {})


@pytest.mark.parametrize("text", blocks("yaml"), ids=first_line)
def test_yaml_examples_load(text, tmp_path):
    (path := tmp_path / "example.yaml").write_text(text)
    if "ros__parameters" in text:
        given = flatten(yaml.safe_load(text)["/**/selector"]["ros__parameters"])
        check_config(read_config(declared := Declarations(given)))
        assert given.keys() <= declared.values.keys()
    elif "map:" in text:
        assert load_world(path).changes
    elif "transitions:" in text:
        assert load_chain(path)[0]
    else:
        assert load_table(path, random.Random(0)).rows


COMMANDS = re.findall(
    r"^\./run ((?:simulate|gittins|report|replay|show|merge) [^#\n]*)",
    "".join(blocks("bash")),
    re.M,
)
# By a part of each command: what it must print, in this order.
PRINTED = {
    "report test": [
        r"\AIt helped: ",
        "hall +fast",
        "e_stop was engaged",
        "Report: report.html",
    ],
    "replay test": [r"[\d,]+ decisions over 120 \w+ are the same\.\n\Z"],
    "strategy=adaptive_ucb": ["First difference at step", "recorded: ", "replayed: "],
    "show test": ["The best single expert is", "hall +fast", "without the cap on bump"],
    "weight=-0.1": ["would change hands", "bump, per hour", "forecast"],
    "not_in=": ["would change hands", "hall .* fast +\\w+", "speed, mean"],
    "merge test": ["Wrote recovered.json"],
    "config/chain.yaml": [r"a +21\.25", r"b +20\.37", "c +30", r"d +13\.23"],
    "--bernoulli": [r"0\.7029"],
    "simulate changing_grid": ["adaptive_ucb", "Plot and CSV: runs/simulation"],
    "--write-best": [r"ucb initial_horizon=\d+ horizon_growth=", "95% intervals"],
    "--recurrent-state": [r"gittins +-?\d"],
    "--situation cell": [r"adaptive_ucb +-?\d"],
}


@pytest.mark.parametrize("command", COMMANDS)
def test_commands_print_what_the_docs_say(cli, command):
    words = [ROOT / w if w.startswith(("test/", "config/")) else w for w in shlex.split(command)]
    smaller = ["--steps", 300, "--seeds", 2] if words[0] == "simulate" else []
    status, out, _ = cli(*words, *smaller)
    *_, patterns = (patterns for part, patterns in PRINTED.items() if part in command)
    assert status == 0
    assert re.search(".*".join(patterns), out, re.DOTALL), out
    written = {word for word in map(str, words) if re.fullmatch(r"\w+\.(html|csv|yaml)", word)}
    assert all(Path(name).stat().st_size for name in written)


def test_documented_arguments_exist(capsys):
    text = "".join(blocks("bash"))
    for command, rest in re.findall(
        r"^(?:mdp-selector|\./run) (?!test|python)(\w+)([^#\n]*)", text, re.M
    ):
        with pytest.raises(SystemExit):
            main([command, "--help"])
        assert set(re.findall(r"--[\w-]+", rest)) <= set(
            re.findall(r"--[\w-]+", capsys.readouterr().out)
        )
    launches = re.findall(r"ros2 launch \w+ (\S+)([^`\n]*)", "".join(p.read_text() for p in PAGES))
    for file, rest in launches:
        source = (ROOT / "launch" / file).read_text()
        assert all(f'"{name}"' in source for name in re.findall(r"(\w+):=", rest))
    assert launches


def test_the_queues_example(capsys):
    runpy.run_path(str(ROOT / "examples" / "queues.py"))
    out = capsys.readouterr().out
    assert ("[1, 2, 0]" in out, "serve queue 0" in out) == (True, True)


@pytest.mark.parametrize(
    ("example", "needs", "arguments"),
    [
        ("mobile_robot", "irsim", ["--steps", "300", "--speedup", "5"]),
        ("pendulum", "onnxruntime", ["--episodes", "5"]),
    ],
)
def test_the_examples_run_over_ros(ros, tmp_path, example, needs, arguments):
    if not find_spec(needs):
        pytest.skip(f"needs {needs}")
    script = ROOT / "examples" / example / "run.py"
    process = ros.run([sys.executable, script, *arguments, "--out", tmp_path])
    assert ros.ended(process) == 0
    assert re.search(r"whether it helped: |reward per \w+ over \w+ alone", process.output)
    (outcome,) = replay(read_recording(tmp_path / "bag"), {})
    assert (outcome.difference, outcome.steps >= 5) == (None, True)
    assert (tmp_path / "report.html").exists()


def test_one_version_everywhere():
    assert ElementTree.parse(ROOT / "package.xml").findtext("version") == __version__
    assert f'version="{__version__}"' in (ROOT / "setup.py").read_text()
    assert re.search(
        rf"^{__version__} \(\d{{4}}-\d\d-\d\d\)\n-+$", (ROOT / "CHANGELOG.rst").read_text(), re.M
    )
