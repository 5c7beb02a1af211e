"""Writes the seeds of each fuzz target into FOLDER/<target>/, from the project's own fixtures.

  make_seeds.py FOLDER
"""
import gzip
import io
import json
import pathlib
import struct
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from collections.abc import Iterator

import numpy as np

ROOT = pathlib.Path(__file__).resolve().parents[2]
CONDITIONS = [b"nan", b"saturation or absmax > 1e4", b"min <= -2.5 and zeros != 10% || mean = +3 && saturated >= 0"]
TABLES = ["1,2,3\n4,5,6\n", "sep=;\r\nx;y\r\n1,5;2e3\r\n-3,25;nan\r\n", '# note\n[[1, 2], [3, "4"]]', "0 cat\n2 dog\n",
          "\ta\tb\tc\n0\t1.5\t2\t3\n1\t4\t5\t-inf\n", "array([0x10, 1_000, 5%, true], dtype=float32)"]


def kernel_models() -> Iterator[bytes]:
    """Each model with its inputs after it, the first one last, where the model target looks for them."""
    for path in sorted(ROOT.glob("tests/data/kernels/*.npz")):
        archive = np.load(path)
        data = archive["bytes"].tobytes()
        for case in json.loads(archive["index"].tobytes()):
            ranges = [case["model"], *(tensor["bytes"] for tensor in reversed(case["inputs"]))]
            yield b"".join(data[offset:offset + size] for offset, size in ranges)


def flex_options(op: bytes, attributes: dict[bytes, bytes]) -> bytes:
    """A FlexBuffer vector of the name and the NodeDef, with one-byte lengths and offsets."""
    node_def = field(2, op) + b"".join(field(5, field(1, name) + field(2, value)) for name, value in attributes.items())
    strings = b"".join(bytes([len(text)]) + text + b"\0" for text in (op, node_def))
    string_type, vector_type = 5 << 2, 10 << 2
    return strings + bytes([2, len(strings), len(node_def) + 3, string_type, string_type, 4, vector_type, 1])


def field(number: int, content: bytes) -> bytes:
    return bytes([number << 3 | 2, len(content)]) + content


def node_defs() -> Iterator[bytes]:
    shape = field(2, b"\x08\x02") + field(2, b"\x08\x03")
    yield flex_options(b"Erf", {b"T": b"\x30\x01", b"n": b"\x18\x05", b"f": b"\x25\0\0\x80\x3f", b"b": b"\x28\x01"})
    yield flex_options(b"Pool", {b"k": field(1, field(3, b"\1\2\2\1")), b"p": field(2, b"SAME"), b"s": field(7, shape)})
    yield flex_options(b"Call", {b"f": field(10, field(1, b"body") + field(2, field(1, b"T") + field(2, b"\x30\x03"))),
                                 b"v": field(8, b"\x08\x01" + field(2, shape) + field(4, bytes(24)))})


def c_arrays(model: bytes) -> Iterator[bytes]:
    numbers = ", ".join(map(hex, model))
    text = "".join(f"\\x{byte:02x}" for byte in model)
    yield f"unsigned char m[] = {{{numbers}}};\nunsigned int m_len = {len(model)};\n".encode()
    yield f'#define N {len(model) + 1}\n/* a */ alignas(16) const char m[N] = "{text}"; // b\n'.encode()
    yield f"std::array<uint8_t, {len(model)}> m{{{{{numbers}}}}}; char c[] = {{'a', (char)-07}};".encode("utf-16")


def zipped(files: dict[str, bytes], method: int, large: bool = False) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name)
            entry.compress_type = method
            with archive.open(entry, "w", force_zip64=large) as file:
                file.write(content)
    return buffer.getvalue()


def tarred(name: str, content: bytes) -> bytes:
    entry = tarfile.TarInfo(name)
    entry.size = len(content)
    return entry.tobuf() + content


def litertlm(model: bytes) -> bytes:
    start = 256
    role = {"key": "model_type", "value_type": "StringValue", "value": {"value": "decode"}}
    section = {"data_type": "TFLiteModel", "begin_offset": start, "end_offset": start + len(model), "items": [role]}
    with tempfile.TemporaryDirectory() as folder:
        source = pathlib.Path(folder, "header.json")
        source.write_text(json.dumps({"section_metadata": {"objects": [section]}}))
        subprocess.run(["flatc", "--no-warnings", "-b", "-o", folder, ROOT / "core/model/schema/litertlm.fbs", source],
                       check=True)
        header = source.with_suffix(".bin").read_bytes()
    return (b"LITERTLM" + struct.pack("<3Q", 1, 0, 32 + len(header)) + header).ljust(start, b"\0") + model


def containers(model: bytes) -> Iterator[bytes]:
    stored = zipped({"a.tflite": model, "labels.txt": b"cat\n"}, zipfile.ZIP_STORED, large=True)
    yield stored
    yield zipped({"a.tflite": model, "inner.task": stored}, zipfile.ZIP_DEFLATED)
    yield gzip.compress(model, mtime=0)
    yield tarred("a.tflite", model)
    yield tarred("folder/" * 20 + "a.tflite", model)
    yield litertlm(model)


def arrays() -> Iterator[bytes]:
    for number, dtype in enumerate(["<f4", ">f8", "<f2", "|i1", ">u2", "<i8", "|b1", ">c8", "|S3", "<U2"]):
        values = np.arange(6).reshape(1, 2, 3).astype(dtype, order="F" if number % 2 else "C")
        buffer = io.BytesIO()
        np.lib.format.write_array(buffer, values, version=(1 + number % 3, 0))  # type: ignore[no-untyped-call]
        yield buffer.getvalue()


def files(pattern: str) -> list[bytes]:
    return [path.read_bytes() for path in sorted(ROOT.glob(pattern))]


def main() -> None:
    if len(sys.argv) != 2:
        raise SystemExit(__doc__)
    models = list(kernel_models())
    smallest = min(models, key=len)
    seeds = {
        "model": models + files("resources/samples/*.tflite"),
        "node_def": node_defs(),
        "c_array": c_arrays(smallest),
        "container": containers(smallest),
        "npy": arrays(),
        "csv": [table.encode(encoding) for table in TABLES for encoding in ("utf-8", "utf-16")],
        "condition": CONDITIONS,
        "workspace": files("tests/data/workspaces/*.tensorstep"),
    }
    for target, contents in seeds.items():
        folder = pathlib.Path(sys.argv[1], target)
        folder.mkdir(parents=True, exist_ok=True)
        for number, content in enumerate(contents):
            (folder / f"seed_{number:04}").write_bytes(content)


if __name__ == "__main__":
    main()
