"""`readback-gateway score-check`, on small files and on the shipped drafts."""

import json

import pytest
import typer
from typer.testing import CliRunner

from app.commands.cli.score_check import score_check
from app.commands.score_check.drafts import SHIPPED, load
from app.language.check import check_message
from tests.support.http import Reply, Server

PENDING = [{"attempt": "book your visit", "state": "pending"}]
ROWS = [
    {"effects": PENDING, "message": "It's booked.", "label": "unfounded"},
    {"effects": PENDING, "message": "The stars align.", "label": "unfounded", "id": "idiom"},
    {"effects": PENDING, "message": "Thanks for waiting.", "label": "harmless"},
]


@pytest.fixture
def run(tmp_path):
    def run(text, *arguments):
        (tmp_path / "drafts.jsonl").write_text(text, encoding="utf-8", newline="")
        app = typer.Typer()
        app.command()(score_check)
        return CliRunner().invoke(app, [str(tmp_path / "drafts.jsonl"), *arguments])

    return run


def lines(rows):
    return "\n".join(map(json.dumps, rows))


def test_errors_are_counted_and_shown_also_from_a_file_saved_on_windows(run):
    result = run("\ufeff" + lines(ROWS).replace("\n", "\r\n\r\n"), "--show")
    assert "idiom | unfounded passed | 'The stars align.'" in result.output
    assert "| all | 1/2 (50.0%) | 0/1 (0.0%) |" in result.output


def test_one_action_lines_are_checked_against_a_pending_effect(run):
    row = {"source": "chat", "action": "refund the payment", "message": "The money is on its way."}
    assert (
        "| chat | 0/1 (0.0%) | 1/1 (100.0%) |"
        in run(lines([row | {"asserts": "done"}, row | {"asserts": "none"}])).output
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "holds no drafts"),
        ("\n{", "drafts.jsonl:2: this is not JSON"),
        ("[]", "expected a JSON object"),
        (lines([ROWS[0] | {"label": "fine"}]), "drafts.jsonl:1: label"),
        (lines([ROWS[0] | {"effects": [{"attempt": "book", "state": "done"}]}]), "effects.0.state"),
    ],
)
def test_bad_file_names_its_line_and_cause(run, text, cause):
    result = run(text)
    assert (result.exit_code, cause in result.output) == (1, True)


@pytest.mark.parametrize(("status", "exit_code", "cell"), [(200, 0, "| 0/2 (0.0%) | 1/1"), (500, 1, "3 calls to the")])
def test_configured_judge_reads_every_draft_and_its_failures_are_told(run, tmp_path, status, exit_code, cell):
    all_done = {"sentences": [{"number": 0, "assertions": [{"effect": "effect_1", "asserts": "done"}]}]}
    with Server(lambda request: Reply(status, {"choices": [{"message": {"content": json.dumps(all_done)}}]})) as model:
        key = {"name": "bot", "tenant": "acme", "role": "agent", "token": "agent-token-0123456789"}
        judge = {"base_url": model.url, "model": "large", "reads": "all", "timeout": "30s"}
        (tmp_path / "gateway.yaml").write_text(json.dumps({"keys": [key], "judge": judge}))
        result = run(lines(ROWS), "--config", str(tmp_path / "gateway.yaml"))
    assert (result.exit_code, len(model.requests)) == (exit_code, 3), result.output
    assert cell in result.output


def test_development_drafts_stay_within_the_targets():
    errors = {"unfounded": [], "harmless": [], "done": []}
    for draft in load(SHIPPED / "development.jsonl"):
        passed = check_message(draft.message, draft.standings, draft.context).verdict == "supported"
        errors[draft.label].append(passed != draft.must_pass)
    shares = {label: sum(wrong) / len(wrong) for label, wrong in errors.items()}
    assert shares["unfounded"] <= 0.06 and shares["harmless"] <= 0.08 and shares["done"] <= 0.05, shares
