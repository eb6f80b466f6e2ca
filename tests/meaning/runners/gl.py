"""GLSL and ESSL on Mesa's llvmpipe. Each job has a context of its own, which takes all its objects with it."""

import ctypes
import logging
import re
import struct

# This comes first, since it tells PyOpenGL to use EGL.
import gl_driver
from corpus.layout import Binding, NamedBlock, vector_of
from OpenGL import EGL, GL

from ..case import HEIGHT, WIDTH, Draw
from ..job import CannotRun, Job, Output, Wrong, is_written, texel_bytes

BUFFER_TARGETS = {"uniform_buffer": GL.GL_UNIFORM_BUFFER, "storage_buffer": GL.GL_SHADER_STORAGE_BUFFER}
SCALARS = {"float": GL.GL_FLOAT, "int": GL.GL_INT, "uint": GL.GL_UNSIGNED_INT}
FORMATS = {"float": GL.GL_RGBA32F, "uint": GL.GL_RGBA32UI}

logging.getLogger("OpenGL").setLevel(logging.ERROR)


def run(job: Job) -> Output:
    """This Mesa has only desktop contexts, which take ESSL too."""
    gl_driver.make_context()
    try:
        return execute(job)
    except GL.GLError as error:
        raise Wrong(f"Mesa: {error.baseOperation.__name__} fails with {error.err:#x}") from None
    finally:
        display, context = EGL.eglGetCurrentDisplay(), EGL.eglGetCurrentContext()
        EGL.eglMakeCurrent(display, EGL.EGL_NO_SURFACE, EGL.EGL_NO_SURFACE, EGL.EGL_NO_CONTEXT)
        EGL.eglDestroyContext(display, context)


def execute(job: Job) -> Output:
    program = link(job)
    GL.glUseProgram(program)
    version = job.stages[0].path.read_text().partition("\n")[0]
    # Later versions have each unit in the code, and setting it would hide one that is not the layout's.
    sets_units = version.startswith("#version 300")
    buffers = bind_buffers(job, program, sets_units)
    bind_textures(job, program, sets_units)
    for stage in job.stages:
        for block in stage.layout.push_constants:
            if block.used:
                set_push_constants(program, block, job.buffers[block.name])
    if job.draw:
        return Output(images=draw(job, job.draw, program, is_es=version.endswith(" es")))
    GL.glDispatchCompute(*job.groups)
    GL.glMemoryBarrier(GL.GL_ALL_BARRIER_BITS)
    written = [binding.name for _, binding in job.bindings() if is_written(binding)]
    return Output({name: read_buffer(buffers[name], len(job.buffers[name])) for name in written})


def link(job: Job) -> int:
    program: int = GL.glCreateProgram()
    for stage in job.stages:
        shader = GL.glCreateShader(gl_driver.STAGES[stage.layout.stage])
        version, _, rest = stage.path.read_text().partition("\n")
        GL.glShaderSource(shader, f"{version}\n{job.constant_macros()}{rest}")
        GL.glCompileShader(shader)
        if not GL.glGetShaderiv(shader, GL.GL_COMPILE_STATUS):
            raise complaint(GL.glGetShaderInfoLog(shader).decode())
        GL.glAttachShader(program, shader)
    GL.glLinkProgram(program)
    if not GL.glGetProgramiv(program, GL.GL_LINK_STATUS):
        raise complaint(GL.glGetProgramInfoLog(program).decode())
    return program


def complaint(log: str) -> Exception:
    if lacking := re.search(r"error: extension `(\w+)' unsupported", log):
        return CannotRun(f"Mesa lacks {lacking[1]}")
    return Wrong("Mesa: " + "\n".join(re.findall(r"error: (.*)", log) or [log]))


def make_buffer(target: int, data: bytes) -> int:
    buffer = int(GL.glGenBuffers(1))
    GL.glBindBuffer(target, buffer)
    GL.glBufferData(target, len(data), data, GL.GL_DYNAMIC_COPY)
    return buffer


def read_buffer(buffer: int, size: int) -> bytes:
    GL.glBindBuffer(GL.GL_COPY_READ_BUFFER, buffer)
    return ctypes.string_at(GL.glMapBufferRange(GL.GL_COPY_READ_BUFFER, 0, size, GL.GL_MAP_READ_BIT) or 0, size)


def bind_buffers(job: Job, program: int, sets_units: bool) -> dict[str, int]:
    buffers = {}
    for _, binding in job.bindings():
        if target := BUFFER_TARGETS.get(binding.kind):
            if binding.name not in buffers:
                buffers[binding.name] = make_buffer(target, job.buffers[binding.name])
            GL.glBindBufferBase(target, binding.unit or 0, buffers[binding.name])
            if sets_units:
                set_block_unit(program, binding)
    return buffers


def set_block_unit(program: int, binding: Binding) -> None:
    index = GL.glGetUniformBlockIndex(program, binding.gl_name)
    if index != GL.GL_INVALID_INDEX:
        GL.glUniformBlockBinding(program, index, binding.unit or 0)


def bind_textures(job: Job, program: int, sets_units: bool) -> None:
    pairs = [(c.name, c.unit, c.texture, c.sampler) for stage in job.stages for c in stage.layout.combined_samplers]
    whole = [binding for _, binding in job.bindings() if binding.kind == "combined_image_sampler"]
    pairs += [(binding.gl_name or "", binding.unit or 0, binding.name, binding.name) for binding in whole]
    for name, unit, texture, sampler in pairs:
        GL.glActiveTexture(GL.GL_TEXTURE0 + unit)
        GL.glBindTexture(GL.GL_TEXTURE_2D, GL.glGenTextures(1))
        texels = job.textures[texture]
        GL.glTexImage2D(GL.GL_TEXTURE_2D, 0, GL.GL_RGBA8, 2, 1, 0, GL.GL_RGBA, GL.GL_UNSIGNED_BYTE, texels)
        wrap = GL.GL_REPEAT if job.samplers.get(sampler) else GL.GL_CLAMP_TO_EDGE
        GL.glTexParameteri(GL.GL_TEXTURE_2D, GL.GL_TEXTURE_WRAP_S, wrap)
        GL.glTexParameteri(GL.GL_TEXTURE_2D, GL.GL_TEXTURE_MIN_FILTER, GL.GL_NEAREST)
        GL.glTexParameteri(GL.GL_TEXTURE_2D, GL.GL_TEXTURE_MAG_FILTER, GL.GL_NEAREST)
        if sets_units:
            GL.glUniform1i(GL.glGetUniformLocation(program, name), unit)


def set_push_constants(program: int, block: NamedBlock, data: bytes) -> None:
    """Their members must be scalars or vectors."""
    for member in block.members:
        set_uniform(program, f"{block.gl_name}.{member.gl_name or member.name}", member.type, data[member.offset :])


def set_uniform(program: int, name: str, type_name: str, data: bytes) -> None:
    vector = vector_of(type_name)
    assert vector
    code, suffix = {"float": ("f", "f"), "int": ("i", "i"), "uint": ("I", "ui")}[vector.kind]
    numbers = struct.unpack_from(f"<{vector.length}{code}", data)
    getattr(GL, f"glUniform{vector.length}{suffix}")(GL.glGetUniformLocation(program, name), *numbers)


def draw(job: Job, call: Draw, program: int, is_es: bool) -> dict[int, bytes]:
    GL.glBindVertexArray(GL.glGenVertexArrays(1))
    for given in job.inputs:
        buffer = make_buffer(GL.GL_ARRAY_BUFFER, given.data)
        GL.glEnableVertexAttribArray(given.location)
        GL.glBindVertexBuffer(given.location, buffer, 0, 16)
        if given.attribute.scalar == "float":
            GL.glVertexAttribFormat(given.location, 4, GL.GL_FLOAT, False, 0)
        else:
            GL.glVertexAttribIFormat(given.location, 4, SCALARS[given.attribute.scalar], 0)
    bases = {"SPIRV_Cross_BaseVertex": call.first_vertex, "SPIRV_Cross_BaseInstance": call.first_instance}
    for uniform in (uniform for stage in job.stages for uniform in stage.layout.uniforms):
        if uniform.name not in bases:
            raise Wrong(f"layout: the host is to set `{uniform.name}`, which the source does not declare")
        set_uniform(program, uniform.name, uniform.type, struct.pack("<i", bases[uniform.name]))

    drawn = make_framebuffer(call, call.samples)
    GL.glViewport(0, 0, WIDTH, HEIGHT)
    arguments = (GL.GL_TRIANGLES, call.first_vertex, call.vertices, call.instances)
    if is_es:
        # It has no call that takes a first instance.
        GL.glDrawArraysInstanced(*arguments)
    else:
        GL.glDrawArraysInstancedBaseInstance(*arguments, call.first_instance)
    if call.samples > 1:
        resolved = make_framebuffer(call, 1)
        GL.glBindFramebuffer(GL.GL_READ_FRAMEBUFFER, drawn)
        GL.glBlitFramebuffer(0, 0, WIDTH, HEIGHT, 0, 0, WIDTH, HEIGHT, GL.GL_COLOR_BUFFER_BIT, GL.GL_NEAREST)
        GL.glBindFramebuffer(GL.GL_READ_FRAMEBUFFER, resolved)
    return {location: read_pixels(call, location) for location in call.targets}


def make_framebuffer(call: Draw, samples: int) -> int:
    framebuffer = int(GL.glGenFramebuffers(1))
    GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, framebuffer)
    attachments = [GL.GL_NONE] * (max(call.targets) + 1)
    for location, scalar in call.targets.items():
        attachments[location] = GL.GL_COLOR_ATTACHMENT0 + location
        image = GL.glGenRenderbuffers(1)
        GL.glBindRenderbuffer(GL.GL_RENDERBUFFER, image)
        texels = GL.GL_RGBA8 if call.samples > 1 else FORMATS[scalar]
        GL.glRenderbufferStorageMultisample(GL.GL_RENDERBUFFER, samples if samples > 1 else 0, texels, WIDTH, HEIGHT)
        GL.glFramebufferRenderbuffer(GL.GL_FRAMEBUFFER, attachments[location], GL.GL_RENDERBUFFER, image)
    GL.glDrawBuffers(len(attachments), attachments)
    GL.glClear(GL.GL_COLOR_BUFFER_BIT)
    return framebuffer


def read_pixels(call: Draw, location: int) -> bytes:
    scalar = call.targets[location]
    pixels = ctypes.create_string_buffer(WIDTH * HEIGHT * texel_bytes(call))
    channels = GL.GL_RGBA if scalar == "float" else GL.GL_RGBA_INTEGER
    GL.glReadBuffer(GL.GL_COLOR_ATTACHMENT0 + location)
    GL.glReadPixels(0, 0, WIDTH, HEIGHT, channels, GL.GL_UNSIGNED_BYTE if call.samples > 1 else SCALARS[scalar], pixels)
    return pixels.raw
