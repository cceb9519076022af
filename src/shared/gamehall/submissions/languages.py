"""The languages that are recognised. Each is one entry here, and one function in `builds`."""

import re
from collections.abc import Callable
from typing import NamedTuple

from gamehall.submissions import builds
from gamehall.submissions.builds import KOTLIN_MAIN, MAIN, PYTHON_IMPORTS
from gamehall.submissions.commands import OWN_PYTHON
from gamehall.submissions.files import File
from gamehall.submissions.recipe import Recipe
from gamehall.submissions.sources import Source

_NODE_IMPORTS = re.compile(r"""(?:require\s*\(|import\s*\(?|from)\s*["'](\.[^"']*)""")


class Language(NamedTuple):
    name: str
    suffixes: tuple[str, ...]
    programs: tuple[str, ...]  # Its toolchain.
    sample: str  # A program that does nothing, with which the toolchain is tried.
    recipe: Callable[[Source, list[Source], list[File]], Recipe]
    main: re.Pattern[str] | None = MAIN  # `None` where any file can be run.
    imports: re.Pattern[str] | None = None
    # A program in a language of a lower rank comes first. So a helper in a language that we learn
    # later makes no submission ambiguous, and nor does the source beside a compiled script.
    rank: int = 1


LANGUAGES = {
    each.name: each
    for each in (
        Language(
            "Python",
            (".py", ".pyw"),
            (OWN_PYTHON, "python3", "python"),
            "import socket",
            builds.python,
            None,
            PYTHON_IMPORTS,
        ),
        Language(
            "Node.js", (".js", ".mjs", ".cjs"), ("node",), "", builds.script, None, _NODE_IMPORTS
        ),
        Language(
            "Java",
            (".java",),
            ("javac", "java"),
            "class Main { public static void main(String[] a) {} }",
            builds.java,
        ),
        Language(
            "C",
            (".c",),
            ("gcc", "cc"),
            "#include <stdio.h>\nint main(void) { return 0; }",
            builds.native,
        ),
        Language(
            "C++",
            (".cpp", ".cc", ".cxx"),
            ("g++", "c++"),
            "#include <new>\nint main() {}",
            builds.native,
        ),
        Language(
            "Go",
            (".go",),
            ("go",),
            "package main\nfunc main() {}",
            builds.go,
            re.compile(r"^func main\(", re.M),
            rank=2,
        ),
        Language(
            "Rust",
            (".rs",),
            ("rustc", "cargo"),
            "fn main() {}",
            builds.rust,
            re.compile(r"\bfn main\s*\("),
            rank=2,
        ),
        # A file may also begin with its statements, with no Main around them.
        Language(
            "C#",
            (".cs",),
            ("dotnet",),
            "return;",
            builds.c_sharp,
            re.compile(r"\bMain\s*\(|^(var|await|return|while|using var)\b|^\w+\.\w+\(", re.M),
            rank=2,
        ),
        Language(
            "Kotlin", (".kt",), ("kotlinc",), "fun main() {}", builds.kotlin, KOTLIN_MAIN, rank=3
        ),
        Language(
            "TypeScript",
            (".ts",),
            ("tsc",),
            "let nothing: number;",
            builds.typescript,
            None,
            _NODE_IMPORTS,
            rank=3,
        ),
        Language("Jupyter", (".ipynb",), (), "", builds.notebook, None, PYTHON_IMPORTS, rank=4),
    )
}
BY_SUFFIX = {suffix: each for each in LANGUAGES.values() for suffix in each.suffixes}
