"""Gives the time of `diagnose` in inferences: on MobileNetV2 int8, and on ever longer chains with a fault.

Needs TensorFlow 2.19. From the root: python tests/bench/diagnosis_cost.py build/tensorstep FOLDER
Models that are already in FOLDER are used again.
"""
import argparse
import json
import pathlib
import resource
import subprocess
from collections.abc import Callable
from typing import Any

import numpy as np


def write_case(path: pathlib.Path, forward: Callable[[Any], Any], shape: tuple[int, ...], spoiled: int | None) -> None:
    """`spoiled` is the convolution whose result gets a scale that is far too small."""
    import tensorflow as tf
    from tensorflow.lite.tools import flatbuffer_utils

    rng = np.random.default_rng(0)
    converter = tf.lite.TFLiteConverter.from_concrete_functions(
        [tf.function(forward, autograph=False).get_concrete_function(tf.TensorSpec(shape))])
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    converter.representative_dataset = lambda: ([rng.uniform(-1, 1, shape).astype(np.float32)] for _ in range(4))
    model = flatbuffer_utils.convert_bytearray_to_object(converter.convert())
    graph = model.subgraphs[0]
    if spoiled is not None:
        convolutions = [op for op in graph.operators if len(op.inputs) == 3]
        quantization = graph.tensors[convolutions[spoiled].outputs[0]].quantization
        quantization.scale = quantization.scale / 16
    flatbuffer_utils.write_model(model, str(path))
    np.save(path.with_suffix(".npy"), rng.uniform(-1, 1, shape).astype(np.float32))


def convolve(x: Any, rng: np.random.Generator, channels: int | None, size: int = 1, stride: int = 1) -> Any:
    """Depthwise when `channels` is None."""
    import tensorflow as tf

    fan_in = size * size * (x.shape[-1] if channels else 1)
    weights = rng.normal(0, np.sqrt(1.5 / fan_in), (size, size, x.shape[-1], channels or 1)).astype(np.float32)
    y = (tf.nn.conv2d if channels else tf.nn.depthwise_conv2d)(x, weights, [1, stride, stride, 1], "SAME")
    return y + rng.normal(0, 0.1, y.shape[-1]).astype(np.float32)


def mobilenet_v2(x: Any) -> Any:
    import tensorflow as tf

    rng = np.random.default_rng(0)
    x = tf.nn.relu6(convolve(x, rng, 32, 3, 2))
    for expansion, channels, repeats, stride in [(1, 16, 1, 1), (6, 24, 2, 2), (6, 32, 3, 2), (6, 64, 4, 2),
                                                 (6, 96, 3, 1), (6, 160, 3, 2), (6, 320, 1, 1)]:
        for repeat in range(repeats):
            y = tf.nn.relu6(convolve(x, rng, expansion * x.shape[-1])) if expansion > 1 else x
            y = convolve(tf.nn.relu6(convolve(y, rng, None, 3, 1 if repeat else stride)), rng, channels)
            x = x + y if repeat else y
    return convolve(tf.reduce_mean(tf.nn.relu6(convolve(x, rng, 1280)), (1, 2), keepdims=True), rng, 1000)


def chain(length: int) -> Callable[[Any], Any]:
    def forward(x: Any) -> Any:
        import tensorflow as tf

        rng = np.random.default_rng(0)
        for _ in range(length):
            x = tf.nn.conv2d(x, np.linalg.qr(rng.normal(size=(16, 16)))[0].astype(np.float32)[None, None], 1, "SAME")
            x = tf.nn.relu6(x + 3) - 3
        return x

    return forward


def measure(program: str, path: pathlib.Path) -> str:
    def run(*command: str) -> tuple[Any, float]:
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        done = subprocess.run([program, *command, str(path), "--input", str(path.with_suffix(".npy")), "--threads", "1",
                               "--json"], capture_output=True, check=False)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return json.loads(done.stdout), 1000 * (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)

    timed = run("bench", "--runs", "20")[0]
    report, milliseconds = min((run("diagnose") for _ in range(3)), key=lambda each: each[1])
    first = next((f"{each['cause']} at node {each['node']}" for each in report["findings"]
                  if each["severity"] != "note"), "no finding")
    return (f"{path.stem:22}{len(timed['nodes']):6} nodes{milliseconds:8.0f} ms"
            f"{milliseconds / timed['median_ms']:6.0f} inferences   {first}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program")
    parser.add_argument("folder", type=pathlib.Path)
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    cases: list[tuple[str, Callable[[Any], Any], tuple[int, ...], int | None]] = [
        ("mobilenet_v2", mobilenet_v2, (1, 224, 224, 3), None),
        ("mobilenet_v2_faulty", mobilenet_v2, (1, 224, 224, 3), 28),
        *((f"chain_{length}", chain(length), (1, 32, 32, 16), length // 2) for length in (25, 100, 400))]
    for name, forward, shape, spoiled in cases:
        path = arguments.folder / f"{name}.tflite"
        if not path.exists():
            write_case(path, forward, shape, spoiled)
        print(measure(arguments.program, path))


if __name__ == "__main__":
    main()
