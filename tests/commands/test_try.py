import json

import pytest
from typer.testing import CliRunner

from app.commands.cli import app
from tests.support.gateway import KEYS
from tests.support.http import Reply
from tests.support.shop import TOKEN, booking, config

STOCK = {
    "name": "stock",
    "path": "/{{ input.branch }}/records/stock",
    "require": [{"that": "record.parts > 0", "else": "There are no parts."}],
}


@pytest.fixture
def run(tmp_path, shop, branch):
    def run(*flags, values=None, **changes):
        (tmp_path / "gateway.yaml").write_text(json.dumps({"keys": KEYS} | config(shop, {"book": booking(**changes)})))
        values = values or json.dumps({"branch": branch.name, "slot": "9:00"})
        result = CliRunner().invoke(
            app,
            ["try", "book", "--config", str(tmp_path / "gateway.yaml"), "--input", values, *flags],
            catch_exceptions=False,
        )
        assert (branch.writes, TOKEN in result.output) == ([], False)
        return result.exit_code, result.output

    return run


def test_it_shows_the_write_and_what_the_reads_compare(run, branch):
    branch.keep({"slot": "9:00"}, id="R1")
    code, output = run("--reference", "R1")
    assert code == 0
    assert f"POST /{branch.name}/records on the connection shop" in output
    assert '{"slot":"9:00","tag":"eff_' in output
    assert 'same: slot: expected "9:00", observed "9:00"' in output
    assert "says: Your repair is booked, under number R1." in output


def test_a_difference_is_shown_without_secrets_or_control_characters(run, branch):
    branch.keep({"slot": f"{TOKEN}\x9b"}, id="R1")
    code, output = run("--reference", "R1")
    assert (code, 'DIFFERS: slot: expected "9:00", observed "[redacted] "' in output) == (1, True)


def test_a_wrong_path_is_found(run):
    code, output = run("--reference", "R1")
    assert (code, "answered 404" in output, "check the path" in output) == (1, True, True)


def test_an_expression_that_does_not_fit_is_shown_beside_the_body(run, branch):
    branch.on_read = lambda name: Reply(200, {"status": "done"})
    code, output = run("--reference", "R1")
    assert (code, "there is no 'state'" in output, 'body: {"status":"done"}' in output) == (1, True, True)


def test_the_look_up_gives_the_reads_their_reference(run, branch):
    branch.keep({"slot": "9:00", "tag": "eff_1"}, id="R1")
    code, output = run("--effect-id", "eff_1")
    assert (code, "matches: R1" in output, "this would confirm" in output) == (0, True, True)


def test_a_look_up_that_misses_the_record_is_a_fault(run, branch):
    branch.keep({"slot": "9:00", "tag": "eff_1"}, id="R1")
    code, output = run("--effect-id", "eff_2", "--reference", "R1")
    assert (code, "R1 was not found" in output) == (1, True)


def test_without_a_record_the_reads_are_left_out(run):
    code, output = run()
    assert (code, "give --reference" in output) == (0, True)


def test_a_failed_requirement_is_shown_and_the_rest_goes_on(run, branch):
    branch.on_read = lambda name: Reply(200, {"parts": 0}, {"etag": '"v7"'})
    write = booking()["write"] | {"headers": {"If-Match": "{{ before.headers.stock.etag }}"}}
    approval = {"when": "before.stock.parts < 5", "summary": "{{ before.stock.parts }} left"}
    code, output = run(before=[STOCK], write=write, approval=approval)
    assert code == 0
    for line in ("FAILS: record.parts > 0", "stopped: There are no parts.", 'if-match: "v7"', "summary: 0 left"):
        assert line in output


@pytest.mark.parametrize(
    ("values", "cause"),
    [("{", "malformed JSON"), ("[]", "JSON object"), ('{"slot": "9"}', "'branch'"), ("@absent.json", "No such file")],
)
def test_bad_input_names_its_cause(run, values, cause):
    code, output = run(values=values)
    assert (code, cause in output) == (2, True)
