"""Links a model that was compiled under the name `net`, and calls it through its C interface."""

import ctypes
import subprocess
from ctypes import byref, c_char_p, c_int, c_size_t, c_uint64, c_void_p
from pathlib import Path

import numpy as np
from devices import Host
from packed import RUNTIME, Case
from seeded import STORAGE, widen


class Options(ctypes.Structure):
    """The fields of `graft_options`, as far as `pointers`."""

    _fields_ = [
        ("size", c_size_t),
        ("threads", c_int),
        ("memory", c_void_p),
        ("memory_size", c_size_t),
        ("parallel_for", c_void_p),
        ("parallel_context", c_void_p),
        ("seed", c_uint64),
        ("next_batch", c_void_p),
        ("summary", c_void_p),
        ("callback_context", c_void_p),
        ("stream", c_void_p),
        ("device", c_int),
        ("pointers", c_int),
    ]


def link(code: Path, runtime: Path) -> Path:
    library = code.with_suffix(".so")
    command = ["cc", "-shared", "-o", str(library), str(code), "-u", "graft_last_error", str(runtime)]
    subprocess.run([*command, "-lm", "-pthread"], check=True)
    return library


def build(case: Case, folder: Path, work: Path) -> Path:
    """Makes a shared library in `work` from a case of the bundle in `folder`."""
    code = work / f"{case.name}.o"
    case.unpack(folder, code)
    library = link(code, folder / RUNTIME)
    code.unlink()
    return library


class Instance:
    """An instance with its own tensors in `place`, which it releases at the end of a `with` block."""

    def __init__(self, library: Path, case: Case, place: Host) -> None:
        self.library, self.case, self.place = ctypes.CDLL(str(library.resolve())), case, place
        self.library.graft_last_error.restype = c_char_p
        self.handle = c_void_p()
        options = Options(size=ctypes.sizeof(Options), stream=place.stream, pointers=place.pointers)
        self.require(self.library.net_create(byref(options), byref(self.handle)))
        self.output = np.empty(case.output[1], STORAGE[case.output[0]])
        self.addresses = [place.allocate(array.nbytes) for array in (*case.inputs[0], self.output)]
        self.arguments = (self.handle, *map(c_void_p, self.addresses))
        self.feed(0)

    def __enter__(self) -> "Instance":
        return self

    def __exit__(self, failure: type | None, *_: object) -> None:
        if not failure:  # Cleaning up on a failed device would fail too, and hide the cause.
            self.library.net_destroy(self.handle)
            self.place.release()

    def require(self, status: int) -> None:
        if status:
            raise RuntimeError(f"status {status}: {self.library.graft_last_error().decode()}")

    def feed(self, turn: int) -> None:
        """Writes that turn's inputs, and fills the output with NaNs."""
        self.output.reshape(-1).view(np.uint8).fill(0xFF)
        arrays = (*self.case.inputs[turn % len(self.case.inputs)], self.output)
        for address, array in zip(self.addresses, arrays, strict=True):
            self.place.write(address, array)

    def run(self) -> None:
        """On a GPU's memory, this may only enqueue the work."""
        self.require(self.library.net_run(*self.arguments))

    def result(self) -> np.ndarray:
        self.place.read(self.addresses[-1], self.output)
        return widen(self.output, self.case.output[0])

    def parameter(self, name: str, size: int) -> np.ndarray:
        values = np.full(size, np.nan, np.float32)
        data = c_void_p(values.ctypes.data)
        self.require(self.library.net_get_parameter(self.handle, name.encode(), data, c_size_t(values.nbytes)))
        return values
