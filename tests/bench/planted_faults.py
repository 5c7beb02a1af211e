"""Plants one fault in each of many small converter-made models, and counts how often TensorStep names and mends it.

Needs TensorFlow 2.19. From the root: python tests/bench/planted_faults.py build/tensorstep FOLDER [--rounds N]
Models that are already in FOLDER are used again.
"""
import argparse
import collections
import json
import pathlib
import subprocess
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
SIDE = 24
#: By what is planted, the causes that name it rightly.
CAUSES: dict[str, list[str]] = {
    "healthy": [], "outlier": ["outlier_channel"], "weights": ["per_tensor_weights"], "joined": ["shared_scale"],
    "padding": ["extreme_constant"], "mask": ["extreme_constant"], "logarithm": ["rounded_to_zero"],
    "narrow": ["clipping", "scale_mismatch"], "wide": ["coarse_scale", "scale_mismatch"],
    "bytes_fed": ["input_range"], "bytes_calibrated": ["input_range"], "planar": ["input_layout"]}
#: One command cannot see these: it lacks the float weights, or gives both sides the same pixels.
BLIND = {("weights", "diagnose"), ("planar", "compare")}
#: These are faults of the input, not of the model.
NOT_TO_REPAIR = {"bytes_fed", "planar"}
HEALTHY_PER_ROUND = 4
REPAIRED_DB = 20


def picture(rng: np.random.Generator) -> Array:
    """Smooth like a photograph, from 0 to 1."""
    y, x = np.mgrid[:SIDE, :SIDE] / SIDE
    waves = [np.sin(rng.normal(0, 5) * x + rng.normal(0, 5) * y + rng.uniform(0, 6))[..., None] * rng.normal(1, 0.6, 3)
             for _ in range(5)]
    pixels = 0.5 + 0.14 * np.sum(waves, 0) + rng.normal(0, 0.02, (SIDE, SIDE, 3))
    return np.asarray(np.clip(pixels, 0, 1)[None], np.float32)


def network(fault: str, seed: int) -> Callable[[Any], Any]:
    """A random stack of blocks. The nodes where a user would mend the fault have "planted" in their names."""
    import tensorflow as tf

    def forward(x: Any) -> Any:
        rng = np.random.default_rng(seed)
        activation = [tf.nn.relu, tf.nn.relu6, tf.nn.silu, tf.nn.tanh, tf.nn.leaky_relu,
                      lambda v: v * tf.nn.relu6(v + 3) * (1 / 6)][rng.integers(6)]
        width, depth = int(rng.choice([8, 12, 16, 32])), int(rng.integers(3, 8))
        place = rng.integers(depth)

        def convolve(v: Any, size: int, channels: int, gains: Any = 1, undo: Any = 1) -> Any:
            shape = (size, size, v.shape[-1], channels)
            weights = rng.normal(0, np.sqrt(2 / np.prod(shape[:3])), shape) * gains / np.reshape(undo, (-1, 1))
            bias = rng.normal(0, 0.1, channels) * gains
            return tf.nn.conv2d(v, weights.astype(np.float32), 1, "SAME") + bias.astype(np.float32)

        def depthwise(v: Any, gains: Any = 1) -> Any:
            weights = rng.normal(0.1, 0.4, (3, 3, v.shape[-1], 1)) * np.reshape(gains, (-1, 1))
            return tf.nn.depthwise_conv2d(v, weights.astype(np.float32), [1, 1, 1, 1], "SAME")

        def planted(v: Any) -> Any:
            gains = np.ones(width)
            gains[rng.integers(width)] = rng.uniform(60, 300)
            if fault == "outlier":
                v = convolve(v, 1, width, gains)
                v = tf.nn.leaky_relu(v) if rng.random() < 0.5 else v
                return depthwise(v, 1 / gains) if rng.random() < 0.5 else convolve(v, 1, width, undo=gains)
            if fault == "weights":
                return depthwise(convolve(v, 1, width, gains=1 / gains), gains)
            if fault == "padding":
                lowest = float(rng.choice([-3.4e38, -1e9, -1e4]))
                padded = tf.pad(v, [[0, 0], [1, 1], [1, 1], [0, 0]], constant_values=lowest)
                return tf.nn.max_pool2d(padded, 3, 1, "VALID")
            if fault == "mask":
                rows = tf.reshape(tf.nn.avg_pool2d(v, 3, 3, "VALID"), (1, -1, width))
                mask = np.triu(np.full((rows.shape[1],) * 2, rng.choice([-1e9, -1e4]), np.float32), 1)
                mixed = tf.nn.softmax(tf.matmul(rows, rows, transpose_b=True) + mask) @ rows
                return tf.reshape(mixed, (1, v.shape[1] // 3, -1, width))
            if fault == "logarithm":
                v = convolve(v, 1, width)
                return 0.2 * tf.math.log(v * v + 1e-6)
            return activation(convolve(v, 3, width)) if fault not in ("narrow", "wide") else convolve(v, 3, width)

        x = activation(convolve(x - 0.5, 3, width))
        for block in range(depth):
            if block == place:
                with tf.name_scope("planted" if fault != "joined" else "block"):
                    x = planted(x)
            kind = rng.integers(4)
            if kind == 0:
                x = activation(convolve(x, 3, width))
            elif kind == 1:
                x = activation(convolve(activation(depthwise(x)), 1, width))
            elif kind == 2:
                x = x + 0.5 * convolve(activation(convolve(x, 1, 2 * width)), 1, width)
            else:
                x = convolve(tf.concat([activation(convolve(x, size, width)) for size in (1, 3)], 3), 1, width)
        if fault == "joined":
            boxes, scores = tf.sigmoid(convolve(x, 1, 4)) * float(rng.choice([224, 640])), convolve(x, 1, 5)
            with tf.name_scope("planted"):
                parts = [tf.reshape(boxes, (1, -1, 4)), tf.reshape(tf.sigmoid(scores), (1, -1, 5))]
                return tf.transpose(tf.concat(parts, 2), (0, 2, 1))
        if rng.random() < 0.5:
            return convolve(x, 1, 6)
        return tf.nn.softmax(tf.reduce_mean(x, (1, 2)) @ rng.normal(0, 0.7, (width, 10)).astype(np.float32))

    return forward


def make_case(folder: pathlib.Path, fault: str, seed: int) -> None:
    import tensorflow as tf
    from tensorflow.lite.tools import flatbuffer_utils

    rng = np.random.default_rng(seed)
    function = tf.function(network(fault, seed), autograph=False)
    traced = function.get_concrete_function(tf.TensorSpec((1, SIDE, SIDE, 3)))
    converter = tf.lite.TFLiteConverter.from_concrete_functions([traced])
    plain = converter.convert()
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    white = 255 if fault == "bytes_calibrated" else 1
    converter.representative_dataset = lambda: ([picture(rng) * white] for _ in range(16))
    converter._experimental_disable_per_channel = fault == "weights"
    model = flatbuffer_utils.convert_bytearray_to_object(converter.convert())
    if fault in ("narrow", "wide"):
        graph = model.subgraphs[0]
        written = [graph.tensors[op.outputs[0]] for op in graph.operators]
        quantization = next(tensor for tensor in written if b"planted" in tensor.name).quantization
        quantization.scale = quantization.scale * (1 / 8 if fault == "narrow" else 32)
    x = picture(rng) * (255 if fault == "bytes_fed" else 1)
    (folder / "set").mkdir(parents=True)
    for number in range(18):
        np.save(folder / "set" / f"{number}.npy", picture(rng))
    np.save(folder / "x.npy", x.transpose(0, 3, 1, 2).reshape(x.shape) if fault == "planar" else x)
    (folder / "float.tflite").write_bytes(plain)
    flatbuffer_utils.write_model(model, str(folder / "int8.tflite"))


def report_of(program: pathlib.Path, folder: pathlib.Path, *arguments: str) -> Any:
    return json.loads(subprocess.run([program, *arguments], cwd=folder, capture_output=True, check=False).stdout)


def judge(program: pathlib.Path, folder: pathlib.Path, fault: str, command: str) -> tuple[bool, bool, str]:
    """Whether the first thing that the user reads has the right cause and the right node, and its text."""
    files = ["float.tflite", "int8.tflite"] if command == "compare" else ["int8.tflite"]
    report = report_of(program, folder, command, *files, "--input", "x.npy", "--json")
    first = report["suspect"] if command == "compare" else next(
        (finding for finding in report["findings"] if finding["severity"] != "note"), None)
    if first is None:
        return fault == "healthy", fault == "healthy", report.get("verdict", "no finding")
    graph = report_of(program, folder, "dump", files[0])["subgraphs"][0]
    if first["node"] is None:
        is_there = any(cause.startswith("input") for cause in CAUSES[fault])
    else:
        written = graph["operators"][first["node"]]["outputs"][0]
        is_there = fault != "healthy" and "planted" in graph["tensors"][written]["name"]
    return first["cause"] in CAUSES[fault], is_there, f"{first['cause']}: {first['message']}"


def snr_in_runtime(folder: pathlib.Path, fault: str) -> float:
    """Of the mended model, on an input that the repair has not seen. Of boxes joined with scores, the scores."""
    import tensorflow as tf

    outputs = []
    for model in ("float.tflite", "mended.tflite"):
        runtime = tf.lite.Interpreter(str(folder / model))
        runtime.allocate_tensors()
        runtime.set_tensor(runtime.get_input_details()[0]["index"], np.load(folder / "x.npy"))
        runtime.invoke()
        output = runtime.get_tensor(runtime.get_output_details()[0]["index"]).astype(float)
        outputs.append(output[:, 4:] if fault == "joined" else output)
    return float(10 * np.log10(np.sum(outputs[0] ** 2) / np.sum((outputs[0] - outputs[1]) ** 2)))


def judge_repair(program: pathlib.Path, folder: pathlib.Path, fault: str) -> tuple[bool, str]:
    """Whether a healthy model is left alone, and any other ends well in the real runtime."""
    report = report_of(program, folder, "repair", "int8.tflite", "--reference", "float.tflite", "--input-folder", "set",
                       "--output", "mended.tflite", "--json",
                       *(["--integer-only"] if fault in ("outlier", "weights", "bytes_calibrated") else []))
    # The real runtime dies on some of the broken models.
    before = float(report["before_db"])
    after = snr_in_runtime(folder, fault) if report["changes"] else before
    steps = "; ".join(change["description"] for change in report["changes"])
    return (not steps if fault == "healthy" else after > REPAIRED_DB,
            f"{before:.1f} to {after:.1f} dB. {steps}. {report['verdict']}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=pathlib.Path)
    parser.add_argument("folder", type=pathlib.Path)
    parser.add_argument("--rounds", type=int, default=4)
    parser.add_argument("--first-seed", type=int, default=0)
    arguments = parser.parse_args()
    faults = (["healthy"] * (HEALTHY_PER_ROUND - 1) + list(CAUSES)) * arguments.rounds
    cases = [(arguments.folder / f"{fault}_{seed}", fault, seed)
             for seed, fault in enumerate(faults, arguments.first_seed)]
    for folder, fault, seed in cases:
        if not folder.exists():
            make_case(folder, fault, seed)
    counts: dict[tuple[str, str], Array] = collections.defaultdict(lambda: np.zeros(3, int))
    for folder, fault, _ in cases:
        for command in ("diagnose", "compare"):
            if (fault, command) not in BLIND:
                cause, node, text = judge(arguments.program.resolve(), folder, fault, command)
                counts[fault, command] += (cause, node, 1)
                counts["any fault", command] += np.array([cause, node, 1]) * (fault != "healthy")
                if not (cause and node):
                    print(f"{folder.name}, {command}: {text}")
    for (fault, command), (causes, nodes, count) in sorted(counts.items()):
        print(f"{fault:18}{command:10}right cause {causes} of {count}, right node {nodes} of {count}")
    repairs = collections.defaultdict(list)
    for folder, fault, _ in cases:
        if fault not in NOT_TO_REPAIR:
            is_right, text = judge_repair(arguments.program.resolve(), folder, fault)
            repairs[fault].append(is_right)
            print(f"{folder.name}, repair{'' if is_right else ' FAILS'}: {text}")
    for fault, outcomes in repairs.items():
        print(f"{fault:18}repair    right in {sum(outcomes)} of {len(outcomes)}")


if __name__ == "__main__":
    main()
