"""Real nodes in real processes, and one node in the test to talk to them."""

import itertools
import json
import os
import shutil
import signal
import subprocess
import sys
import time

import pytest
import yaml

PATIENCE = float(
    os.environ.get("TEST_PATIENCE", 90)
)  # seconds; only a failing test waits this long
NUMBERS = itertools.count()
ENTRY = "import sys, mdp_expert_selector.nodes.startup.executables as e; sys.exit(e.main({!r}))"
CLI = [sys.executable, "-c", "import sys, mdp_expert_selector.cli as c; sys.exit(c.main())"]


AS_ON_HUMBLE = "import sys; sys.modules['rclpy.experimental'] = None; "  # no EventsExecutor
PACKAGE = "mdp_expert_selector"
needs_ros2 = pytest.mark.skipif(
    not shutil.which("ros2") or subprocess.call(["ros2", "pkg", "prefix", PACKAGE]) != 0,
    reason="needs the ros2 command, and this package built with colcon and sourced",
)


class Process(subprocess.Popen):
    def __init__(self, command, log, **options):
        self.log = log
        with log.open("w") as output:
            super().__init__(command, stdout=output, stderr=subprocess.STDOUT, **options)

    @property
    def output(self):
        return self.log.read_text()


class Rig:
    def __init__(self, folder):
        import rclpy
        from diagnostic_msgs.msg import DiagnosticArray
        from rclpy.executors import SingleThreadedExecutor

        self.folder, self.processes, self.prelude = folder, [], ""
        self.namespace = f"/test_{os.getpid()}_{next(NUMBERS)}"
        self.context = rclpy.Context()
        self.context.init(args=[])
        self.node = rclpy.create_node("probe", namespace=self.namespace, context=self.context)
        self.executor = SingleThreadedExecutor(context=self.context)
        self.executor.add_node(self.node)
        self._diagnostics = self.listen(DiagnosticArray, "/diagnostics")

    def __enter__(self):
        return self

    def end_all(self):
        running = [process for process in self.processes if process.poll() is None]
        for process in running:
            process.terminate()
        for process in running:
            try:
                process.wait(PATIENCE)
            finally:
                process.kill()

    def __exit__(self, *_):
        self.end_all()
        self.executor.shutdown()
        self.node.destroy_node()
        self.context.shutdown()
        for process in self.processes:
            print(process.log.name, process.output)
            assert "Traceback" not in process.output

    def run(self, command, name="process", **options):
        log = self.folder / f"{name}-{len(self.processes)}.log"
        self.processes.append(Process(command, log, **options))
        return self.processes[-1]

    def start(
        self, executable, parameters, name=None, namespace=None, config=None, via=(), **options
    ):
        file = self.folder / f"parameters-{len(self.processes)}.yaml"
        file.write_text(yaml.safe_dump({"/**": {"ros__parameters": parameters}}))
        arguments = ["--ros-args", "-r", f"__ns:={namespace or self.namespace}"]
        arguments += ["-r", f"/clock:={self.namespace}/clock"]
        arguments += ["-r", f"__node:={name}"] if name else []
        arguments += ["--params-file", str(config)] if config else []
        arguments += ["--params-file", str(file)] if parameters else []
        command = [sys.executable, "-c", self.prelude + ENTRY.format(executable)]
        return self.run([*via, *command, *arguments], name or executable, **options)

    def until(self, condition):
        """Spin until the condition holds, and return its value."""
        deadline = time.monotonic() + PATIENCE
        while not (value := condition()):
            assert time.monotonic() < deadline, "the condition never held"
            self.executor.spin_once(timeout_sec=0.02)
        return value

    def more(self, received, count):
        """The next few messages."""
        start = len(received)
        self.until(lambda: len(received) >= start + count)
        return received[start:]

    def ended(self, process):
        self.until(lambda: process.poll() is not None)
        return process.returncode

    def stop(self, process, number=signal.SIGINT):
        process.send_signal(number)
        return self.ended(process)

    def listen(self, kind, topic, latched=False, raw=False):
        from mdp_expert_selector.nodes.common.base import qos

        received = []
        profile = qos(5000, reliable=True, latched=latched)
        self.node.create_subscription(kind, topic, received.append, profile, raw=raw)
        return received

    def publisher(self, kind, topic, reliable=True, latched=False):
        from mdp_expert_selector.nodes.common.base import qos

        return self.node.create_publisher(kind, topic, qos(10, reliable, latched))

    def keep_publishing(self, kind, topic, make, period=0.03, **profile):
        """Returns the timer, to cancel or reset."""
        publisher = self.publisher(kind, topic, **profile)
        return self.node.create_timer(period, lambda: publisher.publish(make()))

    def call(self, kind, service, request):
        client = self.node.create_client(kind, service)
        self.until(client.service_is_ready)
        while True:  # a reply is lost if the server has not yet discovered us in turn
            future, retry = client.call_async(request), time.monotonic() + 5
            self.until(lambda: future.done() or time.monotonic() > retry)  # noqa: B023
            if future.done():
                return future.result()

    def set(self, node, **values):
        """Set parameters all at once; write their dots as double underscores."""
        from rcl_interfaces.srv import SetParametersAtomically as Service
        from rclpy.parameter import Parameter

        parameters = [
            Parameter(name.replace("__", "."), value=value).to_parameter_msg()
            for name, value in values.items()
        ]
        request = Service.Request(parameters=parameters)
        return self.call(Service, f"{node}/set_parameters_atomically", request).result

    def health(self, node="selector"):
        """The latest diagnostics of a node: its message, level and values."""
        for report in reversed(self._diagnostics):
            if (status := report.status[0]).name == f"{self.namespace}/{node}":
                values = {pair.key: pair.value for pair in status.values}
                return {"message": status.message, "level": ord(status.level), **values}
        return {"message": "", "steps": "0"}

    def diagnosed(self, text, node="selector"):
        self.until(lambda: text in self.health(node)["message"])
        return self.health(node)

    def active(self, node="selector"):
        """A function that returns who drives now."""
        from std_msgs.msg import String

        names = self.listen(String, f"{node}/active", latched=True)
        return lambda: names[-1].data if names else None

    def record(self):
        """A function that returns the record's events so far, of one kind."""
        from std_msgs.msg import String

        messages, parsed = self.listen(String, "selector/record", latched=True), []

        def events(kind):
            for message in messages[len(parsed) :]:
                parsed.append(json.loads(message.data)["events"])
            return [event for batch in parsed for event in batch if event["kind"] == kind]

        return events
