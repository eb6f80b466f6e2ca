"""NVIDIA's run-time compiler, which needs no GPU."""

import ctypes
import functools

from ..reading import Rejected
from ..tools import KEPT, PREFIX, SLANGPY


@functools.cache
def library() -> ctypes.CDLL:
    # It looks for this one by name alone, and so finds it only if it is loaded.
    ctypes.CDLL(str(min((PREFIX / "lib").glob("libnvrtc-builtins.so.*"))))
    return ctypes.CDLL(str(PREFIX / "lib/libnvrtc.so.13"))


def options(code: str) -> list[str]:
    """A host defines these macros for the code that needs them, as Slang does when it runs NVRTC itself."""
    found = ["-std=c++17", "-arch=compute_90", "-w"]
    if "__half" in code:
        found += ["-DSLANG_CUDA_ENABLE_HALF", f"--use-bundled-headers={KEPT / 'cuda-headers'}"]
    if "optix" in code.lower():
        found += ["-DSLANG_CUDA_ENABLE_OPTIX", f"-I{max((SLANGPY / 'optix').iterdir())}"]
    return found


def compile_to_ptx(text: str, arguments: list[str]) -> str:
    nvrtc, program, size = library(), ctypes.c_void_p(), ctypes.c_size_t()
    if nvrtc.nvrtcCreateProgram(ctypes.byref(program), text.encode(), b"shader.cu", 0, None, None):
        raise RuntimeError("NVRTC can't create a program")
    try:
        encoded = (ctypes.c_char_p * len(arguments))(*(argument.encode() for argument in arguments))
        failed = nvrtc.nvrtcCompileProgram(program, len(arguments), encoded)
        what = "ProgramLog" if failed else "PTX"
        getattr(nvrtc, f"nvrtcGet{what}Size")(program, ctypes.byref(size))
        output = ctypes.create_string_buffer(size.value)
        getattr(nvrtc, f"nvrtcGet{what}")(program, output)
    finally:
        nvrtc.nvrtcDestroyProgram(ctypes.byref(program))
    if failed:
        raise Rejected(f"NVRTC: {output.value.decode()}")
    return output.value.decode()
