"""How a program in each language is built and run, given its main file."""

import json
import os
import posixpath
import re
import shlex
import subprocess
from collections.abc import Iterable
from pathlib import PurePosixPath
from xml.sax.saxutils import quoteattr

from gamehall.submissions.cargo import require_no_addresses
from gamehall.submissions.commands import OWN_PYTHON, Command, parse_command
from gamehall.submissions.files import File
from gamehall.submissions.recipe import Recipe, folder_of
from gamehall.submissions.sources import NOT_A_BOT, Source, text_of
from gamehall.system import WINDOWS

MAIN = re.compile(r"\b(?:int|void|auto|int32_t|signed)\s+main\s*\(|^main\s*\(", re.MULTILINE)
PYTHON_IMPORTS = re.compile(r"^[ \t]*(?:from|import)[ \t]+([^#\n]*)", re.MULTILINE)
KOTLIN_MAIN = re.compile(r"\bfun\s+main\s*\(")
_KOTLIN_PACKAGE = re.compile(r"^package\s+([\w.]+)", re.MULTILINE)
_KOTLIN_OWNERS = re.compile(r"^(?:\w+ )*(?:object|class) (\w+)", re.MULTILINE)
_RESOURCE_FOLDERS = ("resources", "res")
WINDOWS_HEADERS = "gamehall-windows"  # Where a copy gets stand-ins for them, if it needs any.
LIBRARIES = "gamehall-libs"  # Where a copy gets what was fetched for it.
BINARY, BUILD_FOLDER, _CLASSES = "arena-bot", "gamehall-build", "arena-classes"
_CSPROJ = """<Project Sdk="Microsoft.NET.Sdk"><PropertyGroup>
<OutputType>Exe</OutputType><ImplicitUsings>enable</ImplicitUsings><UseAppHost>false</UseAppHost>
<TargetFramework>net$(BundledNETCoreAppTargetFrameworkVersion)</TargetFramework>
<EnableDefaultItems>false</EnableDefaultItems><AllowUnsafeBlocks>true</AllowUnsafeBlocks>
<InvariantGlobalization>true</InvariantGlobalization><NuGetAudit>false</NuGetAudit>
</PropertyGroup><ItemGroup>{}</ItemGroup></Project>"""
_PACKAGE_REFERENCE = re.compile(
    r'<(?:PackageReference Include|package id)="([\w.-]+)" [Vv]ersion="([\w.*+-]+)"'
)


def argument(path: PurePosixPath, folder: PurePosixPath) -> str:
    """Never read as an option, nor by javac as a file of options."""
    relative = str(path.relative_to(folder))
    return f"./{relative}" if relative.startswith(("-", "@")) else relative


def python(main: Source, sources: list[Source], files: list[File]) -> Recipe:
    """A file that imports from the folder it lies in works only as a module of that package."""
    package = main.path.parent
    imported = {re.split(r"\b\W", each)[0] for each in PYTHON_IMPORTS.findall(main.text)}
    namesake = package / package.name
    by_name = package.name in imported and not any(
        source.path.with_suffix("").is_relative_to(namesake) for source in sources
    )
    # In a folder that is called `arena`, `import arena` alone means the installed package.
    by_name &= any(s.path.stem in main.text for s in sources if s is not main)
    if entry := _entry_point(main, files):
        top = PurePosixPath(*main.path.parts[: -len(entry[0].split("."))])
        run: Command = (OWN_PYTHON, "-c", "import {0}; {0}.{1}()".format(*entry))
        return Recipe(run=run, folder="/".join(top.parts), language=main.language)
    if package.name.isidentifier() and (by_name or any(each[:1] == "." for each in imported)):
        run = (OWN_PYTHON, "-m", f"{package.name}.{main.path.stem}")
        return Recipe(run=run, folder=folder_of(package), language=main.language)
    return script(main, sources, files)


def script_entries(files: list[File]) -> list[tuple[str, str]]:
    """The modules and functions that a pyproject.toml installs as commands."""
    text = text_of(project) if (project := named(files, "pyproject.toml")) else ""
    section = re.search(r"^\[(?:project|tool.poetry).scripts]([^[]*)", text, re.MULTILINE)
    return re.findall(r"""=\s*["']([\w.]+):(\w+)["']""", section[1]) if section else []


def _entry_point(main: Source, files: list[File]) -> tuple[str, str] | None:
    own = (
        each for each in script_entries(files) if main.path.match(f"{each[0].replace('.', '/')}.py")
    )
    return next(own, None)


def script(main: Source, _sources: list[Source], _files: list[File]) -> Recipe:
    run = (
        OWN_PYTHON if main.language == "Python" else "node",
        argument(main.path, main.path.parent),
    )
    return Recipe(run=run, folder=folder_of(main.path), language=main.language)


def notebook(main: Source, _sources: list[Source], _files: list[File]) -> Recipe:
    name = "gamehall-notebook.py"
    return Recipe(
        run=(OWN_PYTHON, name),
        folder=folder_of(main.path),
        language=main.language,
        made=((name, main.text),),
    )


def typescript(main: Source, _sources: list[Source], files: list[File]) -> Recipe:
    """With settings of ours, since the author's need her own version of tsc and of its types."""
    top, project = _project(files), "gamehall-tsconfig.json"
    options = {
        "outDir": _CLASSES,
        "rootDir": ".",
        "target": "es2021",
        "lib": ["es2021"],
        "types": [],
        "module": "commonjs",
        "esModuleInterop": True,
        "resolveJsonModule": True,
        "skipLibCheck": True,
    }
    source = main.path.relative_to(top)
    settings = {"compilerOptions": options, "files": [str(source)]}
    script = f"{_CLASSES}/{source.with_suffix('.js')}"
    quoted = subprocess.list2cmdline([script]) if WINDOWS else shlex.quote(script)
    return Recipe(
        # Node's own types are not here, so tsc reports errors. It writes the script all the same.
        build=parse_command(f"tsc -p {project} || node --check {quoted}"),
        run=("node", script),
        folder="/".join(top.parts),
        language=main.language,
        made=((project, json.dumps(settings)), (f"{_CLASSES}/package.json", "{}")),
    )


def _project(files: list[File]) -> PurePosixPath:
    """The deepest folder that holds everything."""
    return PurePosixPath(posixpath.commonpath([file.path.parent for file in files]))


def _companions(main: Source, sources: list[Source], languages: set[str]) -> list[Source]:
    return [
        source
        for source in sources
        if source.language in languages
        and source is not main
        and not NOT_A_BOT.fullmatch(source.path.stem)
    ]


def _jars(files: list[File], top: PurePosixPath) -> list[str]:
    jars = [argument(file.path, top) for file in files if file.path.suffix == ".jar"]
    if any(file.path.name.startswith(("pom.xml", "build.gradle")) for file in files):
        jars.append(f"{LIBRARIES}/*")
    return jars


def java(main: Source, sources: list[Source], files: list[File]) -> Recipe:
    top, used = _project(files), [main, *_companions(main, sources, {"Java"})]
    jars = _jars(files, top)
    # An editor puts what lies beside the sources, or among the resources, on the class path too.
    roots = [PurePosixPath(*main.path.parts[: main.depth - 1]), top]
    roots += [up for file in files for up in file.path.parents if up.name in _RESOURCE_FOLDERS]
    folders = dict.fromkeys(argument(root, top) for root in roots if root.is_relative_to(top))
    classpath = ("-cp", os.pathsep.join([_CLASSES, *jars, *folders]))
    paths = [argument(source.path, top) for source in used]
    return Recipe(
        build=(
            "javac",
            "-encoding",
            "UTF-8",
            "-d",
            _CLASSES,
            "-sourcepath",
            _CLASSES,
            *classpath,
            *paths,
        ),
        run=("java", *classpath, ".".join([*main.package, main.path.stem])),
        folder="/".join(top.parts),
        language="Java",
    )


def kotlin(main: Source, sources: list[Source], files: list[File]) -> Recipe:
    top, jar = _project(files), f"{BINARY}.jar"
    others = _companions(main, sources, {"Kotlin"})
    used = [main, *(each for each in others if not KOTLIN_MAIN.search(each.text))]
    paths = [argument(each.path, top) for each in used]
    build: Command = ("kotlinc", "-nowarn", "-include-runtime", "-d", jar, *paths)
    libraries = _jars(files, top)
    if libraries and WINDOWS:
        build = (*build, "-cp", os.pathsep.join(libraries))
    elif libraries:
        # kotlinc does not understand a * in its class path, so a shell lists the fetched jars.
        words = [each if each == f"{LIBRARIES}/*" else shlex.quote(each) for each in libraries]
        build = ("/bin/sh", "-c", f'{shlex.join(build)} -cp "$(printf %s: {" ".join(words)})"')
    run = ("java", "-cp", os.pathsep.join([jar, *libraries]), _kotlin_main_class(main))
    return Recipe(build=build, run=run, folder="/".join(top.parts), language=main.language)


def _kotlin_main_class(main: Source) -> str:
    """A function outside of any class goes into one that is named after its file."""
    name = re.sub(r"\W", "_", main.path.stem[:1].upper() + main.path.stem[1:]) + "Kt"
    before_main = KOTLIN_MAIN.split(main.text)[0]
    owners = _KOTLIN_OWNERS.findall(before_main)
    if owners and before_main.rstrip().endswith("@JvmStatic"):
        name = owners[-1]
    package = _KOTLIN_PACKAGE.search(main.text)
    return f"{package[1]}.{name}" if package else name


def native(main: Source, sources: list[Source], files: list[File]) -> Recipe:
    top = _project(files)
    included = {
        PurePosixPath(name).name
        for source in sources
        for name in re.findall(r'#\s*include\s*"([^"]+)"', source.text)
    }
    used = [main] + [
        source
        for source in _companions(main, sources, {"C", "C++"})
        if not MAIN.search(source.text) and source.path.name not in included
    ]
    headers = {file.path.parent for file in files if file.path.suffix in (".h", ".hpp", ".hh")}
    folders = sorted({*headers, *(each.parent for each in headers if each != top)})
    plain_c = all(source.language == "C" for source in used)
    return Recipe(
        build=(
            *(("gcc",) if plain_c else ("g++", "-std=gnu++20", "-fpermissive")),
            *("-O2", "-pthread", "-o", BINARY, f"-idirafter{WINDOWS_HEADERS}"),
            *(f"-I{argument(folder, top)}" for folder in folders),
            *(argument(source.path, top) for source in used),
            *("-lm", *["-lws2_32"] * WINDOWS),
        ),
        run=(f"./{BINARY}",),
        folder="/".join(top.parts),
        language=main.language,
    )


def named(files: list[File], *names: str) -> File | None:
    """The one nearest to the top."""
    found = (file for file in files if any(map(file.path.match, names)))
    return min(found, key=lambda file: len(file.path.parts), default=None)


def go(main: Source, sources: list[Source], files: list[File]) -> Recipe:
    module = named(files, "go.mod")
    top = (
        module.path.parent
        if module and main.path.is_relative_to(module.path.parent)
        else main.path.parent
    )
    own = [each for each in _companions(main, sources, {"Go"}) if each.path.parent == top]
    loose = [argument(each.path, top) for each in (main, *own)] if not module else []
    targets = loose or [f"./{main.path.parent.relative_to(top)}"]
    build = ("go", "build", "-buildvcs=false", "-o", BINARY, *targets)
    return Recipe(build=build, run=(f"./{BINARY}",), folder="/".join(top.parts), language="Go")


def rust(main: Source, _sources: list[Source], files: list[File]) -> Recipe:
    if (manifest := named(files, "Cargo.toml")) is None:
        build: Command = (
            "rustc",
            "-O",
            "--edition=2021",
            "--crate-name=bot",
            "-o",
            BINARY,
            argument(main.path, main.path.parent),
        )
        return Recipe(
            build=build, run=(f"./{BINARY}",), folder=folder_of(main.path), language="Rust"
        )
    require_no_addresses(manifest)
    sources = ("source.crates-io.replace-with='own'", f"source.own.directory='{LIBRARIES}'")
    build = (
        "cargo",
        "build",
        "--release",
        "--offline",
        f"--target-dir={BUILD_FOLDER}",
        *(f"--config={each}" for each in sources),
    )
    return Recipe(
        build=build,
        run=(f"./{BINARY}",),
        folder=folder_of(manifest.path),
        language="Rust",
        made=((f"{LIBRARIES}/.keep", ""),),
        names_its_output=True,
    )


def nuget_packages(files: list[File]) -> dict[str, str]:
    lists = (
        file for file in files if file.path.match("*.csproj") or file.path.name == "packages.config"
    )
    return {
        name: version
        for file in lists
        for name, version in _PACKAGE_REFERENCE.findall(text_of(file))
    }


def csproj(packages: dict[str, str], sources: Iterable[str] = ()) -> str:
    items = [
        f'<PackageReference Include="{name}" Version="{version}"/>'
        for name, version in packages.items()
    ]
    return _CSPROJ.format(
        "".join([*items, *(f"<Compile Include={quoteattr(each)}/>" for each in sources)])
    )


def c_sharp(main: Source, sources: list[Source], files: list[File]) -> Recipe:
    """With a project of ours: the author's names a version of .NET that is rarely the one here."""
    top, project = _project(files), "gamehall/bot.csproj"
    used = [
        each
        for each in (main, *_companions(main, sources, {"C#"}))
        if not {"obj", "bin", "Properties"} & {*each.path.parts}
    ]
    text = csproj(nuget_packages(files), (f"../{each.path.relative_to(top)}" for each in used))
    quiet = ("--disable-build-servers", "--nologo", "-v:q")
    return Recipe(
        build=(
            "dotnet",
            "build",
            project,
            "-c",
            "Release",
            "-o",
            _CLASSES,
            f"-p:RestoreSources={LIBRARIES}",
            *quiet,
        ),
        run=("dotnet", f"{_CLASSES}/bot.dll"),
        folder="/".join(top.parts),
        language="C#",
        made=((project, text), (f"{LIBRARIES}/.keep", "")),
    )


def with_own_build(plain: Recipe | None, files: list[File]) -> Recipe | None:
    """A C or C++ project's own build comes first, since it may set what the sources need."""
    options = "-DCMAKE_BUILD_TYPE=Release -DBUILD_SHARED_LIBS=OFF"
    cmake = f"cmake -B {BUILD_FOLDER} {options} && cmake --build {BUILD_FOLDER}"
    for names, build in [
        (["CMakeLists.txt"], parse_command(cmake)),
        (["Makefile", "makefile"], ("make", "-B")),
    ]:
        if file := named(files, *names):
            return Recipe(
                build=build,
                run=(f"./{BINARY}",),
                folder=folder_of(file.path),
                language=plain.language if plain else "C++",
                names_its_output=True,
                fallback=plain,
            )
    return plain
