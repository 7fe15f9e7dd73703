"""The gateway as people get it: from a wheel, from a git URL, and by the Dockerfile's steps."""

import json
import os
import re
import shlex
import shutil
import socket
import subprocess
import sys
import time
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from app.commands.postgres.cluster import Cluster, scratch_dir
from tests.support.paths import ROOT

LOCKS = ROOT / "requirements"
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]

# Nothing may lead back to the checkout, or a file missing from the package would go unnoticed.
OUTSIDE = {
    name: value
    for name, value in os.environ.items()
    if name == "READBACK_PG_BIN" or not name.startswith(("READBACK_", "PYTHON", "VIRTUAL_ENV"))
}


def run(*command, cwd, env=OUTSIDE):
    result = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, timeout=600)
    assert result.returncode == 0, f"{command}\n{result.stdout[-4000:]}\n{result.stderr[-4000:]}"
    return result.stdout


def pins(lock):
    lines = [line for line in (LOCKS / lock).read_text().splitlines() if not line.startswith("#")]
    matches = [re.fullmatch(r"([a-z0-9-]+)==([\w.]+)( ; [^/]+)?", line) for line in lines]
    assert all(matches), f"{lock} holds something other than exact pins"
    return {match[1]: match[2] for match in matches}


@pytest.mark.parametrize(
    ("lock", "declared"),
    [("runtime.txt", PROJECT["dependencies"]), ("dev.txt", PROJECT["optional-dependencies"]["dev"])],
    ids=["runtime", "dev"],
)
def test_lock_pins_everything_that_the_project_declares(lock, declared):
    pinned = pins(lock)
    for requirement in map(Requirement, declared):
        version = pinned.get(canonicalize_name(requirement.name))
        assert version and version in requirement.specifier, f"{requirement} is not in {lock}: run `make lock`"


def test_image_gets_the_versions_that_the_tests_ran():
    assert pins("runtime.txt").items() <= pins("dev.txt").items()


def wheel(directory):
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", directory, ROOT, cwd=directory)
    (built,) = directory.glob("*.whl")
    return built


def git_url(_):
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_demo_runs_when_installed_outside_the_checkout(tmp_path, source):
    venv = tmp_path / "venv"
    run(sys.executable, "-m", "venv", "--without-pip", venv, cwd=tmp_path)
    # As constraints, the pins install nothing that the package does not itself ask for.
    pip = [sys.executable, "-m", "pip", "--python", venv / "bin/python"]
    run(*pip, "install", "--no-compile", "--constraint", LOCKS / "runtime.txt", source(tmp_path), cwd=tmp_path)

    output = run(venv / "bin/readback-gateway", "demo", "--exit", "--port", "0", cwd=tmp_path)

    assert "confirmed" in output
    assert "contradicted" in output


def dockerfile_stages():
    """Each stage as a list of (instruction, argument)."""
    stages = []
    for line in (ROOT / "Dockerfile").read_text().replace("\\\n", " ").splitlines():
        if line and not line.startswith("#"):
            instruction, argument = line.split(maxsplit=1)
            if instruction == "FROM":
                stages.append([])
            stages[-1].append((instruction, argument))
    return stages


def follow_build_stage(steps, workdir, venv):
    allowed = (ROOT / ".dockerignore").read_text().splitlines()
    environment = {**OUTSIDE, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{OUTSIDE['PATH']}"}
    for instruction, argument in steps:
        if instruction == "COPY":
            *sources, target = argument.split()
            for source in sources:
                assert f"!{source}" in allowed, f".dockerignore keeps {source} from the builder"
                copy = shutil.copytree if (ROOT / source).is_dir() else shutil.copy
                copy(ROOT / source, workdir / target)
        elif instruction == "RUN":
            run("/bin/sh", "-c", argument.replace("/opt/venv", shlex.quote(str(venv))), cwd=workdir, env=environment)


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


def test_image_runs_unprivileged():
    user = dict(dockerfile_stages()[-1])["USER"]
    assert int(user.split(":")[0]) != 0


def test_dockerfile_steps_give_a_gateway_that_passes_its_health_check(tmp_path):
    build, final = dockerfile_stages()
    image, workdir, venv = dict(final), tmp_path / "src", tmp_path / "venv"
    workdir.mkdir()
    follow_build_stage(build, workdir, venv)
    shutil.rmtree(workdir)

    command = json.loads(image["ENTRYPOINT"]) + json.loads(image["CMD"])
    health_check = json.loads(image["HEALTHCHECK"].partition(" CMD ")[2])
    log = tmp_path / "gateway.log"
    with scratch_dir() as directory, Cluster(directory) as cluster, log.open("w") as output:
        environment = dict(pair.split("=", 1) for pair in image["ENV"].split()) | {
            "PATH": str(venv / "bin"),
            "READBACK_CONFIG": str(ROOT / "deploy/gateway.yaml"),
            "READBACK_HOST": "127.0.0.1",
            "READBACK_PORT": str(free_port()),
            "READBACK_DATABASE_URL": cluster.url,
            "AGENT_TOKEN": "a" * 48,
            "OPERATOR_TOKEN": "o" * 48,
        }

        def healthy():
            return subprocess.run(health_check, env=environment, capture_output=True, timeout=30).returncode == 0

        assert not healthy()
        gateway = subprocess.Popen(command, cwd=tmp_path, env=environment, stdout=output, stderr=output)
        try:
            deadline = time.monotonic() + 120
            while not healthy():
                assert gateway.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.25)
            cluster.stop()
            assert not healthy()
            gateway.terminate()
            gateway.wait(60)
        finally:
            gateway.kill()
            gateway.wait()
