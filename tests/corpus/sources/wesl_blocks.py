"""Rewrites WESL's `@if(A) { one; two; }` around declarations as `@if(A) one; @if(A) two;`."""

import re
from collections.abc import Iterator

from ..judges.text import closing, without_comments

CONDITION = re.compile(r"\s*@(if|elif|else)\b\s*")
ENDS_WITH_BRACE = re.compile(r"\b(fn|struct)\s")


def flatten(text: str) -> str:
    return "\n".join(declarations(without_comments(text), [])) + "\n"


def declarations(text: str, outer: list[str]) -> Iterator[str]:
    """Each with all the conditions that it is under."""
    passed_over: list[str] = []
    while text.strip():
        conditions = list(outer)
        if attribute := CONDITION.match(text):
            text = text[attribute.end() :]
            if attribute[1] == "if":
                passed_over = []
            conditions += [f"!{condition}" for condition in passed_over]
            if attribute[1] != "else":
                end = closing(text, 0) + 1
                conditions.append(text[:end])
                passed_over.append(text[:end])
                text = text[end:]
        end = end_of_item(text)
        item, text = text[:end].strip(), text[end:]
        if item.startswith("{"):
            yield from declarations(item[1:-1], conditions)
        elif item != ";":
            yield f"@if({' && '.join(conditions)})\n{item}" if conditions else item


def end_of_item(text: str) -> int:
    """Of the declaration or block that `text` starts with."""
    depth = 0
    for mark in re.finditer("[{};]", text):
        depth += (mark[0] == "{") - (mark[0] == "}")
        item = text[: mark.end()].lstrip()
        if depth == 0 and (mark[0] == ";" or item.startswith("{") or ENDS_WITH_BRACE.search(item)):
            return mark.end()
    return len(text)
