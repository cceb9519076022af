"""The libraries that a project asks for, and the command that fetches them.

Where a tool would run code from the project's own description, it gets one that we write, with
nothing but names and versions.
"""

import contextlib
import importlib.metadata
import json
import re
import tomllib
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from packaging.requirements import InvalidRequirement, Requirement

from gamehall.submissions.builds import LIBRARIES, csproj, named, nuget_packages
from gamehall.submissions.cargo import addresses_in, locks_other_sources
from gamehall.submissions.commands import OWN_PYTHON, Command, parse_command
from gamehall.submissions.files import File, made_file
from gamehall.submissions.sources import is_own, text_of, without_comments

_MAVEN_PLUGIN = "org.apache.maven.plugins:maven-dependency-plugin:3.5.0:copy-dependencies"
_POM = (
    "<project><modelVersion>4.0.0</modelVersion><groupId>g</groupId><artifactId>a</artifactId>"
    "<version>1</version><dependencies>{}</dependencies></project>"
)
_POM_DEPENDENCY = (
    "<dependency><groupId>{}</groupId><artifactId>{}</artifactId><version>{}</version></dependency>"
)
_GRADLE = re.compile(r"^\s*(?:implementation|api|compile|runtimeOnly)\b(.*)", re.MULTILINE)
_COORDINATES = re.compile(r"([\w.-]+):([\w.-]+):([\w.+-]+)")


class Dependencies(NamedTuple):
    names: list[str]  # Those that are neither installed here nor in the submission.
    command: Command
    files: list[File]  # All that the command gets to see.
    results: tuple[str, ...] = (LIBRARIES,)  # What it makes, which then goes into the copy.


def dependencies_of(files: list[File]) -> list[Dependencies]:
    own = [file for file in files if file.link is None and is_own(file.path)]
    found = []
    for read in (_python, _node, _java, _rust, _go, _c_sharp):
        # A description that cannot be read asks for nothing. The build then says what is missing.
        with contextlib.suppress(ValueError, AttributeError, TypeError, RecursionError):
            found.append(read(own, files))
    return [each for each in found if each.names]


def _text(files: list[File], *names: str) -> str:
    return text_of(file) if (file := named(files, *names)) else ""


def _python(own: list[File], _all: list[File]) -> Dependencies:
    project = tomllib.loads(_text(own, "pyproject.toml"))
    poetry = project.get("tool", {}).get("poetry", {}).get("dependencies", {}).keys() - {"python"}
    lines = [
        *_text(own, "requirements.txt").splitlines(),
        *project.get("project", {}).get("dependencies", ()),
        *poetry,
    ]
    names = list(dict.fromkeys(_not_installed(lines)))
    options = (
        "--only-binary=:all:",
        "--disable-pip-version-check",
        "--retries=2",
        f"--target={LIBRARIES}",
    )
    return Dependencies(names, (OWN_PYTHON, "-m", "pip", "install", *options, *names), [])


def _not_installed(lines: list[str]) -> Iterator[str]:
    """Options and addresses are passed over. Any installed version will do."""
    for line in lines:
        with contextlib.suppress(InvalidRequirement):
            wanted = Requirement(line.partition("#")[0].strip(" \\"))
            applies = not wanted.url and (not wanted.marker or wanted.marker.evaluate())
            if applies and not any(importlib.metadata.distributions(name=wanted.name)):
                yield str(wanted)


def _node(own: list[File], files: list[File]) -> Dependencies:
    listed = json.loads(_text(own, "package.json") or "{}").get("dependencies", {})
    wanted = {name: version for name, version in listed.items() if not re.search("[:/]", version)}
    names = [name for name in wanted if not named(files, f"node_modules/{name}/package.json")]
    description = made_file("package.json", json.dumps({"dependencies": wanted}).encode())
    command = ("npm", "install", "--ignore-scripts", "--no-audit", "--no-fund", "--fetch-retries=0")
    return Dependencies(names, command, [description], ("node_modules",))


def _java(own: list[File], _all: list[File]) -> Dependencies:
    wanted = dict.fromkeys([*_in_pom(_text(own, "pom.xml")), *_in_gradle(own)])
    brought = [file.path.name for file in own if file.path.suffix == ".jar"]
    missing = [each for each in wanted if not any(jar.startswith(each[1]) for jar in brought)]
    pom = _POM.format("".join(_POM_DEPENDENCY.format(*each) for each in missing))
    command = ("mvn", "-B", "-q", _MAVEN_PLUGIN, f"-DoutputDirectory={LIBRARIES}")
    return Dependencies(list(map(":".join, missing)), command, [made_file("pom.xml", pom.encode())])


def _in_pom(text: str) -> Iterator[tuple[str, ...]]:
    text = re.sub(r"(?s)<!--.*?-->|<(build|dependencyManagement)>.*?</\1>", "", text)
    values = dict(re.findall(r"<([\w.-]+)>\s*([^<\s]+)\s*</", text))
    for block in re.findall(r"(?s)<dependency>(.*?)</dependency>", text):
        block = re.sub(r"\$\{(.*?)}", lambda found: values.get(found[1], ""), block)
        tags = dict(re.findall(r"<(\w+)>\s*([^<\s]+)", block))
        written = ":".join(tags.get(key, "") for key in ("groupId", "artifactId", "version"))
        if tags.get("scope") != "test" and (found := _COORDINATES.fullmatch(written)):
            yield found.groups()


def _in_gradle(own: list[File]) -> Iterator[tuple[str, ...]]:
    scripts = (file for file in own if file.path.name.startswith("build.gradle"))
    catalog = tomllib.loads(_text(own, "libs.versions.toml"))
    libraries = {
        re.sub("[-_]", ".", key): each for key, each in catalog.get("libraries", {}).items()
    }
    for line in (
        each for file in scripts for each in _GRADLE.findall(without_comments(text_of(file)))
    ):
        written = ":".join(re.findall(r"""["']([^"']+)["']""", line))
        if (alias := re.search(r"libs\.([\w.]+)", line)) and (entry := libraries.get(alias[1])):
            written = entry if isinstance(entry, str) else _in_catalog(entry, catalog)
        if found := _COORDINATES.fullmatch(written):
            yield found.groups()


def _in_catalog(entry: dict[str, Any], catalog: dict[str, Any]) -> str:
    version = entry.get("version", "")
    version = (
        version if isinstance(version, str) else catalog.get("versions", {}).get(version.get("ref"))
    )
    module = entry.get("module") or f"{entry.get('group')}:{entry.get('name')}"
    return f"{module}:{version}"


def _below(top: File | None, files: list[File]) -> list[File]:
    """Without the files with which a project chooses its own compiler."""
    folder = top.path.parent if top else PurePosixPath()
    inside = (file for file in files if file.path.is_relative_to(folder))
    kept = (file for file in inside if not file.path.name.startswith("rust-toolchain"))
    return [file._replace(path=file.path.relative_to(folder)) for file in kept]


def _rust(own: list[File], _all: list[File]) -> Dependencies:
    listed = tomllib.loads(_text(own, "Cargo.toml")).get("dependencies", {})
    names = [name for name, each in listed.items() if isinstance(each, str) or "path" not in each]
    project = _below(named(own, "Cargo.toml"), own)
    # A file system may ignore the case of names.
    manifests = [file for file in project if file.path.name.lower() == "cargo.toml"]
    if any(addresses_in(each) for each in manifests):
        names = []  # Cargo would contact them, so it is not run. The build names what it lacks.
    shown = [
        file
        for file in project
        if file.path.name.lower() != "cargo.lock" or not locks_other_sources(file)
    ]
    return Dependencies(names, ("cargo", "vendor", "--respect-source-config", LIBRARIES), shown)


def _go(own: list[File], files: list[File]) -> Dependencies:
    names = re.findall(r"^(?:require)?[ \t]+(\S+\.\S+) v\S+", _text(own, "go.mod"), re.MULTILINE)
    names = [] if named(files, "vendor/modules.txt") else names
    return Dependencies(
        names,
        parse_command("go mod tidy && go mod vendor"),
        _below(named(own, "go.mod"), own),
        # Tidying drops and adds requirements, and the build must see the list that was vendored.
        ("vendor", "go.mod", "go.sum"),
    )


def _c_sharp(own: list[File], _all: list[File]) -> Dependencies:
    packages = nuget_packages(own)
    command = ("dotnet", "restore", "--disable-build-servers", "--packages", LIBRARIES)
    return Dependencies(list(packages), command, [made_file("a.csproj", csproj(packages).encode())])
