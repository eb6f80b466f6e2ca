"""A project, and the variants of it that are being followed."""

import ctypes
import math
import os
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from . import _build
from ._layout import Layout
from ._native import CUpdate, CVariant, Error, Handle, StrPath, c_text, checked, executable, interruptibly, library
from ._values import (
    Shader,
    Sources,
    Update,
    Value,
    Variant,
    as_variant,
    c_sources,
    c_variant,
    copy_shader,
    define_arguments,
    take_shader,
)

POLL_SECONDS = 0.005


def connect(path: Path) -> Handle:
    return Handle(library().shaderd_open_using(c_text(path), c_text(executable())), library().shaderd_close)


class Project:
    """The project whose manifest is `path`, or is in or above that folder. Opening it starts the daemon if need be."""

    def __init__(self, path: StrPath = ".") -> None:
        self._path = Path(path).absolute()
        self._handle = connect(self._path)

    def build(
        self,
        *shaders: str,
        targets: Sequence[str] = (),
        out: StrPath | None = None,
        defines: Mapping[str, Value] | None = None,
        check: bool = True,
    ) -> _build.BuildSummary:
        """Brings the output folder up to date. If a variant fails, it raises `BuildError` unless `check` is false."""
        return _build.build(self._arguments(shaders, targets, out, defines), check)

    def pack(
        self,
        *shaders: str,
        targets: Sequence[str] = (),
        out: StrPath | None = None,
        defines: Mapping[str, Value] | None = None,
        to: StrPath | None = None,
        zstd: bool = False,
    ) -> dict[str, Path]:
        """Builds, writes or overwrites a pack for each target, and returns their paths by target.

        `to` is a folder, or one target's file if it has an extension. The default is the output folder.
        """
        arguments = self._arguments(shaders, targets, out, defines)
        _build.build(arguments, check=True)
        flags = ["--zstd"] if zstd else []
        if to is not None:
            flags.append(f"--output={os.fspath(to)}")
        packs = _build.output_of(["pack", *flags, *arguments])["packs"]
        return {pack["target"]: Path(pack["path"]).absolute() for pack in packs}

    def get(self, variant: Variant | str, *, sources: Sources | None = None) -> Shader:
        """One variant as its sources are now. With `sources`, its shader may be the path of one of those."""

        def get() -> Shader:
            name = c_variant(as_variant(variant))
            with self._handle.use() as client:
                if sources is None:
                    return take_shader(library().shaderd_get(client, name))
                return take_shader(library().shaderd_get_with(client, name, c_sources(sources)))

        return interruptibly(get)

    def layout(self, variant: Variant | str) -> Layout:
        """The layout of a variant, or the merged layout of a program's stages."""
        name = as_variant(variant)
        arguments = [f"-D{axis}={value}" for axis, value in name.permutation.items()]
        arguments += [f"--target={name.target}", f"--entry={name.entry}"]
        layout: Layout = _build.output_of(["layout", self._location(), *arguments, "--", name.shader])
        return layout

    def subscribe(self, *variants: Variant | str) -> "Subscription":
        """Follows these variants. The first update has their code as it is now."""
        subscription = Subscription(connect(self._path))
        subscription.add(*variants)
        return subscription

    def close(self) -> None:
        """The daemon goes on running, and so do the subscriptions."""
        self._handle.close()

    def __enter__(self) -> "Project":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _location(self) -> str:
        with self._handle.use():
            return f"-C{self._path}" if self._path.is_dir() else f"--manifest={self._path}"

    def _arguments(
        self, shaders: Sequence[str], targets: Sequence[str], out: StrPath | None, defines: Mapping[str, Value] | None
    ) -> list[str]:
        arguments = [self._location()]
        arguments += [f"--target={target}" for target in ([targets] if isinstance(targets, str) else targets)]
        arguments += [f"--define={define}" for define in define_arguments(defines or {})]
        if out is not None:
            arguments.append(f"--out={os.fspath(out)}")
        return [*arguments, "--", *shaders]


class Subscription:
    """Variants that are being followed. Iterating over it waits for each update. Use it from one thread at a time."""

    def __init__(self, handle: Handle) -> None:
        self._handle = handle
        self._ids: dict[Variant | str, int] = {}

    def add(self, *variants: Variant | str) -> None:
        """Follows more variants. Pass a program's stages in one call, so that their first code comes together."""
        new = [variant for variant in dict.fromkeys(variants) if variant not in self._ids]
        names = (CVariant * len(new))(*(c_variant(as_variant(variant)) for variant in new))
        ids = (ctypes.c_uint32 * len(new))()
        with self._handle.use() as client:
            checked(library().shaderd_subscribe(client, names, len(new), ids))
        self._ids.update(zip(new, ids, strict=True))

    def supply(self, variant: Variant | str, sources: Sources) -> None:
        """Follows a variant that is built with these sources, in place of any earlier ones."""
        with self._handle.use() as client:
            if variant in self._ids:
                checked(library().shaderd_supply(client, self._ids[variant], c_sources(sources)))
                return
            name, new_id = c_variant(as_variant(variant)), ctypes.c_uint32()
            checked(library().shaderd_subscribe_with(client, name, c_sources(sources), new_id))
        self._ids[variant] = new_id.value

    def remove(self, variant: Variant | str) -> None:
        if variant not in self._ids:
            raise Error(f"{variant} is not being followed")
        with self._handle.use() as client:
            library().shaderd_unsubscribe(client, self._ids.pop(variant))

    def poll(self, timeout: float | None = 0) -> Update | None:
        """All that has changed since the last update, or `None` if nothing does within `timeout` seconds.

        With a `timeout` of `None`, it waits for as long as that takes.
        """
        deadline = math.inf if timeout is None else time.monotonic() + timeout
        while True:
            with self._handle.use() as client:
                update = library().shaderd_poll(client)
            if update:
                try:
                    return self._copy(update.contents)
                finally:
                    library().shaderd_free_update(update)
            if time.monotonic() >= deadline:
                return None
            time.sleep(POLL_SECONDS)

    def close(self) -> None:
        self._handle.close()

    def __iter__(self) -> Iterator[Update]:
        while update := self.poll(None):
            yield update

    def __enter__(self) -> "Subscription":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _copy(self, update: CUpdate) -> Update:
        # A change to a variant that has been removed may still come.
        variants = {number: variant for variant, number in self._ids.items()}
        changes = [each.contents for each in update.shaders[: update.shader_count] if each.contents.id in variants]
        return Update(
            generation=update.generation,
            shaders={variants[change.id]: copy_shader(change) for change in changes},
            new_layouts={variants[change.id] for change in changes if change.layout_changed},
            failed={variants[number] for number in update.failed[: update.failed_count] if number in variants},
            diagnostics=update.diagnostics.decode(),
        )
