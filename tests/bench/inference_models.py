"""Common architectures with random weights, for timing."""
import math
from collections.abc import Callable, Sequence

import numpy as np

from tests.fixtures.kernel_cases.builder import Affine, Blockwise, Model, Quantization, Tensor
from tests.fixtures.kernel_cases.draw import Draw

_BLOCK = 32
# Expansion, channels, repeats and stride.
_MOBILENET_V2 = [(1, 16, 1, 1), (6, 24, 2, 2), (6, 32, 3, 2), (6, 64, 4, 2), (6, 96, 3, 1), (6, 160, 3, 2),
                 (6, 320, 1, 1)]


class Network:
    """`arithmetic` is float32, int8 or int16, or float activations with other weights: hybrid, int4 or blockwise."""

    def __init__(self, arithmetic: str) -> None:
        self.model = Model()
        self.weight_type = {"float32": "float32", "int4": "int4", "blockwise": "int4"}.get(arithmetic, "int8")
        self._arithmetic = arithmetic
        self._dtype = arithmetic if arithmetic in ("int8", "int16") else "float32"
        self._scale = 6 / (255 if arithmetic == "int8" else 32767)
        self._drawn: dict[tuple[int, ...], Tensor] = {}
        self._draw = Draw("inference")

    def input(self, *shape: int) -> Tensor:
        return self.model.input(self._draw.values(self._dtype, shape), self._quantization("NONE"))

    def result(self, shape: Sequence[int], activation: str = "NONE") -> Tensor:
        return self.model.tensor(self._dtype, self._quantization(activation), shape)

    def conv(self, x: Tensor, channels: int | None, size: int, stride: int = 1, activation: str = "RELU6") -> Tensor:
        """Depthwise when `channels` is None."""
        batches, height, width, depth = x.shape
        shape = (1, size, size, depth) if channels is None else (channels, size, size, depth)
        y = self.result((batches, -(-height // stride), -(-width // stride), channels or depth), activation)
        inputs = [x, *self._parameters(shape, 3 if channels is None else 0)]
        if channels is None:
            return self.model.op("DEPTHWISE_CONV_2D", inputs, y, stride_h=stride, stride_w=stride, depth_multiplier=1,
                                 fused_activation_function=activation)
        return self.model.op("CONV_2D", inputs, y, stride_h=stride, stride_w=stride,
                             fused_activation_function=activation)

    def dense(self, x: Tensor, units: int, activation: str = "NONE") -> Tensor:
        return self.model.op("FULLY_CONNECTED", [x, *self._parameters((units, x.shape[-1]), 0)],
                             self.result((*x.shape[:-1], units), activation), keep_num_dims=True,
                             asymmetric_quantize_inputs=True, fused_activation_function=activation)

    def pair(self, op: str, a: Tensor, b: Tensor) -> Tensor:
        return self.model.op(op, [a, b], self.result(a.shape), fused_activation_function="NONE")

    def mean(self, x: Tensor, axes: Sequence[int]) -> Tensor:
        shape = [1 if axis in axes else extent for axis, extent in enumerate(x.shape)]
        return self.model.op("MEAN", [x, self._integers(axes)], self.result(shape), keep_dims=True)

    def rearrange(self, x: Tensor, shape: Sequence[int], order: Sequence[int] = ()) -> Tensor:
        """Reshapes, and then transposes if there is an `order`."""
        x = self.model.op("RESHAPE", [x, self._integers(shape)], self.model.like(x, shape))
        if not order:
            return x
        return self.model.op("TRANSPOSE", [x, self._integers(order)], self.model.like(x, [shape[i] for i in order]))

    def _integers(self, values: Sequence[int]) -> Tensor:
        return self.model.constant(values, dtype="int32")

    def _quantization(self, activation: str) -> Affine | None:
        zero_point = -128 if self._dtype == "int8" and activation != "NONE" else 0
        return None if self._dtype == "float32" else Affine(self._scale, zero_point)

    def _weights(self, shape: Sequence[int], most: int, quantization: Quantization) -> Tensor:
        """Layers of one shape have the same integers, because drawing a gigabyte is slow."""
        if earlier := self._drawn.get(tuple(shape)):
            return self.model.copy(earlier, quantization)
        self._drawn[tuple(shape)] = self.model.constant(self._draw.values(self.weight_type, shape, -most), quantization)
        return self._drawn[tuple(shape)]

    def _parameters(self, shape: Sequence[int], axis: int) -> list[Tensor]:
        """Weights that keep the activations' size about the same, and a bias."""
        channels = shape[axis]
        reach = math.sqrt(3 * channels / math.prod(shape))
        bias = self._draw.values("float32", [channels], -0.2, 0.2)
        if self._arithmetic == "float32":
            return [self.model.constant(self._draw.values("float32", shape, -reach, reach)), self.model.constant(bias)]
        most = 7 if self.weight_type == "int4" else 127
        blocks = [shape[1] // _BLOCK] if self._arithmetic == "blockwise" else []
        scales = self._draw.rng.uniform(0.5, 1.5, [channels, *blocks]) * reach / most
        weights = self._weights(shape, most, Blockwise(self.model.constant(scales, dtype="float16"), _BLOCK)
                                if blocks else Affine(scales, 0, axis))
        if self._dtype == "float32":
            return [weights, self.model.constant(bias)]
        sums = scales * self._scale
        return [weights, self.model.constant(np.round(bias / sums), Affine(sums),
                                             "int32" if self._dtype == "int8" else "int64")]


def _mobilenet_v2(net: Network) -> None:
    x = net.conv(net.input(1, 224, 224, 3), 32, 3, 2)
    for expansion, channels, repeats, stride in _MOBILENET_V2:
        for repeat in range(repeats):
            y = net.conv(x, expansion * x.shape[-1], 1) if expansion > 1 else x
            y = net.conv(net.conv(y, None, 3, 1 if repeat else stride), channels, 1, activation="NONE")
            x = net.pair("ADD", x, y) if repeat else y
    net.conv(net.mean(net.conv(x, 1280, 1), [1, 2]), 1000, 1, activation="NONE")


def _resnet(net: Network) -> None:
    x = net.conv(net.input(1, 96, 96, 3), 32, 5, 2)
    for channels in (32, 64, 128, 256):
        x = net.conv(x, channels, 3, 1 if channels == 32 else 2)
        x = net.pair("ADD", x, net.conv(net.conv(x, channels, 3), channels, 3, activation="NONE"))
    net.conv(net.mean(x, [1, 2]), 10, 1, activation="NONE")


def _keyword_spotter(net: Network) -> None:
    x = net.conv(net.input(1, 49, 40, 1), 64, 5, 2)
    for _ in range(4):
        x = net.conv(net.conv(x, None, 3), 64, 1)
    net.conv(net.mean(x, [1, 2]), 12, 1, activation="NONE")


def _encoder(net: Network) -> None:
    tokens, heads, depth = 128, 4, 64
    x = net.input(1, tokens, heads * depth)
    for _ in range(4):
        centred = net.pair("SUB", x, net.mean(x, [2]))
        variance = net.mean(net.pair("MUL", centred, centred), [2])
        x = net.pair("MUL", centred, net.model.op("RSQRT", [variance], net.result(variance.shape)))
        query, key, value = (net.rearrange(net.dense(x, heads * depth), (tokens, heads, depth), (1, 0, 2))
                             for _ in range(3))
        scores = net.model.op("BATCH_MATMUL", [query, key], net.result((heads, tokens, tokens)), adj_y=True)
        weights = net.model.op("SOFTMAX", [scores], net.result(scores.shape), beta=1.0)
        mixed = net.model.op("BATCH_MATMUL", [weights, value], net.result(value.shape), adj_y=False)
        x = net.pair("ADD", x, net.dense(net.rearrange(net.rearrange(mixed, mixed.shape, (1, 0, 2)), x.shape),
                                         heads * depth))
        wide = net.dense(x, 4 * heads * depth)
        x = net.pair("ADD", x, net.dense(net.model.op("GELU", [wide], net.result(wide.shape), approximate=False),
                                         heads * depth))


def _decoder_step(net: Network) -> None:
    x = net.input(1, 1, 1024)
    for _ in range(4):
        x = net.pair("ADD", x, net.dense(net.dense(x, 2048, "RELU"), 1024))


def _large_decoder(net: Network) -> None:
    """About a gigabyte of weights, on four tokens."""
    x = net.input(1, 4, 4096)
    for _ in range(56 if net.weight_type == "int4" else 30):
        x = net.pair("ADD", x, net.dense(net.dense(x, 4096, "RELU"), 4096))


def _autoencoder(net: Network) -> None:
    x = net.input(1, 320)
    for units in (128, 128, 128, 16, 128, 128, 128):
        x = net.dense(x, units, "RELU")
    net.dense(x, 320)


def _gesture_classifier(net: Network) -> None:
    x = net.conv(net.conv(net.input(1, 64, 3, 1), 8, 3, 2), 16, 3, 2)
    net.dense(net.dense(net.rearrange(x, (1, 256)), 32, "RELU"), 4)


# For each suite, its architectures and their arithmetics.
SUITES: dict[str, dict[str, tuple[Callable[[Network], None], Sequence[str]]]] = {
    "common": {
        "mobilenet_v2": (_mobilenet_v2, ["float32", "int8", "hybrid"]),
        "resnet": (_resnet, ["float32", "int8"]),
        "keyword_spotter": (_keyword_spotter, ["float32", "int8"]),
        "encoder": (_encoder, ["float32", "hybrid"]),
        "decoder_step": (_decoder_step, ["float32", "int8", "hybrid"]),
    },
    "int16": {
        "resnet": (_resnet, ["int16"]),
        "keyword_spotter": (_keyword_spotter, ["int16"]),
        "decoder_step": (_decoder_step, ["int16"]),
    },
    "small": {
        "autoencoder": (_autoencoder, ["float32", "int8"]),
        "gesture_classifier": (_gesture_classifier, ["float32", "int8"]),
    },
    "large": {"large_decoder": (_large_decoder, ["hybrid", "int4", "blockwise"])},
}
