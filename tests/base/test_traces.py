"""Spans as a real OTLP receiver gets them, and the page that must need no other server."""

import re

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from app.base.traces import is_wanted
from tests.support.gateway import eventually
from tests.support.http import Reply, Server
from tests.support.shop import TIMING, booking, config

TRACE, PARENT = "4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"


@pytest.fixture(scope="module")
def collector():
    with Server(lambda request: Reply(200)) as server:
        yield server


@pytest.fixture(scope="module")
def gateway(start_module_gateway, shop, collector):
    """The worker is a process of its own, so the watch's read is made where the request never was."""
    whole = config(shop, {"book": booking(timing=TIMING | {"watch": ["3500ms"]})})
    env = {"OTEL_EXPORTER_OTLP_ENDPOINT": collector.url, "OTEL_BSP_SCHEDULE_DELAY": "50"}
    api = start_module_gateway(whole, "--no-worker", env=env)
    start_module_gateway(
        whole, database_url=api.database_url, subcommand="worker", env=env | {"OTEL_SERVICE_NAME": "far"}
    )
    return api


def spans(collector, effect, name=None):
    """Each with the name of its service."""
    return [
        (next(one.value.string_value for one in batch.resource.attributes if one.key == "service.name"), span)
        for request in collector.requests
        for batch in ExportTraceServiceRequest.FromString(request.content).resource_spans
        for scope in batch.scope_spans
        for span in scope.spans
        if any(one.value.string_value == effect["id"] for one in span.attributes) and name in (None, span.name)
    ]


def post(gateway, branch, traceparent=None):
    headers = {"idempotency-key": branch.name} | ({"traceparent": traceparent} if traceparent else {})
    body = {"action": "book", "input": {"branch": branch.name, "slot": "a private slot"}}
    return gateway.call("POST", "/v1/effects", body, headers=headers).json()


def test_every_step_hangs_from_the_submit_in_the_callers_trace(gateway, collector, branch):
    branch.keeps_then()
    effect = post(gateway, branch, f"00-{TRACE}-{PARENT}-01")
    eventually(lambda: any(service == "far" for service, _ in spans(collector, effect, "read")))

    ((service, submit),) = spans(collector, effect, "submit")
    assert (service, submit.trace_id.hex(), submit.parent_span_id.hex()) == ("readback-gateway", TRACE, PARENT)
    steps = [span for _, span in spans(collector, effect) if span.name != "submit"]
    assert {span.name for span in steps} == {"gates", "write", "lookup", "read"}
    assert {(span.trace_id, span.parent_span_id) for span in steps} == {(submit.trace_id, submit.span_id)}
    assert {request.path for request in collector.requests} == {"/v1/traces"}
    assert not any(b"private" in request.content for request in collector.requests)


def test_effect_without_a_traceparent_has_a_trace_to_which_a_repeat_links(gateway, collector, branch):
    effect = post(gateway, branch)
    post(gateway, branch)
    (_, first), (_, repeat) = eventually(lambda: (found := spans(collector, effect, "submit"))[1:] and found)
    ((_, write),) = eventually(lambda: spans(collector, effect, "write"))
    assert (first.parent_span_id, write.trace_id, write.parent_span_id) == (b"", first.trace_id, first.span_id)
    assert [link.span_id for link in repeat.links] == [first.span_id] != [repeat.span_id]


def test_callers_decision_not_to_sample_holds(gateway, collector, shop):
    unsampled = gateway.until(post(gateway, shop.branch(), f"00-{'1' * 32}-{PARENT}-00"), "confirmed")
    later = post(gateway, shop.branch())
    eventually(lambda: spans(collector, later, "submit"))
    assert spans(collector, unsampled) == []


@pytest.mark.parametrize(
    ("environ", "wanted"),
    [
        ({}, False),
        ({"OTEL_SERVICE_NAME": "gateway", "OTEL_EXPORTER_OTLP_ENDPOINT": ""}, False),
        ({"OTEL_EXPORTER_OTLP_TRACES_ENDPOINT": "http://collector/v1/traces"}, True),
        ({"OTEL_TRACES_EXPORTER": "console, OTLP"}, True),
        ({"OTEL_TRACES_EXPORTER": "none", "OTEL_EXPORTER_OTLP_ENDPOINT": "http://collector"}, False),
        ({"OTEL_SDK_DISABLED": "TRUE", "OTEL_EXPORTER_OTLP_ENDPOINT": "http://collector"}, False),
    ],
)
def test_standard_variables_turn_traces_on_and_off(environ, wanted):
    assert is_wanted(environ) is wanted


def test_docs_page_takes_all_its_files_from_the_gateway(gateway):
    page = gateway.http.get("/docs").text
    files = re.findall(r'(?:href|src)="([^"]+)"', page)
    assert "://" not in page and len(files) == 3
    assert [gateway.http.get(path).status_code for path in files] == [200] * 3
