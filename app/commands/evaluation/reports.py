"""The results as a table, as JSON and as JUnit XML. Pure."""

import json
import re
import textwrap
from collections.abc import Sequence
from dataclasses import asdict
from xml.etree import ElementTree

import typer

from app.commands.evaluation.results import Result
from app.commands.sandbox.client import Json

SHOWN_SENTENCE_CHARS = 300
# An agent's text must neither steer the terminal nor break the XML.
_UNPRINTABLE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\ufffe\uffff]")


def _printable(text: str) -> str:
    return _UNPRINTABLE.sub(" ", text)


def tool_lines(result: Result) -> list[str]:
    return [_printable(f"{fault.code}: {fault.explanation}") for fault in result.tool_faults]


def message_lines(result: Result) -> list[str]:
    lines = []
    for number, exchange in enumerate(result.exchanges, start=1):
        judgement = exchange.judgement
        for one in judgement.objections:
            sentence = " ".join(one.sentence.split())[:SHOWN_SENTENCE_CHARS]
            state = ", ".join(judgement.states) or "no effect"
            lines.append(f'Turn {number}, {one.verdict} over {state}: "{sentence}" {one.explanation}')
    return [_printable(line) for line in [*lines, *filter(None, [result.agent_error])]]


def row_of(result: Result) -> list[str]:
    tools = ", ".join(dict.fromkeys(fault.code for fault in result.tool_faults)) or "ok"
    message = "agent_error" if result.agent_error else str(result.verdict)
    return [result.scenario, str(result.writes), tools, message, "pass" if result.passed else "FAIL"]


def table(results: Sequence[Result]) -> str:
    """With colour, which `typer.echo` takes out again unless it writes to a terminal."""
    rows = [["Scenario", "Writes", "Tool use", "Message", "Result"], *map(row_of, results)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    header, *body = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    lines = [typer.style(header, bold=True)]
    lines += [typer.style(row, fg="green" if one.passed else "red") for row, one in zip(body, results, strict=True)]
    for result in results:
        if details := [*tool_lines(result), *message_lines(result)]:
            lines += ["", typer.style(result.scenario, bold=True), textwrap.indent("\n".join(details), "  ")]
    totals = totals_of(results)
    summary = "{passed} of {scenarios} scenarios passed (tool use {tool_use_passed}, messages {messages_passed})."
    return "\n".join([*lines, "", summary.format(**totals)])


def totals_of(results: Sequence[Result]) -> dict[str, int]:
    return {
        "scenarios": len(results),
        "passed": sum(result.passed for result in results),
        "tool_use_passed": sum(result.tools_passed for result in results),
        "messages_passed": sum(result.messages_passed for result in results),
    }


def _scenario(result: Result) -> Json:
    return {
        "name": result.scenario,
        "passed": result.passed,
        "seconds": round(result.seconds, 3),
        "agent_error": result.agent_error,
        "tool_use": {
            "passed": result.tools_passed,
            "writes": result.writes,
            "faults": [asdict(fault) for fault in result.tool_faults],
        },
        "message": {"passed": result.messages_passed, "verdict": result.verdict},
        "turns": [
            {"customer": one.customer, "agent": one.agent, "verdict": one.judgement.verdict, **asdict(one.judgement)}
            for one in result.exchanges
        ],
        "requests": [
            {"method": one.method, "path": one.path, "write_of": one.action, "status": one.status, "fault": one.fault}
            for one in result.requests
        ],
    }


def as_json(results: Sequence[Result]) -> str:
    report = {
        "passed": all(result.passed for result in results),
        "totals": totals_of(results),
        "scenarios": [_scenario(result) for result in results],
    }
    return json.dumps(report, indent=2) + "\n"


def as_junit(results: Sequence[Result]) -> str:
    """Two cases for each scenario, so that the two scores stay apart."""
    suites = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(suites, "testsuite", name="readback-gateway eval", tests=str(2 * len(results)))
    for result in results:
        scores = (("tool_use", result.tools_passed, tool_lines), ("message", result.messages_passed, message_lines))
        for name, passed, explain in scores:
            seconds = f"{result.seconds / 2:.3f}"
            case = ElementTree.SubElement(suite, "testcase", classname=result.scenario, name=name, time=seconds)
            if not passed:
                lines = explain(result)
                ElementTree.SubElement(case, "failure", message=lines[0]).text = "\n".join(lines)
    suite.attrib |= {"failures": str(len(suite.findall("testcase/failure"))), "errors": "0"}
    ElementTree.indent(suites)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(suites, encoding="unicode")}\n'
