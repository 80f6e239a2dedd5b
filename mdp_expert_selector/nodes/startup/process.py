"""What a process needs before ROS is imported: to hear signals, and to know that ROS is there."""

from __future__ import annotations

import importlib.util
import os
import platform
import signal
import sys

import psutil

from mdp_expert_selector.errors import InputError, require

LAUNCHER = "MDP_EXPERT_SELECTOR_LAUNCHER"
"""Holds the process id of our launch file, which leaves its nodes behind on SIGTERM."""
OVERRIDES = "--overrides"
"""The flag before a launch file's parameters, as JSON. Unlike ROS's, these override any file."""


class StopRequest:
    """Turns signals into a flag. rclpy's own handlers may end the context before the last stop."""

    def __init__(self) -> None:
        self._signalled = False
        self._launcher = int(os.environ.get(LAUNCHER, 0))
        # Ctrl-Z is among them, because a suspended selector would leave its last command in force.
        for number in (
            signal.SIGINT,
            signal.SIGTERM,
            signal.SIGHUP,
            signal.SIGQUIT,
            signal.SIGTSTP,
        ):
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup
                signal.signal(number, self._on_signal)

    def __call__(self) -> bool:
        return self._signalled or (self._launcher != 0 and not _is_running(self._launcher))

    def _on_signal(self, *_: object) -> None:
        self._signalled = True


def _is_running(process: int) -> bool:
    """The launcher need not be our parent: a launch prefix may stand between."""
    try:
        return bool(psutil.Process(process).status() != psutil.STATUS_ZOMBIE)
    except psutil.NoSuchProcess:
        return False


def require_ros() -> None:
    wheels_exist = (platform.system(), platform.machine()) == ("Linux", "x86_64")
    wheels_exist &= sys.version_info < (3, 15)
    if not wheels_exist and importlib.util.find_spec("rclpy") is None:
        raise InputError(
            f"this needs ROS 2, and there are no ROS wheels for {platform.system()} on "
            f"{platform.machine()} with Python {platform.python_version()}. Source a ROS 2 "
            "installation and try again. Without one, the "
            "library and all commands but demo, check and watch still work"
        )
    require("rclpy", "demo")


def keep_traffic_local() -> None:
    """Confine discovery to this machine, and drop the settings that could widen it again."""
    for name in (
        "ROS_STATIC_PEERS",
        "ROS_DISCOVERY_SERVER",
        "ROS_LOCALHOST_ONLY",
        "FASTRTPS_DEFAULT_PROFILES_FILE",
        "FASTDDS_DEFAULT_PROFILES_FILE",
        "CYCLONEDDS_URI",
    ):
        os.environ.pop(name, None)
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    os.environ["SKIP_DEFAULT_XML_FILE"] = "1"  # Fast DDS reads a profile in the working folder
    if os.environ.get("ROS_DISTRO") == "humble":
        os.environ["ROS_LOCALHOST_ONLY"] = "1"
