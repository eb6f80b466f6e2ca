"""Hands shaderd's GLSL to a real OpenGL driver, for the tests.

link ARTIFACT...: links the stages, and looks up every name that their layouts report.
dispatch ARTIFACT LAYOUT DATA: runs a compute shader with DATA in the binding `data`, and prints the bytes of `result`.
draw ARTIFACT: runs a fragment shader that writes a `uint` over a small square, and prints its pixels.
positions ARTIFACT...: draws one point, or a patch of one, with these stages, and prints their positions.
"""

import ctypes
import json
import os
import struct
import sys
from pathlib import Path
from typing import Any

os.environ.update(PYOPENGL_PLATFORM="egl", EGL_PLATFORM="surfaceless")

from OpenGL import EGL, GL  # noqa: E402

RESULT_BYTES = 1 << 16
SIDE = 16
WHOLE_SCREEN = "void main() { gl_Position = vec4(gl_VertexID == 1 ? 3 : -1, gl_VertexID == 2 ? 3 : -1, 0, 1); }"
STAGES = {
    "vertex": GL.GL_VERTEX_SHADER,
    "tess_control": GL.GL_TESS_CONTROL_SHADER,
    "tess_evaluation": GL.GL_TESS_EVALUATION_SHADER,
    "geometry": GL.GL_GEOMETRY_SHADER,
    "fragment": GL.GL_FRAGMENT_SHADER,
    "compute": GL.GL_COMPUTE_SHADER,
}
BLOCKS = {"uniform_buffer": GL.GL_UNIFORM_BLOCK, "storage_buffer": GL.GL_SHADER_STORAGE_BLOCK}


def make_context() -> None:
    display = EGL.eglGetDisplay(EGL.EGL_DEFAULT_DISPLAY)
    EGL.eglInitialize(display, None, None)
    EGL.eglBindAPI(EGL.EGL_OPENGL_API)
    version = [EGL.EGL_CONTEXT_MAJOR_VERSION, 4, EGL.EGL_CONTEXT_MINOR_VERSION, 5, EGL.EGL_NONE]
    context = EGL.eglCreateContext(display, EGL.EGLConfig(), EGL.EGL_NO_CONTEXT, (ctypes.c_int * 5)(*version))
    EGL.eglMakeCurrent(display, EGL.EGL_NO_SURFACE, EGL.EGL_NO_SURFACE, context)


def layout_of(artifact: str) -> dict[str, Any]:
    layout: dict[str, Any] = json.loads(Path(artifact + ".json").read_text())
    return layout


def link(artifacts: list[str], captured: bytes | None = None) -> int:
    program: int = GL.glCreateProgram()
    if captured:
        names = ctypes.cast((ctypes.c_char_p * 1)(captured), ctypes.POINTER(ctypes.POINTER(ctypes.c_char)))
        GL.glTransformFeedbackVaryings(program, 1, names, GL.GL_INTERLEAVED_ATTRIBS)
    for artifact in artifacts:
        shader = GL.glCreateShader(STAGES[layout_of(artifact)["stage"]])
        GL.glShaderSource(shader, Path(artifact).read_text())
        GL.glCompileShader(shader)
        assert GL.glGetShaderiv(shader, GL.GL_COMPILE_STATUS), (artifact, GL.glGetShaderInfoLog(shader))
        GL.glAttachShader(program, shader)
    GL.glLinkProgram(program)
    assert GL.glGetProgramiv(program, GL.GL_LINK_STATUS), (artifacts, GL.glGetProgramInfoLog(program))
    return program


def reported_names(layout: dict[str, Any]) -> list[tuple[int, str]]:
    used = {key: [item for item in layout[key] if item["used"]] for key in ("bindings", "uniforms", "push_constants")}
    names = [(BLOCKS.get(b["kind"], GL.GL_UNIFORM), b["gl_name"]) for b in used["bindings"] if b["kind"] != "sampler"]
    names += [(GL.GL_UNIFORM, item["name"]) for item in used["uniforms"] + layout["combined_samplers"]]
    for block in used["push_constants"]:
        names += [(GL.GL_UNIFORM, f"{block['gl_name']}.{m.get('gl_name', m['name'])}") for m in block["members"]]
    ends = {"vertex": (GL.GL_PROGRAM_INPUT, "inputs"), "fragment": (GL.GL_PROGRAM_OUTPUT, "outputs")}
    if layout["stage"] in ends:
        interface, key = ends[layout["stage"]]
        names += [(interface, varying["gl_name"]) for varying in layout[key] if varying["used"]]
    return names


def check_names(artifacts: list[str]) -> None:
    program = link(artifacts)
    for artifact in artifacts:
        for interface, name in reported_names(layout_of(artifact)):
            index = GL.glGetProgramResourceIndex(program, interface, name.encode())
            is_built_in = f"#define {name} gl_" in Path(artifact).read_text()
            assert is_built_in or index != GL.GL_INVALID_INDEX, f"the driver does not know `{name}` of {artifact}"
            print(name)


def dispatch(artifact: str, data: bytes) -> None:
    GL.glUseProgram(link([artifact]))
    buffers = dict(zip(("data", "result"), GL.glGenBuffers(2), strict=True))
    for binding in layout_of(artifact)["bindings"]:
        target = GL.GL_UNIFORM_BUFFER if binding["kind"] == "uniform_buffer" else GL.GL_SHADER_STORAGE_BUFFER
        contents = data if binding["name"] == "data" else bytes(RESULT_BYTES)
        GL.glBindBufferBase(target, binding["unit"], buffers[binding["name"]])
        GL.glBufferData(target, len(contents), contents, GL.GL_DYNAMIC_READ)
    GL.glDispatchCompute(1, 1, 1)
    GL.glMemoryBarrier(GL.GL_ALL_BARRIER_BITS)
    result = ctypes.create_string_buffer(RESULT_BYTES)
    GL.glGetNamedBufferSubData(buffers["result"], 0, RESULT_BYTES, result)
    sys.stdout.buffer.write(result.raw)


def prepare_to_draw() -> None:
    pixels = GL.glGenRenderbuffers(1)
    GL.glBindRenderbuffer(GL.GL_RENDERBUFFER, pixels)
    GL.glRenderbufferStorage(GL.GL_RENDERBUFFER, GL.GL_R32UI, SIDE, SIDE)
    GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, GL.glGenFramebuffers(1))
    GL.glFramebufferRenderbuffer(GL.GL_FRAMEBUFFER, GL.GL_COLOR_ATTACHMENT0, GL.GL_RENDERBUFFER, pixels)
    GL.glBindVertexArray(GL.glGenVertexArrays(1))
    GL.glViewport(0, 0, SIDE, SIDE)


def positions(artifacts: list[str]) -> None:
    GL.glUseProgram(link(artifacts, b"gl_Position"))
    prepare_to_draw()
    buffer = GL.glGenBuffers(1)
    GL.glBindBufferBase(GL.GL_TRANSFORM_FEEDBACK_BUFFER, 0, buffer)
    GL.glBufferData(GL.GL_TRANSFORM_FEEDBACK_BUFFER, RESULT_BYTES, bytes(RESULT_BYTES), GL.GL_DYNAMIC_READ)
    is_patch = any(layout_of(artifact)["stage"] == "tess_evaluation" for artifact in artifacts)
    GL.glPatchParameteri(GL.GL_PATCH_VERTICES, 1)
    GL.glBeginTransformFeedback(GL.GL_TRIANGLES if is_patch else GL.GL_POINTS)
    GL.glDrawArrays(GL.GL_PATCHES if is_patch else GL.GL_POINTS, 0, 1)
    GL.glEndTransformFeedback()
    result = ctypes.create_string_buffer(RESULT_BYTES)
    GL.glGetNamedBufferSubData(buffer, 0, RESULT_BYTES, result)
    print(json.dumps([position for position in struct.iter_unpack("4f", result.raw) if any(position)]))


def draw(artifact: str) -> None:
    fragment = Path(artifact).read_text()
    version = fragment.partition("\n")[0]
    program = GL.glCreateProgram()
    for stage, text in (("vertex", f"{version}\n{WHOLE_SCREEN}"), ("fragment", fragment)):
        shader = GL.glCreateShader(STAGES[stage])
        GL.glShaderSource(shader, text)
        GL.glCompileShader(shader)
        GL.glAttachShader(program, shader)
    GL.glLinkProgram(program)
    GL.glUseProgram(program)
    prepare_to_draw()
    GL.glDrawArrays(GL.GL_TRIANGLES, 0, 3)
    result = ctypes.create_string_buffer(SIDE * SIDE * 4)
    GL.glReadPixels(0, 0, SIDE, SIDE, GL.GL_RED_INTEGER, GL.GL_UNSIGNED_INT, result)
    sys.stdout.buffer.write(result.raw)


if __name__ == "__main__":
    make_context()
    if sys.argv[1] == "link":
        check_names(sys.argv[2:])
    elif sys.argv[1] == "draw":
        draw(sys.argv[2])
    elif sys.argv[1] == "positions":
        positions(sys.argv[2:])
    else:
        dispatch(sys.argv[2], Path(sys.argv[4]).read_bytes())
