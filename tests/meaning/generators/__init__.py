"""Each kind of case has a module. Its expected values follow from the language's specification, and from no output."""

import itertools
import random
from collections.abc import Callable

from ..case import Case
from . import built_ins, constants, functions, interpolation, matrices, packing, placement, scopes, shared_file

KINDS: dict[str, Callable[[random.Random, str], Case]] = {
    "functions": functions.generate,
    "built_ins": built_ins.generate,
    "interpolation": interpolation.generate,
    "matrices": matrices.generate,
    "packing": packing.generate,
    "placement": placement.generate,
    "constants": constants.generate,
    "scopes": scopes.generate,
    "shared_file": shared_file.generate,
}
# Kinds with more to choose from get more of the cases.
SHARES = {"functions": 3, "packing": 2}


def generate(kinds: list[str], languages: list[str], seed: int, count: int) -> list[Case]:
    turns = [(kind, turn) for kind in kinds for turn in range(SHARES.get(kind, 1))]
    names = (
        f"{kind}_{language}_{seed}_{lap * SHARES.get(kind, 1) + turn}"
        for lap in itertools.count()
        for language in languages
        for kind, turn in turns
    )
    return [named(name) for name in itertools.islice(names, count)]


def named(name: str) -> Case:
    """A name is all that a case depends on."""
    kind, language, _, _ = name.rsplit("_", 3)
    case = KINDS[kind](random.Random(name), language)
    case.name = name
    return case
