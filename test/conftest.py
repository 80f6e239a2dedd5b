import json
import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from mdp_expert_selector.nodes.startup.process import keep_traffic_local

collect_ignore = ["robot_rig.py", "tf_rig.py"]  # They need packages that may be absent.

keep_traffic_local()
os.environ["ROS_DOMAIN_ID"] = str(20 + os.getpid() % 80)
os.environ["ROS_PYTHON_CHECK_FIELDS"] = "1"
HOME = tempfile.TemporaryDirectory(prefix="ros-home-")
os.environ["ROS_HOME"] = HOME.name

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture
def ros(tmp_path):
    """A namespace of the test's own, with a node in it to speak and listen."""
    pytest.importorskip("rclpy")
    from ros_rig import Rig

    with Rig(tmp_path) as rig:
        yield rig


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Runs mdp-selector in a scratch folder, and returns its status, output and errors."""
    from mdp_expert_selector.cli import main

    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        status = main(list(map(str, arguments)))
        return status, *capsys.readouterr()

    return run


@pytest.fixture
def report(cli, capsys, tmp_path):
    """Reports on a bag of these texts by topic, and returns the JSON and the page."""
    from bag_rig import write_bag

    from mdp_expert_selector.cli.report import show

    def run(topics, *arguments):
        bag = write_bag(tmp_path / f"bag{len(list(tmp_path.iterdir()))}", topics)
        status, out, errors = cli("report", bag, "--json", *arguments)
        assert status == 0, errors
        show(result := json.loads(out))
        assert "Report: " in capsys.readouterr().out
        return result, Path(result["page"]).read_text()

    return run
