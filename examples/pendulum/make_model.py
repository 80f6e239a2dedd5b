"""Fits heavy.onnx to the swing-up law for g = 16. It needs the package onnx."""

from pathlib import Path

import numpy as np
from laws import swing
from onnx import TensorProto, helper, numpy_helper, save

UNITS = 300

random = np.random.default_rng(0)
# Half of the examples are near the top, where precision matters.
angles = np.r_[random.uniform(-np.pi, np.pi, 20_000), random.normal(0, 0.2, 20_000)]
speeds = np.r_[random.uniform(-8, 8, 20_000), random.normal(0, 1, 20_000)]
observations = np.column_stack([np.cos(angles), np.sin(angles), speeds])
torques = np.clip([swing(observation, gravity=16) for observation in observations], -3, 3)

# One hidden layer of random features, and least squares for the output.
inner = random.normal(0, 1, (3, UNITS)) * [[4], [4], [1]]
bias = -(observations[random.choice(len(observations), UNITS)] * inner.T).sum(axis=1)
hidden = np.tanh(observations @ inner + bias)
outer = np.linalg.solve(hidden.T @ hidden + 0.1 * np.eye(UNITS), hidden.T @ torques)[:, None]

weights = {"inner": inner, "bias": bias, "outer": outer}
graph = helper.make_graph(
    [
        helper.make_node("Gemm", ["observation", "inner", "bias"], ["sums"]),
        helper.make_node("Tanh", ["sums"], ["hidden"]),
        helper.make_node("MatMul", ["hidden", "outer"], ["torque"]),
    ],
    "heavy",
    [helper.make_tensor_value_info("observation", TensorProto.FLOAT, [1, 3])],
    [helper.make_tensor_value_info("torque", TensorProto.FLOAT, [1, 1])],
    [numpy_helper.from_array(np.float32(array), name) for name, array in weights.items()],
)
model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)
save(model, Path(__file__).with_name("heavy.onnx"))
