import platform

import pytest

from mdp_expert_selector import InputError
from mdp_expert_selector.nodes.startup import process


def test_where_no_wheels_exist_the_message_says_what_works(monkeypatch):
    monkeypatch.setattr(platform, "machine", lambda: "arm64")
    monkeypatch.setattr(process.importlib.util, "find_spec", lambda _: None)
    with pytest.raises(InputError, match=r"no ROS wheels .* arm64.*all commands but demo"):
        process.require_ros()
