"""The client beside the command line, which other tests have compared with the compilers."""

import _thread
import json
import os
import signal
import subprocess
import tempfile
import threading
import time
import typing
import unittest
import unittest.mock
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import shaderd
from shaderd import Sources, Variant

MANIFEST = """
[[shader]]
name = "fill"
source = "fill.comp"
axes = { N = [1, 2], FOG = [false, true] }
exclude = [{ N = 2, FOG = false }]
"""

SOURCE = """#version 450
#include "value.glsl"
layout(binding = 3) buffer Data { int data; };
void main() { data = VALUE * N; }
"""

FOGGY = Variant("fill", {"N": 2, "FOG": True})
# Only reached when a test fails.
TIMEOUT = 60


class ClientTest(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory(prefix="é shaders ", ignore_cleanup_errors=True)
        self.addCleanup(folder.cleanup)
        self.root = Path(folder.name).resolve()
        self.write("shaderd.toml", MANIFEST)
        self.write("fill.comp", SOURCE)
        self.write("value.glsl", "#define VALUE 10\n")
        self.project = shaderd.Project(self.root)
        self.addCleanup(self.project.close)

    def write(self, name: str, text: str) -> None:
        (self.root / name).write_text(text, encoding="utf-8")

    def printed(self, arguments: str) -> bytes:
        command = [shaderd.executable(), "-C", str(self.root), *arguments.split()]
        return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=True).stdout

    def next_update(self, subscription: shaderd.Subscription) -> shaderd.Update:
        update = subscription.poll(TIMEOUT)
        assert update is not None
        return update

    def test_a_variant_has_the_code_and_the_layout_that_the_command_line_gives(self) -> None:
        shader = self.project.get(FOGGY)
        self.assertEqual(shader.code, self.printed("get fill -D N=2 -D FOG=true"))
        self.assertEqual(shader.layout, json.loads(self.printed("layout --json fill -D N=2 -D FOG=true")))
        self.assertEqual((shader.stage, shader.layout["bindings"][0]["binding"]), ("compute", 3))
        self.assertEqual(self.project.layout(FOGGY), shader.layout)
        self.assertEqual(self.project.get("fill").code, self.printed("get fill"))
        self.assertLessEqual(shader.layout.keys(), typing.get_type_hints(shaderd.Layout).keys())

    def test_a_build_counts_its_variants_and_raises_for_one_that_fails(self) -> None:
        summary = self.project.build(out=self.root / "out", targets=["spirv"], defines={"UNUSED": True})
        self.assertEqual((summary.variants, summary.changed, summary.failed), (3, 3, 0))
        self.assertEqual(len(list((self.root / "out/spirv").glob("*.spv"))), 3)

        self.write("value.glsl", "#define VALUE oops\n")
        with self.assertRaisesRegex(shaderd.BuildError, "fill.comp:4: error: 'oops'"):
            self.project.build("fill")
        with self.assertRaises(shaderd.BuildError):
            self.project.pack()
        self.assertEqual(self.project.build(check=False).diagnostics[0].line, 4)
        with self.assertRaisesRegex(shaderd.Error, "unknown shader `--help`"):
            self.project.build("--help")

    def test_a_bad_request_raises_and_leaves_the_project_usable(self) -> None:
        cases = {Variant("fil"): "did you mean `fill`", Variant("fill", {"N": 3}): "`3`", Variant("a\0"): "NUL"}
        for variant, message in cases.items():
            with self.assertRaisesRegex(shaderd.Error, message):
                self.project.get(variant)
        self.assertTrue(self.project.get("fill").code)
        self.project.close()
        with self.assertRaisesRegex(shaderd.Error, "closed"):
            self.project.get("fill")
        with self.assertRaisesRegex(shaderd.Error, "missing"):
            shaderd.Project(self.root / "missing")

    def test_an_argument_of_another_type_is_named(self) -> None:
        wrong: typing.Any = {"fill.comp": SOURCE}
        with self.assertRaisesRegex(TypeError, "expected a Variant or a shader's name, not dict"):
            self.project.get(wrong)
        with self.assertRaisesRegex(TypeError, r"expected Sources\(files\), not dict"):
            self.project.get("fill", sources=wrong)

    def test_sources_from_memory_give_what_the_same_files_would_on_several_threads(self) -> None:
        def get(value: int) -> bytes:
            return self.project.get("fill", sources=Sources({"value.glsl": "// é\n"}, defines={"VALUE": value})).code

        with ThreadPoolExecutor(4) as threads:
            codes = list(threads.map(get, range(8)))
        self.write("value.glsl", "#define VALUE 7\n")
        self.assertEqual((len(set(codes)), codes[7]), (8, self.printed("get fill")))

    def test_a_subscription_follows_edits_failures_and_supplied_text(self) -> None:
        with self.project.subscribe(FOGGY) as subscription:
            first = next(iter(subscription))
            self.assertEqual((first.shaders, first.new_layouts), ({FOGGY: self.project.get(FOGGY)}, {FOGGY}))
            self.assertIsNone(subscription.poll())

            self.write("value.glsl", "#define VALUE oops\n")
            broken = self.next_update(subscription)
            self.assertEqual((broken.shaders, broken.failed), ({}, {FOGGY}))
            self.assertIn("fill.comp:4", broken.diagnostics)

            subscription.supply(FOGGY, Sources({"value.glsl": "#define VALUE 11\n"}))
            while not (update := self.next_update(subscription)).shaders:
                pass
            self.write("value.glsl", "#define VALUE 11\n")
            self.assertEqual((update.shaders, update.new_layouts), ({FOGGY: self.project.get(FOGGY)}, set()))

    def test_an_update_names_a_variant_as_its_subscriber_did(self) -> None:
        with self.project.subscribe("fill") as subscription:
            self.assertEqual(self.next_update(subscription).shaders, {"fill": self.project.get("fill")})

    def test_ctrl_c_interrupts_a_compile(self) -> None:
        # The preprocessor would take the whole time limit over this.
        macros = "".join(f"#define M{level} M{level - 1} M{level - 1}\n" for level in range(1, 60))
        endless = f"#define M0\n{macros}#define BOMB() M59\n#define CALL(f) f()\n#define VALUE CALL(BOMB)\n"
        self.addCleanup(self.printed, "daemon stop")
        # A shell's background job ignores Ctrl-C.
        self.addCleanup(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.default_int_handler))
        threading.Timer(0.3, _thread.interrupt_main).start()
        started = time.monotonic()
        with self.assertRaises(KeyboardInterrupt):
            self.project.get("fill", sources=Sources({"value.glsl": endless}))
        self.assertLess(time.monotonic() - started, TIMEOUT)

    def test_a_pack_lists_and_gives_its_variants_and_damage_is_an_error(self) -> None:
        for zstd in (False, True):
            path = self.project.pack(zstd=zstd, to=self.root / f"{zstd}.pack")["spirv"]
            self.assertEqual(path, self.root / f"{zstd}.pack")
            with shaderd.Pack(path) as pack:
                settings = [(each.permutation["N"], each.permutation["FOG"]) for each in pack.variants()]
                self.assertEqual(sorted(settings), [("1", "false"), ("1", "true"), ("2", "true")])
                for variant in pack.variants():
                    self.assertEqual(pack.get(variant), self.project.get(variant))
                with self.assertRaisesRegex(shaderd.Error, "excluded"):
                    pack.get(Variant("fill", {"N": 2}))
        path.write_bytes(path.read_bytes()[:-1])
        with self.assertRaisesRegex(shaderd.Error, "truncated"):
            shaderd.Pack(path)

    def test_a_project_from_another_process_is_refused_and_does_not_hang(self) -> None:
        with unittest.mock.patch("os.getpid", return_value=os.getpid() + 1):
            with self.assertRaisesRegex(shaderd.Error, "another process"):
                self.project.get("fill")
