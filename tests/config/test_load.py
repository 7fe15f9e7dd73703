"""A config either loads as it was written, or is refused with its file, line and cause."""

import asyncio
import hashlib
import re

import pytest

from app.config.load import ConfigError, loads
from app.registry.keys import Keys
from tests.support import forked

GOOD = """\
keys:
  - {name: bot, tenant: acme, role: agent, token: "${BOT_TOKEN}"}
connections:
  shop:
    base_url: https://shop.example/api/
    auth: {bearer: "${SHOP_TOKEN}"}
actions:
  book:
    connection: shop
    input:
      required: [slot]
      properties: {slot: {type: string}, place: {properties: {city: {type: string}}}}
    write:
      path: /bookings
      json: {slot: "{{ input.slot }}", country: NO, opens: 12:30, zip: 01234, key: "${SHOP_KEY:-none}"}
      reference: reply.body.id
    reads:
      - name: booking
        path: "/bookings/{{ reference }}"
        expect:
          - {field: slot, observed: record.slot, equals: input.slot}
"""
ENVIRON = {"BOT_TOKEN": "bot-secret-1", "SHOP_TOKEN": "shop: {secret} #2"}


def load(text, environ=ENVIRON):
    return loads(text if isinstance(text, bytes) else text.encode(), "g.yaml", environ)


def test_defaults_are_the_documented_ones():
    config = load(GOOD).config
    action = config.actions["book"]
    timing = action.timing
    assert (timing.settle, timing.poll_max, timing.deadline, timing.watch, timing.send_within) == (
        2,
        60,
        900,
        [10, 300],
        300,
    )
    assert (action.duplicates.window, action.write.method) == (600, "POST")
    assert config.connections["shop"].base_url == "https://shop.example/api"


def test_text_that_older_yaml_would_turn_into_something_else_stays_text():
    shape = load(GOOD).config.actions["book"].write.json_body.shape
    assert [shape[name].source for name in ("country", "opens", "zip")] == ["NO", "12:30", "01234"]


def test_a_value_from_the_environment_cannot_change_the_structure_and_is_not_stored():
    loaded = load(GOOD, ENVIRON | {"SHOP_KEY": "live-key-12345"})
    assert loaded.config.connections["shop"].auth.bearer == "shop: {secret} #2"
    assert "live-key-12345" in loaded.secrets and "live-key-12345" not in str(loaded.definitions)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_loads(encoding):
    assert load(GOOD.replace("\n", "\r\n").encode(encoding)).definitions == load(GOOD).definitions


def test_a_read_needs_no_name():
    assert (
        load(GOOD.replace("- name: booking\n        path", "- path")).config.actions["book"].reads[0].name == "read_1"
    )


def test_anchors_and_merges_work():
    text = GOOD.replace("  book:\n", "  book: &book\n") + "  rebook: {<<: *book, description: Again.}\n"
    actions = load(text).config.actions
    assert (actions["rebook"].description, actions["rebook"].write.path.source) == ("Again.", "/bookings")


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ("    connection: shop\n", "    connection: shop\n    connection: shop\n", 10, "duplicate key 'connection'"),
        ("reference: reply", "refrence: reply", 16, "unknown field; did you mean 'reference'"),
        ("connection: shop", "connection: shpo", 9, "there is no connection 'shpo'"),
        ("${SHOP_TOKEN}", "${UNSET}", 6, "UNSET is not set"),
        ("equals: input.slot", "equals: input.slott", 21, "the input schema has no 'slott'"),
        ("{{ input.slot }}", "{{ input.place.town }}", 15, "the input schema has no 'place.town'"),
        ("{{ input.slot }}", "{{ input['when'] }}", 15, "the input schema has no 'when'"),
        ("{{ input.slot }}", "{{ record.slot }}", 15, "undeclared reference"),
        ("{{ input.slot }}", "{{ input.slot + }}", 15, "bad expression"),
        ("{{ input.slot }}", "{{ input.slot", 15, "no closing"),
        ('"{{ input.slot }}"', "{{ input.slot }}", 15, "quote a value"),
        ("observed: record.slot", "observed: reply.body.slot", 21, "never from the reply"),
        ("observed: record.slot", "observed: input.slot", 21, "must come from a read"),
        ("observed: record.slot", "observed: reads.other.slot", 21, "`reads.other` is not defined"),
        ("equals: input.slot", "equals: input.slot, as: fuzzy", 21, "'exact'"),
        ("      reference: reply.body.id\n", "", 13, "the reads use `reference`"),
        ("      - name: booking\n", "      - name: booking\n        method: DELETE\n", 19, "'GET', 'POST'"),
        ("path: /bookings", "path: https://elsewhere.example/", 13, "must start with a slash"),
        ("https://shop", "https://user:hunter2@shop", 5, "cannot hold credentials"),
        ("    auth:", "    timeout: 10\n    auth:", 6, "needs a unit"),
        ("    auth:", "    timeout: 0s\n    auth:", 6, "longer than zero"),
        ("    auth:", "    timeout: 1h\n    auth:", 6, "300"),
        ("{type: string}, place", "{type: text}, place", 10, "bad JSON Schema"),
        ("{type: string}, place", "{$ref: 'https://example.com/s'}, place", 10, "must point into this schema"),
        ("    input:", "    replaces: true\n    input:", 10, "needs a `subject`"),
        ("    input:", "    changes: a\n    input:", 10, "`changes` needs a `subject`"),
        ("    input:", "    ends: true\n    input:", 10, "`ends` needs `changes`"),
        ("    input:", "    creates: booking\n    input:", 10, "names the record by its `reference`"),
        ("    connection: shop", "    use: nothing.here", 9, "there is no built-in 'nothing.here'"),
        ("role: agent", "role: owner", 2, "'agent', 'operator' or 'admin'"),
        ("role: agent", "role: agent, actions: [bok]", 2, "there is no action 'bok'"),
        (
            "connections:",
            '  - {name: two, tenant: acme, role: operator, token: "${BOT_TOKEN}"}\nconnections:',
            2,
            "same token",
        ),
        ("actions:\n", "actions:\n\t", 8, "malformed YAML"),
        ("path: /bookings", "path: !!python/object:os.system x", 14, "not supported"),
        ("path: /bookings", 'path: "/a\\0"', 14, "NUL"),
        ("path: /bookings", "path: &loop [*loop]", 14, "an alias holds itself"),
    ],
)
def test_a_fault_is_reported_with_its_line_and_cause(old, new, line, cause):
    assert old in GOOD
    with pytest.raises(ConfigError) as raised:
        load(GOOD.replace(old, new))
    assert re.search(rf"^g\.yaml:{line}: .*{re.escape(cause)}", str(raised.value), re.MULTILINE), raised.value
    assert not any(secret in str(raised.value) for secret in (*ENVIRON.values(), "hunter2"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (b"", "expected a mapping"),
        (b"connections: {}", "keys: this field is required"),
        (b"keys: []", "at least 1"),
        (b"keys: \xff", "not UTF-8"),
        (b"a: 1\n---\nb: 2", "single document"),
        (b"a: " + b"[" * 5000, "deeper than 64"),
        (b"#" * 5_000_000, "larger than 4 MiB"),
        (
            b"a0: &a0 [x, x]\n" + b"".join(b"a%d: &a%d [*a%d, *a%d]\n" % (n + 1, n + 1, n, n) for n in range(40)),
            "200000",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_is_no_config_is_refused(text, cause):
    with pytest.raises(ConfigError, match=cause):
        load(text)


def run(*arguments, **environ):
    return forked.run(*arguments, env=environ)


def test_check_says_what_it_found_and_sets_its_exit_code(tmp_path):
    path = tmp_path / "gateway.yaml"
    path.write_text(GOOD)
    assert run("check", "--config", str(path), **ENVIRON).returncode == 0
    failed = run("check", READBACK_CONFIG=str(path))
    assert failed.returncode == 1 and f"{path}:2: keys.0.token: the environment variable BOT_TOKEN" in failed.stderr
    assert "Traceback" not in failed.stderr + run("check", "--config", str(tmp_path / "none.yaml")).stderr


def test_keys_new_prints_an_entry_that_admits_its_token_and_does_not_hold_it():
    printed = run("keys", "new", "--name", "Zoë at night", "--role", "operator").stdout
    token = printed.splitlines()[0].split()[-1]
    keys = Keys(load(printed).config.keys)
    key, *others = (
        asyncio.run(keys.find(one)) for one in (token, token[:-1], "", hashlib.sha256(token.encode()).hexdigest())
    )
    assert (key.name, key.role, key.token) == ("Zoë at night", "operator", None)
    assert others == [None, None, None]
