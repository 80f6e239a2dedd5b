"""Hosts on a bad network. Each is a network namespace that reaches nothing but the others."""

import os
import shutil
import subprocess
from contextlib import contextmanager

import pytest


def succeeds(*command):
    return subprocess.run(command, capture_output=True, check=False).returncode == 0


@contextmanager
def network(count):
    """Yields, for each host, the words that run a command on it."""
    switch, *names = (f"selector-test-{os.getpid()}-{number}" for number in range(count + 1))
    if not (shutil.which("ip") and shutil.which("nft") and succeeds("ip", "netns", "add", switch)):
        pytest.skip("needs iproute2, nftables and the privilege to make network namespaces")
    try:
        steps = [f"-n {switch} link add hub up type bridge mcast_snooping 0"]
        for number, name in enumerate(names, start=1):
            steps += [f"netns add {name}"]
            steps += [f"-n {switch} link add port{number} type veth peer name wire netns {name}"]
            steps += [f"-n {switch} link set port{number} master hub up"]
            steps += [f"-n {name} address add 192.0.2.{number}/24 dev wire"]
            steps += [f"-n {name} link set {link} up" for link in ("lo", "wire")]
            steps += [f"-n {name} route add 224.0.0.0/4 dev wire"]
        for step in steps:
            subprocess.run(["ip", *step.split()], check=True)
        # Without UDPv4 as the only transport, they would talk through shared memory.
        reach = ["env", "ROS_AUTOMATIC_DISCOVERY_RANGE=SUBNET", "FASTDDS_BUILTIN_TRANSPORTS=UDPv4"]
        yield [["ip", "netns", "exec", name, *reach, "ROS_LOCALHOST_ONLY=0"] for name in names]
    finally:
        for name in (switch, *names):
            succeeds("ip", "netns", "delete", name)


def lose(host, percent):
    """Of what comes to a host from the others."""
    rule = f"iifname wire numgen random mod 100 <= {percent - 1} drop" if percent else ""
    chain = f"chain in {{ type filter hook input priority 0; {rule}\n}}"
    rules = f"flush ruleset\ntable inet loss {{\n{chain}\n}}\n"
    subprocess.run([*host, "nft", "-f", "-"], input=rules, text=True, check=True)
