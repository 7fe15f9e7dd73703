"""The clients' types are current, and each client installs as the manual says."""

import json
import shutil
import sys

import pytest

from scripts.client_types import PYTHON_TYPES, TYPESCRIPT_TYPES
from tests.frameworks.programs import NODE, TOOLS, run
from tests.support.paths import ROOT

UV = TOOLS / "uv/bin/uv"


def test_generated_types_are_current(tmp_path):
    run(sys.executable, "scripts/client_types.py", "--into", tmp_path)
    for path in PYTHON_TYPES, TYPESCRIPT_TYPES:
        assert (ROOT / path).read_bytes() == (tmp_path / path).read_bytes(), "run `make openapi`"


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """A git repository with the clients as they are in the working tree."""
    folder = tmp_path_factory.mktemp("repository")
    shutil.copytree(ROOT / "clients", folder / "clients", symlinks=True)
    for name in ".gitignore", "package.json":
        shutil.copy(ROOT / name, folder)
    for step in ["init"], ["add", "."], ["commit", "--message", "Add the clients"]:
        run("git", "-c", "user.name=test", "-c", "user.email=test@example.com", *step, cwd=folder)
    return folder


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_python_client_installs_and_needs_only_httpx2_and_pydantic(source, repository, tmp_path):
    wanted = f"readback-client @ git+{repository.as_uri()}#subdirectory=clients/python"
    if source == "wheel":
        run(UV, "build", "--out-dir", tmp_path, repository / "clients/python")
        (wanted,) = tmp_path.glob("*.whl")
    run(UV, "venv", "--python", sys.executable, tmp_path / "venv")
    run(UV, "pip", "install", "--python", tmp_path / "venv", wanted)
    program = """
import importlib.metadata, importlib.resources, readback_client
assert (importlib.resources.files(readback_client) / "py.typed").is_file()
needs = [one for one in importlib.metadata.requires("readback-client") if "extra" not in one]
print(*(one.split(">")[0].split("<")[0] for one in needs))
"""
    assert run(tmp_path / "venv/bin/python", "-I", "-c", program).split() == ["httpx2", "pydantic"]


def test_typescript_client_installs_from_git(repository, tmp_path):
    """The other TypeScript tests use the built package."""
    (tmp_path / "package.json").write_text("{}")
    run("npm", "install", "--no-audit", "--prefer-offline", f"git+{repository.as_uri()}", cwd=tmp_path)
    program = "import('readback-client').then((client) => console.log(client.Readback.name))"
    assert run(NODE, "-e", program, cwd=tmp_path) == "Readback\n"
    assert [folder.name for folder in (tmp_path / "node_modules").glob("[!.]*") if any(folder.iterdir())] == [
        "readback-client"
    ]


def test_package_at_the_root_is_the_typescript_client():
    own = json.loads(
        (ROOT / "clients/typescript/package.json").read_text().replace("./dist", "./clients/typescript/dist")
    )
    root = json.loads((ROOT / "package.json").read_text())
    for field in root.keys() - {"//", "private", "files", "scripts"}:
        assert root[field] == own[field]
