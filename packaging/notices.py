"""Prints the licences of all that is linked into shaderd for one target, to ship beside it.

usage: notices.py TARGET
"""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

LICENCE_NAMES = ("license", "licence", "copying", "notice")


def linked_packages(target: str) -> list[dict[str, Any]]:
    def cargo(*arguments: str) -> str:
        return subprocess.run(["cargo", *arguments, "--locked"], check=True, capture_output=True, text=True).stdout

    tree = cargo("tree", "--package=shaderd", "--edges=normal,no-proc-macro", "--prefix=none", f"--target={target}")
    linked = {tuple(line.split()[:2]) for line in tree.splitlines()}
    packages = json.loads(cargo("metadata", "--format-version=1", f"--filter-platform={target}"))["packages"]
    return [each for each in packages if each["source"] and (each["name"], f"v{each['version']}") in linked]


def licence_texts(package: dict[str, Any]) -> list[str]:
    """With those of the C and C++ that it bundles."""
    files = Path(package["manifest_path"]).parent.rglob("*")
    licences = sorted(file for file in files if file.name.lower().startswith(LICENCE_NAMES) and file.is_file())
    return [file.read_text(encoding="utf-8", errors="replace").strip() for file in licences]


def main() -> None:
    users: dict[str, list[str]] = {}
    print("shaderd holds these packages. The texts of their licences follow, as far as the packages have them.\n")
    for package in linked_packages(sys.argv[1]):
        name = f"{package['name']} {package['version']}"
        print(f"{name}: {package['license']}, {package['repository'] or 'no address'}")
        for text in licence_texts(package):
            users.setdefault(text, []).append(name)
    for text, names in users.items():
        print(f"\n==== {', '.join(dict.fromkeys(names))}\n\n{text}")


if __name__ == "__main__":
    main()
