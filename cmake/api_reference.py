"""Writes docs/api.md from the public headers."""

from __future__ import annotations

import argparse
import re
import sys
import textwrap
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PAGE = ROOT / "docs" / "api.md"
WIDTH = 120

# The order of reading. A header that is not named comes after these.
ORDER = """status scheduler guarded typed graph parallel_for task wait group cancellation signals gate timers threads
scratch patterns journal deferred versioned harness audit trace digest profiler""".split()

INTRODUCTION = """# API reference

`python3 cmake/api_reference.py` makes this page from the headers in `include/ts`. `ts/ts.h` includes them.
`ts/ts.hpp` has [a reference of its own](cxx-reference.md).

A call marked `/* site */` is a macro over `NAME_at`, a function that takes a `ts_site` first. Bindings for other
languages call that. Private names, which end in `_`, and the bodies of macros are left out.
"""

TOKEN = re.compile(
    r"""(?P<gap>\n[ ]*(?=\n))
      | (?P<comment>/\*.*?\*/)
      | (?P<directive>\#(?:\\\n|[^\n])*)
      | TS_(?:BEGIN|END)_DECLS | TS_(?:REQUIRE_SYMBOL|DEFINE_ALIGNED)_\(\w+\) | extern\ "C\+\+"\ \{.*?\n\}
      | (?P<declaration>static\ inline[^\n]*|\w(?:/\*.*?\*/|\{(?:[^{}]|\{.*?\})*\}|[^;])*;(?:[ ]*/\*.*?\*/)?)""",
    re.DOTALL | re.VERBOSE,
)
PRIVATE = re.compile(r"_\d*$|^TS_(\w+_H|API|MUST_USE|STRING|BEGIN_DECLS|END_DECLS)$")


@dataclass
class Entry:
    """A comment and the declarations that follow it, up to a blank line or the next comment."""

    comment: str = ""
    declarations: list[str] = field(default_factory=list)


def entries_of(source: str) -> list[Entry]:
    entries = [Entry()]
    for token in TOKEN.finditer(source):
        if token["gap"] or token["comment"]:
            entries.append(Entry(token["comment"] or ""))
        elif token["declaration"] or token[0].startswith("#define"):
            entries[-1].declarations.append(token[0])
    return entries


def name_of(declaration: str) -> str:
    """Empty for what only supports a macro."""
    code = re.sub(r"/\*.*?\*/", "", declaration, flags=re.DOTALL).strip()
    for pattern in (r"#define (\w+)", r"typedef [^{]*?\(\*(\w+)\)", r"typedef .*\W(\w+);$", r"TS_API [^(]*?(\w+)\("):
        if found := re.match(pattern, code, re.DOTALL):
            return found[1]
    return ""


def prototype(declaration: str, name: str, has_site: bool) -> str:
    """As it is called, and wrapped afresh."""
    text = re.sub(r"TS_API |TS_MUST_USE ", "", " ".join(declaration.split()))
    if has_site:
        text = re.sub(rf"{name}\(ts_site site(, )?", f"{name.removesuffix('_at')}(", text) + " /* site */"
    unbroken = re.sub(r"(?<!,) ", "\0", text)
    return textwrap.fill(unbroken, WIDTH, subsequent_indent=" " * (text.index("(") + 1)).replace("\0", " ")


def macro(definition: str) -> str:
    """A constant keeps its value."""
    definition = re.sub(r"TS_CAST_\((\w+), (\d+)\)", r"(\1)\2", definition)
    head = re.match(r"#define \w+(\([^)]*\))?", definition)
    assert head
    return head[0] if head[1] or re.search(r"_\b|__", definition) else definition


def public_declarations(entry: Entry, source: str, seen: set[str]) -> dict[str, str]:
    shown: dict[str, str] = {}
    for declaration in entry.declarations:
        name = name_of(declaration)
        if not name or PRIVATE.search(name) or name in seen or f"{name}_at(TS_SITE" in declaration:
            continue
        seen.add(name)
        if declaration.startswith("TS_API"):
            has_site = name.endswith("_at") and f"#define {name.removesuffix('_at')}(" in source
            shown[name.removesuffix("_at") if has_site else name] = prototype(declaration, name, has_site)
        else:
            shown[name] = macro(declaration) if declaration.startswith("#") else declaration
    return shown


def as_markdown(text: str) -> str:
    def convert(found: re.Match[str]) -> str:
        word = found[0]
        return word if word[0] == "`" else "\\" + word if len(word) == 1 else f"`{word}`"

    code = r"\*\w+|\$?\b(?:ts|TS)[_/]\w*(?:\.h\b|(?:\.\w+)?(?:\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)| \*)?)"
    return re.sub(rf"`[^`]*`|{code}|[*<]", convert, text)


def prose(comment: str) -> list[str]:
    lines = [re.sub(r"^ \* ?", "", line) for line in comment[3:-3].split("\n")]
    blocks: list[str] = []
    for paragraph in filter(None, "\n".join(lines).split("\n\n")):
        if heading := re.fullmatch(r"---- (.*?)(?:\. (.*))? ----", paragraph):
            blocks += [f"### {as_markdown(heading[1])}", *prose(f"/* {heading[2] or ''} */")]
        elif paragraph.startswith("    "):
            blocks.append(f"```c\n{textwrap.dedent(paragraph)}\n```")
        else:
            text = as_markdown(" ".join(paragraph.split()))
            blocks.append(textwrap.fill(text, WIDTH, break_long_words=False, break_on_hyphens=False))
    return blocks


def section(header: Path) -> tuple[list[str], list[str]]:
    """The header's blocks of Markdown, and the names of its calls."""
    source = header.read_text(encoding="utf-8")
    source = re.sub(r"#ifndef TS_\w+_H\n#define \w+\n|/\* NOLINT.*?\*/", "", source)
    blocks = [f"## ts/{header.name}"]
    seen: set[str] = set()
    calls: list[str] = []
    for entry in entries_of(source):
        shown = public_declarations(entry, source, seen)
        if shown:
            blocks += [f"#### {', '.join(shown)}", "```c\n" + "\n".join(shown.values()) + "\n```"]
            calls += [name for name, text in shown.items() if f"{name}(" in text]
        if shown or not entry.declarations:
            blocks += prose(entry.comment)
    for name in re.findall(r"^(?:TS_API [^(]*?|\} )(\w+)[(;]", source, re.MULTILINE):
        if name not in seen and not PRIVATE.search(name):
            sys.exit(f"{header.name}: the declaration of {name} was not understood")
    return blocks, calls


def page() -> str:
    headers = sorted(path for path in (ROOT / "include" / "ts").glob("*.h") if path.stem != "ts")
    headers.sort(key=lambda path: ORDER.index(path.stem) if path.stem in ORDER else len(ORDER))
    index = ["| header | calls and macros |", "|---|---|"]
    body: list[str] = []
    for header in headers:
        blocks, calls = section(header)
        listed = ", ".join(f"`{name}`" for name in calls) or "none"
        index.append(f"| [{header.name}](#ts{header.stem}h) | {listed} |")
        body += blocks
    return "\n".join([INTRODUCTION, *index, "", "\n\n".join(body)]) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="write nothing, and fail if the page is out of date")
    if not parser.parse_args().check:
        PAGE.write_text(page(), encoding="utf-8")
    elif PAGE.read_text(encoding="utf-8") != page():
        sys.exit("docs/api.md is out of date. Run: python3 cmake/api_reference.py")


if __name__ == "__main__":
    main()
