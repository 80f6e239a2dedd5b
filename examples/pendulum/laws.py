"""Four control laws. Each maps (cos θ, sin θ, speed) to a torque; θ is 0 at the top."""

import math
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import onnxruntime

STEP_TIME = 0.05
Law = Callable[[Sequence[float]], float]


def balance(observation: Sequence[float]) -> float:
    """Holds the pendulum near the top, but cannot get it there."""
    cos, sin, speed = observation
    return -12 * math.atan2(sin, cos) - 2.5 * speed


def swing(observation: Sequence[float], gravity: float = 10.0) -> float:
    """Pumps in the energy that reaches the top, then balances."""
    cos, _, speed = observation
    excess = speed**2 / 2 + 1.5 * gravity * (cos - 1)
    return balance(observation) if cos > 0.9 else -0.5 * excess * speed


class SwingWithoutGyro:
    """The same, with the speed worked out from successive angles."""

    def __init__(self) -> None:
        self._angle: float | None = None

    def __call__(self, observation: Sequence[float]) -> float:
        cos, sin, _ = observation
        angle, previous = math.atan2(sin, cos), self._angle
        self._angle = angle
        turned = 0.0 if previous is None else math.remainder(angle - previous, math.tau)
        return swing((cos, sin, turned / STEP_TIME))


class Network:
    """A small ONNX model for high gravity, made by make_model.py."""

    def __init__(self) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        model = str(Path(__file__).with_name("heavy.onnx"))  # onnxruntime 1.12 takes no Path
        self._model = onnxruntime.InferenceSession(model, options)

    def __call__(self, observation: Sequence[float]) -> float:
        return self._model.run(None, {"observation": np.float32([observation])})[0].item()


def make_laws() -> dict[str, Law]:
    return {"swing": swing, "no_gyro": SwingWithoutGyro(), "heavy": Network(), "balance": balance}
