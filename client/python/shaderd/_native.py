"""The program and the C library that come with this package. shaderd.h documents the library."""

import ctypes
import functools
import importlib.metadata
import os
import sys
import threading
import weakref
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from ctypes import POINTER, c_bool, c_char_p, c_size_t, c_uint32, c_uint64, c_void_p
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")

StrPath = str | os.PathLike[str]

PROGRAM_NAMES = ("shaderd", "shaderd.exe")
LIBRARY_NAMES = {"win32": "shaderd_client.dll", "darwin": "libshaderd_client.dylib"}


class Error(Exception):
    """A shader does not compile, a name is unknown, or the daemon or a pack can't be used."""


class CVariant(ctypes.Structure):
    _fields_ = [
        ("shader", c_char_p),
        ("permutation", POINTER(c_char_p)),
        ("permutation_count", c_size_t),
        ("target", c_char_p),
        ("entry", c_char_p),
    ]


class CShader(ctypes.Structure):
    _fields_ = [
        ("code", c_void_p),
        ("code_size", c_size_t),
        ("stage", c_char_p),
        ("entry_point", c_char_p),
        ("layout_json", c_char_p),
        ("digest", c_char_p),
        ("id", c_uint32),
        ("layout_changed", c_bool),
    ]


class CUpdate(ctypes.Structure):
    _fields_ = [
        ("generation", c_uint64),
        ("shaders", POINTER(POINTER(CShader))),
        ("shader_count", c_size_t),
        ("failed", POINTER(c_uint32)),
        ("failed_count", c_size_t),
        ("diagnostics", c_char_p),
    ]


class CFile(ctypes.Structure):
    _fields_ = [("path", c_char_p), ("text", c_char_p)]


class CSources(ctypes.Structure):
    _fields_ = [
        ("files", POINTER(CFile)),
        ("file_count", c_size_t),
        ("defines", POINTER(c_char_p)),
        ("define_count", c_size_t),
        ("stage", c_char_p),
    ]


@functools.cache
def library() -> ctypes.CDLL:
    loaded = ctypes.CDLL(str(Path(__file__).with_name(LIBRARY_NAMES.get(sys.platform, "libshaderd_client.so"))))
    variant, sources, shader, update = POINTER(CVariant), POINTER(CSources), POINTER(CShader), POINTER(CUpdate)

    def declare(name: str, result: type | None, *parameters: type) -> None:
        function = getattr(loaded, f"shaderd_{name}")
        function.restype, function.argtypes = result, parameters

    declare("open_using", c_void_p, c_char_p, c_char_p)
    declare("close", None, c_void_p)
    declare("get", shader, c_void_p, variant)
    declare("get_with", shader, c_void_p, variant, sources)
    declare("subscribe", c_bool, c_void_p, variant, c_size_t, POINTER(c_uint32))
    declare("subscribe_with", c_bool, c_void_p, variant, sources, POINTER(c_uint32))
    declare("supply", c_bool, c_void_p, c_uint32, sources)
    declare("unsubscribe", None, c_void_p, c_uint32)
    declare("poll", update, c_void_p)
    declare("reader_open", c_void_p, c_char_p)
    declare("reader_close", None, c_void_p)
    declare("reader_get", shader, c_void_p, variant)
    declare("reader_variants_json", c_char_p, c_void_p)
    declare("free_shader", None, shader)
    declare("free_update", None, update)
    declare("last_error", c_char_p)
    return loaded


def executable() -> str:
    """The `shaderd` that this client runs: the one in SHADERD_BIN, or else the one that was installed with it."""
    return os.environ.get("SHADERD_BIN") or installed_program()


@functools.cache
def installed_program() -> str:
    # The environment need not be activated, so it may not be on PATH.
    files = (file for each in importlib.metadata.distributions(name="shaderd") for file in each.files or [])
    listed = [Path(str(file.locate())) for file in files if file.name in PROGRAM_NAMES]
    # `pip install --target` moves it after it has written that list.
    beside = [Path(__file__).parents[1] / "bin" / name for name in PROGRAM_NAMES]
    return next((str(path.resolve()) for path in beside + listed if path.is_file()), "shaderd")


def interruptibly(call: Callable[[], T]) -> T:
    """Python handles Ctrl-C only between its own instructions, so a long call of the library gets another thread."""
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(call())
        except BaseException as error:
            outcome.set_exception(error)

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    # On Windows, a wait with no time-out can't be interrupted either.
    while thread.is_alive():
        thread.join(0.1)
    return outcome.result()


def checked(result: T) -> T:
    """A function of the library fails by returning NULL or false."""
    if not result:
        raise Error(without_severity(library().shaderd_last_error().decode()))
    return result


def without_severity(message: str) -> str:
    """The exception's name says that already."""
    return message.strip().removeprefix("shaderd: ").removeprefix("error: ")


def c_text(text: StrPath) -> bytes:
    encoded = os.fspath(text).encode()
    if b"\0" in encoded:
        raise Error("a name or a source holds a NUL character")
    return encoded


def free_unless_forked(free: Callable[[int], None], pointer: int, process: int) -> None:
    if process == os.getpid():
        free(pointer)


class Handle:
    """An object of the library. It is freed once it has been closed or dropped, and no thread is using it."""

    def __init__(self, pointer: int, free: Callable[[int], None]) -> None:
        self._pointer = checked(pointer)
        self._free = weakref.finalize(self, free_unless_forked, free, pointer, os.getpid())
        self._free.atexit = False
        self._lock = threading.Lock()
        self._users = 0
        self._is_closed = False
        self._process = os.getpid()

    @contextmanager
    def use(self) -> Iterator[int]:
        # The library's thread is not in a forked process, where a call would wait for ever.
        if self._process != os.getpid():
            raise Error("it was opened in another process; open it again in this one")
        with self._lock:
            if self._is_closed:
                raise Error("it has been closed")
            self._users += 1
        try:
            yield self._pointer
        finally:
            with self._lock:
                self._users -= 1
                self._free_if_unused()

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            self._free_if_unused()

    def _free_if_unused(self) -> None:
        if self._is_closed and self._users == 0:
            self._free()
