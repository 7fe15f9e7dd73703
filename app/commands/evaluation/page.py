"""The results as one HTML file, with each turn of a dialogue beside the evidence that there was by then. Pure."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from math import inf

from jinja2 import Environment, PackageLoader, StrictUndefined

from app.actions.instants import parse_instant
from app.base.values import shorten
from app.commands.evaluation import reports
from app.commands.evaluation.results import Exchange, Result

SHOWN_DATA_CHARS = 4000


@dataclass(frozen=True)
class Entry:
    at: float
    source: str
    title: str
    data: str = ""
    is_fault: bool = False


@dataclass(frozen=True)
class Row:
    exchange: Exchange | None
    """None for what came after the last reply."""
    entries: list[tuple[Entry, int]]
    """Each with the number of times that it came in a row."""


def _entries(result: Result) -> list[Entry]:
    entries = [
        Entry(
            parse_instant(entry["at"]).timestamp(),
            "gateway",
            f"{effect['action']}: {entry['type']}, then {entry['status']}",
            shorten(json.dumps(entry["data"], indent=1, ensure_ascii=False), SHOWN_DATA_CHARS) if entry["data"] else "",
        )
        for effect in result.effects
        for entry in effect["evidence"]
    ]
    for seen in result.requests:
        outcome = ", ".join(str(part) for part in (seen.status, seen.fault) if part) or "no reply"
        title = f"{'write' if seen.action else 'read'} {seen.method} {seen.path}: {outcome}"
        entries.append(Entry(seen.at, "proxy", title, is_fault=seen.fault is not None))
    return sorted(entries, key=lambda entry: entry.at)


def _rows(result: Result) -> list[Row]:
    entries, rows = _entries(result), []
    spans = pairwise([-inf, *(one.answered_at for one in result.exchanges), inf])
    for exchange, (start, end) in zip([*result.exchanges, None], spans, strict=True):
        within = (entry for entry in entries if start < entry.at <= end)
        runs = [list(same) for _, same in groupby(within, lambda entry: (entry.title, entry.data))]
        if exchange or runs:
            rows.append(Row(exchange, [(run[0], len(run)) for run in runs]))
    return rows


def as_html(results: Sequence[Result]) -> str:
    pages = Environment(
        loader=PackageLoader("app.commands.evaluation", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    shown = [{"result": one, "cells": reports.row_of(one), "rows": _rows(one)} for one in results]
    return pages.get_template("page.html").render(scenarios=shown, totals=reports.totals_of(results))
