"""The alert rules and the dashboard, against a real Prometheus that scrapes two live replicas."""

import json
import math
import re
import shutil
import subprocess

import httpx2
import pytest
import yaml

from app.views import metrics
from tests.commands.running.stories import Stories, stage
from tests.commands.running.support import Scrape
from tests.support.gateway import eventually
from tests.support.http import Reply, Server, free_port
from tests.support.paths import ROOT

TOOLS = ROOT / ".tools/prometheus/usr/bin"
PROMETHEUS, GRAFANA = ROOT / "deploy/prometheus", ROOT / "deploy/grafana"


def read(path):
    return yaml.safe_load(path.read_text())


PANELS = json.loads((GRAFANA / "dashboards/readback-gateway.json").read_text())["panels"]
QUERIES = {f"{panel['title']} {one['refId']}": one["expr"] for panel in PANELS for one in panel["targets"]}
RULES = {rule["alert"]: rule for rule in read(PROMETHEUS / "alerts.yml")["groups"][0]["rules"]}


def promtool(*arguments, given=None):
    assert TOOLS.exists(), "run `make test-operations`, which installs Prometheus"
    command = [TOOLS / "promtool", *arguments]
    result = subprocess.run(command, input=given, cwd=PROMETHEUS, capture_output=True, text=True, timeout=120)
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.fixture(scope="module")
def replicas(start_module_gateway, shop):
    with Server(lambda request: Reply(500)) as receiver:
        first = start_module_gateway(stage(shop, receiver))
        yield first, start_module_gateway(stage(shop, receiver), "--workers", "2", database_url=first.database_url)


@pytest.fixture(scope="module")
def prometheus(replicas, tmp_path_factory):
    """Runs on the shipped files, with other targets and a faster pace."""
    folder, port, settings = tmp_path_factory.mktemp("prometheus"), free_port(), read(PROMETHEUS / "prometheus.yml")
    settings["global"] = {"scrape_interval": "2s", "evaluation_interval": "2s"}
    settings["scrape_configs"][0]["static_configs"] = [{"targets": [f"127.0.0.1:{one.port}" for one in replicas]}]
    (folder / "prometheus.yml").write_text(yaml.safe_dump(settings))
    shutil.copy(PROMETHEUS / "alerts.yml", folder)
    command = [TOOLS / "prometheus", "--config.file=prometheus.yml", "--storage.tsdb.path=data"]
    with (
        (folder / "log").open("wb") as log,
        subprocess.Popen([*command, f"--web.listen-address=127.0.0.1:{port}"], cwd=folder, stderr=log) as process,
        httpx2.Client(base_url=f"http://127.0.0.1:{port}/api/v1", trust_env=False, timeout=30) as client,
    ):

        def query(expression):
            reply = client.get("/query", params={"query": expression.replace("$__rate_interval", "10m")})
            assert reply.status_code == 200, reply.text
            return [(one["metric"], float(one["value"][1])) for one in reply.json()["data"]["result"]]

        try:
            eventually(lambda: "Server is ready" in (folder / "log").read_text(), 60)
            eventually(lambda: query("count(readback_database_up)") == [({}, 2)], 60)
            yield query
        finally:
            process.kill()


@pytest.fixture(scope="module")
def query(prometheus, replicas, shop):
    """Prometheus, once it has watched the same things happen on each replica."""
    for replica in replicas:
        stories = Stories(replica, shop)
        for story in (stories.confirmed, stories.rejected, stories.mismatched, stories.correction_owed):
            story()
        assert replica.post("no_such_action", {}).status_code == 422
    stories.owned()
    stories.unknown()
    return prometheus


def test_configuration_and_rules_are_valid():
    promtool("check", "config", "prometheus.yml")


def test_rules_pass_their_tests_and_each_has_one_that_fires():
    promtool("test", "rules", "alerts.test.yml")
    checks = [check for test in read(PROMETHEUS / "alerts.test.yml")["tests"] for check in test["alert_rule_test"]]
    assert {check["alertname"] for check in checks if check.get("exp_alerts")} == set(RULES)


def test_live_scrapes_pass_promtools_lint(query, replicas):
    for replica in replicas:
        promtool("check", "metrics", given=Scrape(replica).text)


@pytest.mark.parametrize("name", QUERIES)
def test_dashboard_query_returns_data(query, name):
    eventually(lambda: any(math.isfinite(value) for _, value in query(QUERIES[name])))


def test_dashboard_counts_the_databases_rows_once_and_each_replicas_work(query):
    eventually(lambda: query(QUERIES["Corrections owed A"]) == [({}, 2)])
    eventually(lambda: ({"status": "unknown"}, 2) in query(QUERIES["Unsettled effects A"]))
    eventually(lambda: query('sum(readback_contradictions_total{reason="mismatch"})') == [({}, 2)])


def test_alerts_read_live_metrics_and_see_what_is_wrong(query):
    for name in {name for rule in RULES.values() for name in re.findall(r"readback_\w+", rule["expr"])}:
        eventually(lambda name=name: query(name))
    raised = {"ReadbackCorrectionsOwed", "ReadbackHandoffsOverdue", "ReadbackEventsUndelivered"}
    eventually(lambda: raised <= {labels["alertname"] for labels, _ in query("ALERTS")})
    assert query(RULES["ReadbackOldUnknown"]["expr"]) == query(RULES["ReadbackChecksLate"]["expr"]) == []


def test_provisioning_agrees_with_compose():
    services = read(ROOT / "docker-compose.yml")["services"]
    (source,) = read(GRAFANA / "provisioning/datasources/prometheus.yml")["datasources"]
    (provider,) = read(GRAFANA / "provisioning/dashboards/readback-gateway.yml")["providers"]
    (job,) = read(PROMETHEUS / "prometheus.yml")["scrape_configs"]

    assert f"./deploy/grafana/dashboards:{provider['options']['path']}:ro" in services["grafana"]["volumes"]
    assert source["url"] == f"http://prometheus:{services['prometheus']['ports'][0].rpartition(':')[2]}"
    assert job["static_configs"] == [{"targets": [f"gateway:{services['gateway']['environment']['READBACK_PORT']}"]}]
    assert {panel["datasource"]["uid"] for panel in PANELS} == {source["uid"]}


def test_manual_names_every_alert_and_metric(replicas):
    counted = {family.name for family in metrics.REGISTRY.collect()}
    scraped = set(re.findall(r"^# TYPE (\w+)", Scrape(replicas[0]).text, re.MULTILINE))
    manual = (ROOT / "docs/monitoring.md").read_text()
    assert [name for name in {*RULES, *counted, *scraped} if f"`{name}" not in manual] == []
