"""ESSL 300 meets Firefox's WebGL 2, which is stricter than a driver."""

import contextlib
import functools
import tempfile
from dataclasses import dataclass
from pathlib import Path

import browser

from .. import tools
from ..artifact import Artifact

PREFERENCES = {"webgl.force-enabled": True, "gfx.x11-egl.force-enabled": True, "webgl.out-of-process": False}

# Takes pairs of a stage and its text, and returns the first complaint.
SCRIPT = """
const gl = (window.gl ??= document.createElement("canvas").getContext("webgl2"));
if (!gl || gl.isContextLost()) throw new Error("this browser has no WebGL 2");
gl.getSupportedExtensions().forEach((name) => gl.getExtension(name));
const program = gl.createProgram();
try {
  for (const [stage, text] of arguments) {
    const shader = gl.createShader(stage === "vertex" ? gl.VERTEX_SHADER : gl.FRAGMENT_SHADER);
    gl.attachShader(program, shader);
    gl.shaderSource(shader, text);
    gl.compileShader(shader);
    if (!gl.getShaderParameter(shader, gl.COMPILE_STATUS)) return gl.getShaderInfoLog(shader) || "no compile";
    gl.deleteShader(shader);
  }
  if (arguments.length === 1) return null;
  gl.linkProgram(program);
  return gl.getProgramParameter(program, gl.LINK_STATUS) ? null : gl.getProgramInfoLog(program) || "no link";
} finally {
  gl.deleteProgram(program);
}
"""


@dataclass
class WebGl:
    # Closes the browser.
    stack: contextlib.ExitStack

    @functools.cached_property
    def session(self) -> str:
        home = Path(self.stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
        # Without a display, only EGL can give it a context.
        environment = tools.environment(HOME=str(home), MOZ_WEBGL_FORCE_EGL="1", **tools.SOFTWARE_GL)
        firefox = tools.BIN / "FirefoxApp/firefox"
        log = self.stack.enter_context((home / "log").open("w"))
        session = self.stack.enter_context(browser.open_session(firefox, PREFERENCES, environment, log))
        page = home / "empty.html"
        page.write_text("<!doctype html>")
        browser.call(f"{session}/url", {"url": page.as_uri()})
        return session

    def complaint(self, artifact: Artifact) -> str | None:
        stages = [[stage.shader.stage, stage.text()] for stage in (artifact.partner, artifact) if stage]
        said: str | None = browser.call(f"{self.session}/execute/sync", {"script": SCRIPT, "args": stages})
        return said
