"""docker-compose.yml as Compose itself reads it. No engine is needed, and no container runs."""

import json
import re
import subprocess
from pathlib import Path

import pytest

from tests.support.paths import ROOT

COMPOSE = ROOT / ".tools/compose/bin/docker-compose"
SECRETS = {"POSTGRES_PASSWORD": "p@ss/word#1", "AGENT_TOKEN": "a" * 48, "OPERATOR_TOKEN": "o" * 48}


@pytest.fixture(scope="module")
def compose(tmp_path_factory):
    assert COMPOSE.exists(), "run `make test-operations`, which installs docker-compose"
    # A project directory of its own keeps a developer's .env out of the result.
    project = tmp_path_factory.mktemp("project")
    (project / "deploy").symlink_to(ROOT / "deploy")

    def config(environment, *options):
        command = [COMPOSE, "--file", ROOT / "docker-compose.yml", "--project-directory", project, *options]
        return subprocess.run(
            [*command, "config", "--format", "json"],
            env={"HOME": str(project), **environment},
            capture_output=True,
            text=True,
            timeout=60,
        )

    return config


def services_of(result):
    assert (result.returncode, result.stderr) == (0, "")
    return json.loads(result.stdout)["services"]


@pytest.fixture(scope="module")
def services(compose):
    return services_of(compose(SECRETS, "--profile", "monitoring"))


def test_monitoring_runs_only_on_request(compose, services):
    assert set(services_of(compose(SECRETS))) == {"postgres", "gateway"}
    assert set(services) == {"postgres", "gateway", "prometheus", "grafana"}


@pytest.mark.parametrize("name", SECRETS)
def test_secret_has_no_default_and_the_error_says_what_to_do(compose, name):
    result = compose({**SECRETS, name: ""})
    assert result.returncode != 0
    assert name in result.stderr
    assert "set it in .env" in result.stderr


def test_grafana_refuses_to_start_without_a_password(services):
    grafana = services["grafana"]
    entrypoint = [part.replace("$$", "$") for part in grafana["entrypoint"]]
    result = subprocess.run(entrypoint, env=grafana["environment"], capture_output=True, text=True, timeout=10)
    assert result.returncode != 0
    assert "set GRAFANA_PASSWORD in .env" in result.stderr


def test_ports_are_published_on_loopback_and_the_database_not_at_all(services):
    published = {(name, port["host_ip"]) for name, service in services.items() for port in service.get("ports", [])}
    assert published == {("gateway", "127.0.0.1"), ("prometheus", "127.0.0.1"), ("grafana", "127.0.0.1")}


def test_gateway_waits_for_a_healthy_database(services):
    assert services["gateway"]["depends_on"]["postgres"]["condition"] == "service_healthy"
    assert "pg_isready" in services["postgres"]["healthcheck"]["test"]


def test_database_password_reaches_the_gateway_unchanged(services):
    assert services["gateway"]["environment"]["PGPASSWORD"] == SECRETS["POSTGRES_PASSWORD"]
    assert services["postgres"]["environment"]["POSTGRES_PASSWORD"] == SECRETS["POSTGRES_PASSWORD"]


def test_every_mounted_path_exists_and_is_read_only(services):
    mounts = [mount for service in services.values() for mount in service["volumes"] if mount["type"] == "bind"]
    assert len(mounts) == 4
    assert [mount["source"] for mount in mounts if not Path(mount["source"]).exists()] == []
    assert all(mount["read_only"] for mount in mounts)


def test_gateway_gets_its_config_and_every_variable_that_it_names(services):
    gateway = services["gateway"]
    (config,) = (mount for mount in gateway["volumes"] if mount["target"] == gateway["environment"]["READBACK_CONFIG"])
    named = set(re.findall(r"\$\{(\w+)\}", Path(config["source"]).read_text()))
    assert {"AGENT_TOKEN", "OPERATOR_TOKEN"} <= named <= set(gateway["environment"])
