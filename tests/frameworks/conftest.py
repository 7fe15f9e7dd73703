"""A Node project with the TypeScript client installed from its built package."""

import fcntl
import shutil

import pytest

from tests.clients.rig import gateway, relay  # noqa: F401
from tests.frameworks.programs import EXAMPLES, MODULES, SCRIPTED, run
from tests.support.paths import ROOT


@pytest.fixture(scope="session")
def project(tmp_path_factory, worker_id):
    """It is built once for all of a run's workers."""
    assert MODULES.exists(), "run `make test-frameworks`, which installs Node and the frameworks"
    own = tmp_path_factory.getbasetemp()
    folder = (own if worker_id == "master" else own.parent) / "typescript"
    with folder.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.exists():
            build(folder)
    return folder / "project"


def build(folder):
    folder.mkdir()
    # Node and tsc look for packages in the folders above, so the source and the project both find these.
    (folder / "node_modules").symlink_to(MODULES)
    source, project = folder / "source", folder / "project"
    shutil.copytree(ROOT / "clients/typescript", source, ignore=shutil.ignore_patterns("node_modules", "dist"))
    project.mkdir()
    run("npm", "pack", "--pack-destination", project, cwd=source)
    (project / "package.json").write_text('{"type": "module"}')
    run("npm", "install", "--offline", "--no-audit", *project.glob("*.tgz"), cwd=project)
    for file in *EXAMPLES.glob("*.mts"), *SCRIPTED.glob("*.mjs"):
        shutil.copy(file, project)
