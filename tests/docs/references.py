"""Fails if a Markdown page names a link, a path or a ts_ name that does not exist, or the README omits a page."""

from __future__ import annotations

import re
import sys
from pathlib import Path
from typing import Iterator

ROOT = Path(__file__).resolve().parents[2]
FOLDERS = (".ci", "bench", "cmake", "docs", "include", "samples", "src", "tests")
NAME = re.compile(r"\b(?:ts|TS)_\w+")


def read(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace")


def outside_code_blocks(page: Path) -> str:
    return re.sub(r"^```.*?^```", "", read(page), flags=re.DOTALL | re.MULTILINE)


def anchors(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.*)", outside_code_blocks(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def cxx_names() -> set[str]:
    """The classes and functions of ts/ts.hpp, but for those of its private namespace."""
    text = "".join(read(header) for header in (ROOT / "include/ts/cxx").glob("*.hpp"))
    text = re.sub(r"^namespace (ts::)?detail$.*?^} // namespace (ts::)?detail$", "", text, flags=re.DOTALL | re.MULTILINE)
    declared = r"^(?:template <.*> )?(?:(?:class|struct) (\w+)[^;\n]*$|(?:[^ /#\n][^(\n]* )?(\w+)\(.*[^;]$)"
    return {kind or call for kind, call in re.findall(declared, text, re.MULTILINE)} - {"std"}


def broken_references(page: Path, names: set[str]) -> Iterator[str]:
    text = outside_code_blocks(page)
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", text):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            yield link
    for path in re.findall(rf"`((?:{'|'.join(FOLDERS)})/[\w./-]+)`", text):
        if not (ROOT / path).exists():
            yield path
    yield from sorted(set(NAME.findall(read(page))) - names)
    if page.name.startswith("cxx"):
        yield from sorted(f"ts::{name}" for name in set(re.findall(r"\bts::(?!ts\b)(\w+)", read(page))) - cxx_names())


def omissions() -> Iterator[str]:
    for page in sorted(ROOT.glob("docs/*.md")):
        if f"(docs/{page.name})" not in read(ROOT / "README.md"):
            yield f"README.md does not list docs/{page.name}"
    for name in sorted(cxx_names()):
        if f"ts::{name}" not in read(ROOT / "docs/cxx-reference.md"):
            yield f"docs/cxx-reference.md does not list ts::{name}"
    for sample in sorted(ROOT.glob("samples/*")):
        if sample.name != "CMakeLists.txt" and f"(../samples/{sample.name})" not in read(ROOT / "docs/samples.md"):
            yield f"docs/samples.md does not list {sample.name}"


def main() -> None:
    files = [*ROOT.glob("*.*"), *(path for folder in FOLDERS for path in (ROOT / folder).rglob("*"))]
    sources = [path for path in files if path.suffix in (".h", ".c", ".txt", ".cmake", ".sh", ".in")]
    names = {name for path in sources for name in NAME.findall(read(path))}
    problems = list(omissions())
    for page in sorted(path for path in files if path.suffix == ".md"):
        problems += [f"{page.relative_to(ROOT)}: there is no {what}" for what in broken_references(page, names)]
    if problems:
        sys.exit("\n".join(problems))


if __name__ == "__main__":
    main()
