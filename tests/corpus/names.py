"""Finding a source's name again in emitted code."""

import re
from collections.abc import Callable, Iterable


def plain(name: str) -> str:
    """Without the path before it, or the number and underscores that emitters add."""
    return re.sub(r"_\d+$", "", name.rpartition(".")[2]).strip("_")


def only_namesake[T](name: str, candidates: Iterable[T], name_of: Callable[[T], str]) -> T | None:
    """The candidate that emitted code calls `name`, if there is no doubt about it."""
    wanted = plain(name)
    found = [candidate for candidate in candidates if plain(name_of(candidate)) == wanted]
    return found[0] if wanted and len(found) == 1 else None
