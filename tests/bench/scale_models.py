"""Models that are large in one respect each, as JSON for flatc."""
import json
import pathlib
import struct
import subprocess
from collections.abc import Callable, Sequence
from typing import Any

_SCHEMA = pathlib.Path(__file__).resolve().parents[2] / "core/model/schema/tflite.fbs"
_ROW = (1, 4)

Json = dict[str, Any]


class Sketch:
    """A file. Tensors and operators go to its latest subgraph."""

    def __init__(self, named: bool = True) -> None:
        self.graphs: list[Json] = []
        self.signatures: list[Json] = []
        self._named = named
        self._codes: dict[str, int] = {}
        self._buffers: list[Json] = [{}]
        self.subgraph()

    def subgraph(self) -> None:
        self.graphs.append({"tensors": [], "operators": [], "inputs": [], "outputs": []})

    def tensor(self, shape: Sequence[int], dtype: str = "FLOAT32", data: bytes = b"") -> int:
        tensors = self.graphs[-1]["tensors"]
        name = f"block_{len(tensors) // 10}/value_{len(tensors)}" if self._named else ""
        tensors.append({"name": name, "shape": shape, "type": dtype, "buffer": len(self._buffers) if data else 0})
        if data:
            self._buffers.append({"data": list(data)})
        return len(tensors) - 1

    def input(self, shape: Sequence[int] = _ROW) -> int:
        tensor = self.tensor(shape)
        self.graphs[-1]["inputs"].append(tensor)
        return tensor

    def output(self, tensor: int) -> None:
        self.graphs[-1]["outputs"].append(tensor)

    def op(self, name: str, inputs: Sequence[int], shape: Sequence[int] = _ROW, table: str = "",
           **options: Any) -> int:
        result = self.tensor(shape)
        operator = {"opcode_index": self._codes.setdefault(name, len(self._codes)), "inputs": inputs,
                    "outputs": [result]}
        if table:
            operator |= {"builtin_options_type": table, "builtin_options": options}
        self.graphs[-1]["operators"].append(operator)
        return result

    def save(self, path: pathlib.Path) -> None:
        source = path.with_suffix(".json")
        source.write_text(json.dumps({"version": 3, "operator_codes": [{"builtin_code": op} for op in self._codes],
                                      "subgraphs": self.graphs, "buffers": self._buffers,
                                      "signature_defs": self.signatures}))
        subprocess.run(["flatc", "--binary", "--no-warnings", "-o", path.parent, _SCHEMA, source], check=True)
        path.with_suffix(".bin").replace(path)


def _chain(count: int) -> Sketch:
    """Residual blocks that all read one mask."""
    model = Sketch()
    x, mask = model.input(), model.input()
    for _ in range(count // 3):
        x = model.op("ADD", [x, model.op("TANH", [model.op("MUL", [x, mask])])])
    model.output(x)
    return model


def _fan(count: int) -> Sketch:
    """Without names, which leaves `compare` only the structure to go by."""
    model = Sketch(named=False)
    x = model.input()
    branches = [model.op("TANH", [x]) for _ in range(count)]
    model.output(model.op("CONCATENATION", branches, (count, 4), "ConcatenationOptions"))
    return model


def _inputs(count: int) -> Sketch:
    model = Sketch()
    for _ in range(count):
        model.output(model.op("TANH", [model.input()]))
    ports = {side: [{"name": f"{side}_{tensor}", "tensor_index": tensor} for tensor in model.graphs[0][side]]
             for side in ("inputs", "outputs")}
    model.signatures.append({"signature_key": "serve", **ports})
    return model


def _subgraphs(count: int) -> Sketch:
    model = Sketch()
    x = model.input()
    condition = model.tensor([1], "BOOL", b"\1")
    for branch in range(1, count, 2):
        x = model.op("IF", [condition, x], _ROW, "IfOptions", then_subgraph_index=branch,
                     else_subgraph_index=branch + 1)
    model.output(x)
    for _ in range(count):
        model.subgraph()
        model.output(model.op("TANH", [model.input()]))
    return model


def unet(side: int) -> Sketch:
    """Three levels down and up again. At a side of 1,024, 1 GiB is live at once, and about 12 GiB is computed."""
    model = Sketch()

    def block(x: int, depth: int, extent: int, channels: int) -> int:
        shape = (1, extent, extent, channels)
        weights = [((index * 7) % 11 - 4.5) / (3 * depth) for index in range(channels * depth)]
        kernel = model.tensor((channels, 1, 1, depth), data=struct.pack(f"<{len(weights)}f", *weights))
        bias = model.tensor([channels], data=bytes(4 * channels))
        x = model.op("CONV_2D", [x, kernel, bias], shape, "Conv2DOptions", stride_w=1, stride_h=1)
        for _ in range(8):
            x = model.op("RELU", [model.op("MUL", [x, model.tensor([1], data=struct.pack("<f", 1.01))], shape)], shape)
        return x

    x, depth, extent, skips = model.input((1, side, side, 3)), 3, side, []
    for _ in range(3):
        skips.append(block(x, depth, extent, 64))
        depth, extent = 64, extent // 2
        x = model.op("MAX_POOL_2D", [skips[-1]], (1, extent, extent, 64), "Pool2DOptions", stride_w=2, stride_h=2,
                     filter_width=2, filter_height=2)
    for skip in reversed(skips):
        extent *= 2
        size = model.tensor([2], "INT32", struct.pack("<2i", extent, extent))
        x = model.op("RESIZE_NEAREST_NEIGHBOR", [x, size], (1, extent, extent, 64))
        x = model.op("CONCATENATION", [x, skip], (1, extent, extent, 128), "ConcatenationOptions", axis=3)
        x = block(x, 128, extent, 64)
    model.output(model.op("MEAN", [x, model.tensor([1], "INT32", struct.pack("<i", 3))], (1, side, side)))
    return model


# With the size that counts as 10x.
GRAPHS: dict[str, tuple[Callable[[int], Sketch], int]] = {
    "chain": (_chain, 30_000),
    "fan": (_fan, 30_000),
    "inputs": (_inputs, 10_000),
    "subgraphs": (_subgraphs, 10_000),
}
