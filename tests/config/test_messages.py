"""Warnings, advice and errors: each says what to do, and none shows a secret."""

import pytest

from app.actions.expectations import compare_all
from app.actions.expressions import Scope
from app.base.secrets import Secrets
from app.config.load import ConfigError
from app.config.secrets import configured_secrets
from tests.config.test_load import ENVIRON, GOOD, load, run

AUTH = '{bearer: "${SHOP_TOKEN}"}'
READ = "        expect:\n"
BEFORE = "    before: [{name: order, path: /order}, {name: payer, path: /payer}]\n    write:\n"


def edited(old, new, text=GOOD, **environ):
    assert old in text
    return load(text.replace(old, new), ENVIRON | environ)


def error_of(old, new, text=GOOD, **environ):
    with pytest.raises(ConfigError) as raised:
        edited(old, new, text, **environ)
    return str(raised.value)


def test_a_sound_config_has_no_warnings():
    assert load(GOOD).warnings == load(GOOD).suggestions == []


@pytest.mark.parametrize("secret", ["sk_live_4eC39HqL", "opensesame", "Tr0ub4dor"])
@pytest.mark.parametrize(
    "auth",
    [
        "{bearer:@}",
        "{bearer @}",
        "{bearer=@}",
        "{@}",
        "{@, @}",
        "{Bearer:@}",
        "@",
        "[@]",
        "{bearer: [@]}",
        "{bearer: *@}",
        "{bearer: !@ }",
        "{bearer: !@!x y}",
        "{bearer:@, bearer:@}",
        "{basic: {username: me, password: abc,@}}",
        "{basic: {me:@}}",
        "{basic: {@: X}}",
        "{basic: {@:X}}",
        "{bearer: x}\n    headers: {Authorization:Bearer @}",
        "{bearer: x}\n    headers: {@}",
        "{bearer: x}\n    webhook: {scheme: github, secret:@}",
        "{bearer: @}\n    use: @",
    ],
)
def test_no_slip_prints_the_secret(auth, secret):
    error = error_of(AUTH, auth.replace("@", secret))
    assert error.startswith("g.yaml:") and secret.lower() not in error.lower()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("equals: input.slot", "equals: '${API_TOKEN} +'"),
        ("equals: input.slot", "equals: '${API_TOKEN}'"),
        ("equals: input.slot", f"equals: \"'{'x ' * 55}${{API_TOKEN}}' +\""),
        ("connection: shop", "connection: ${API_TOKEN}"),
        ("{type: string}, place", "{type: '${API_TOKEN}'}, place"),
        ("    write:\n", "    vars: {key:opensesame_now}\n    write:\n"),
        ('token: "${BOT_TOKEN}"', "token:opensesame_now"),
    ],
)
def test_no_cause_quotes_a_secret(old, new):
    assert "opense" not in error_of(old, new, API_TOKEN="opensesame_now")


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        (AUTH, "{bearer:abc}", "auth.bearer…: write `bearer`, a colon and a space"),
        ("    auth:", "    colour: red\n    auth:", "shop.colour: unknown field; the fields here are: use, base_url,"),
        ("equals: input.slot", "equals: input.slot, zzz: 1", "the fields here are: field, fields, observed"),
        ("equals: input.slot", "equals: 'cancelled'", "quote it: \"'cancelled'\""),
        ("equals: input.slot", "equals: in transit", "quote it: \"'in transit'\""),
        (READ, "        done_when: record.state == cancelled\n" + READ, "quote it: 'cancelled'"),
        ("equals: input.slot", 'equals: "{{ input.slot }}"', "leave out the `{{ }}`"),
        ('path: "/bookings/{{ reference }}"', "url: input.slot", "an address that the provider gave"),
        ('path: "/bookings/{{ reference }}"', "when: true", "either `path` or `url`"),
        (READ, "        accept: [429]\n" + READ, "cannot hold 429"),
        (READ, "        expect_missing: true\n" + READ, "nothing to compare"),
    ],
)
def test_an_error_says_what_to_do(old, new, said):
    assert said in error_of(old, new)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("/order}", '"/{{ before.order.id }}"}'),
        ("/order}", '"/{{ before.payer.id }}"}'),
        ("{{ input.slot }}", "{{ before.basket.id }}"),
        ("{{ input.slot }}", "{{ before.headers.basket.etag }}"),
        ("    write:\n", '    subject: "{{ before.order.id }}"\n    write:\n'),
        ("    write:\n", "    duplicates: {in_doubt: before.order.id}\n    write:\n"),
        ("    write:\n", '    wording: {attempt: "pay {{ before.order.id }}"}\n    write:\n'),
    ],
)
def test_a_before_read_is_seen_only_by_what_follows_it(old, new):
    assert "before" in error_of(old, new, GOOD.replace("    write:\n", BEFORE)).partition(": ")[2].partition(": ")[2]


def test_what_follows_a_before_read_sees_it_and_the_whole_customer():
    text = GOOD.replace("    write:\n", BEFORE).replace("/payer}", '"/{{ before.order.payer }}"}')
    holes = "{{ [before.headers.order.etag, before.payer.id, customer.id, customer.language, customer.channel] }}"
    assert edited("{{ input.slot }}", holes, text).config.actions["book"].keeps_before_headers


@pytest.mark.parametrize(
    ("written", "used", "warnings"),
    [("$SHOP", "abc-123", 1), ("Bearer abc-123", "abc-123", 1), ("bearer $SHOP", "abc-123", 2), ("$NONE", "$NONE", 1)],
)
def test_a_slip_in_a_credential_is_mended_with_a_warning(written, used, warnings):
    loaded = edited(AUTH, f"{{bearer: {written}}}", SHOP="abc-123")
    assert (loaded.config.connections["shop"].auth.bearer, len(loaded.warnings)) == (used, warnings)
    assert all(line.startswith("g.yaml:6: connections.shop.auth.bearer: ") for line in loaded.warnings)
    assert used not in str(loaded.warnings)


def test_a_variables_name_never_becomes_the_key_to_the_gateway():
    assert edited('"${BOT_TOKEN}"', "$BOT_TOKEN").config.keys[0].token == ENVIRON["BOT_TOKEN"]


@pytest.mark.parametrize(
    ("place", "name", "value", "is_redacted"),
    [
        ("vars: {project: @}", "PROJECT_KEY", "SUPPORT", False),
        ("vars: {project: @}", "JIRA_PROJECT_KEY", "help-desk-2027", False),
        ("vars: {project: @}", "JIRA_KEY", "HELP2027", False),
        ("vars: {project: @}", "PROJECT_KEY", "phc_a1b2c3d4e5f6g7h8i9j0k1", True),
        ("vars: {shop: @}", "SHOP_KEY", "hunter-22", True),
        ("vars: {shop: @}", "SHOP_API_KEY", "SESAME", True),
        ("vars: {api_key: @}", "SHOP_KEY", "SESAME", True),
        ("probe: {path: /me, query: {key: @}}", "SHOP_KEY", "SESAME", True),
    ],
)
def test_a_key_that_names_a_thing_is_no_credential(place, name, value, is_redacted):
    line = place.replace("@", f'"${{{name}}}"')
    loaded = edited("    write:\n", f"    {line}\n    write:\n", **{name: value})
    secrets = Secrets([*configured_secrets(loaded.config), *loaded.secrets])
    assert secrets.text(f"{value}-17") == ("[redacted]-17" if is_redacted else f"{value}-17")


@pytest.mark.parametrize(
    ("record", "confirms"),
    [
        ("reply.body", False),
        ("input", False),
        ("reply['body']", False),
        ("merge(record, reply.body)", False),
        ("has(record.slot) ?record : reply.body", False),
        ("[reply.body].filter(one, record != null)[0]", False),
        ("record.rows.filter(row, row.id == reply.body.id)[0]", True),
        ("record.by_id[reply.body.id]", True),
    ],
)
def test_the_reply_may_pick_the_record_but_never_supply_it(record, confirms):
    loaded = edited(READ, f'        record: "{record}"\n' + READ)
    expect = loaded.config.actions["book"].reads[0].expect
    compared, errors = compare_all(expect, Scope(input={"slot": "9am"}, record={"slot": "9am"}))
    assert (bool(compared), errors, bool(loaded.warnings)) == (confirms, [], not confirms)


def test_a_later_read_or_a_milestone_cannot_pass_the_reply_on():
    text = GOOD.replace("    reads:\n", "    reads:\n      - {name: echo, path: /x, record: reply.body}\n")
    text += "    milestones: [{name: made}, {name: paid, reached_when: reply.body.paid, say: Paid.}]\n"
    action = edited("record.slot", "reads.echo.slot", text).config.actions["book"]
    assert not action.reads[1].expect[0].can_confirm and not action.milestones[1].can_be_reached


@pytest.mark.parametrize(
    ("source", "warns"),
    [
        ("int(input.slot * 100.0)", True),
        ("string(int(100.0 * double(input.slot)))", True),
        ("int(round(input.slot * 100.0))", False),
        ("int(unix(input.slot) * 1000.0)", False),
    ],
)
def test_money_that_is_cut_short_gets_a_warning(source, warns):
    assert ("minor_units" in str(edited("{{ input.slot }}", f"{{{{ {source} }}}}").warnings)) == warns


def test_an_amount_gets_advice_until_the_action_says_what_it_wants(tmp_path):
    text = GOOD.replace("place: {", "amount: {").replace(AUTH, "{bearer: Bearer abc}")
    (path := tmp_path / "g.yaml").write_text(text)
    checked = run("check", "--config", str(path), **ENVIRON)
    assert checked.returncode == 0 and "warning: " in checked.stderr and "second: approval" in checked.stderr
    assert load(text + "    duplicates: {second: send}\n").suggestions == []


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ("keys:", "```yaml\nkeys:", 1, "Markdown code block"),
        ("    base_url", "\tbase_url", 5, "indented with a tab"),
        ("base_url: ", "base_url:\u00a0", 5, "no-break space"),
        ("connection: shop", "connection:", 9, "has no value"),
        ("connection: shop", "connection: SHOP", 9, "there is: shop"),
        ("connection: shop", "connection: \uff53hop", 9, "ASCII letters"),
    ],
)
def test_a_slip_of_pasting_or_typing_is_named(old, new, line, cause):
    message = error_of(old, new)
    assert message.startswith(f"g.yaml:{line}: ")
    assert cause in message
