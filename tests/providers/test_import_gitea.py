"""Imports a running Gitea's own spec, and uses the draft against it with no edit."""

import subprocess

import pytest

from tests.providers.test_gitea import gitea  # noqa: F401
from tests.support.gateway import AGENT, COMMAND, TOKENS
from tests.support.http import HANG_UP

REPO = {"owner": "owner", "repo": "shop"}
AT = "/repos/owner/shop"
KEY = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAABAgMEBQYHCAkKCwwNDg8QERITFBUWFxgZGhscHR4f deploy"

# In order, since each builds on those before it: the action, its input, and what Gitea itself then shows.
WRITES = [
    ("create_current_user_repo", {"name": "shop", "auto_init": True, "private": True}, AT, {"private": True}),
    ("repo_edit", REPO | {"website": "https://example.com"}, AT, {"website": "https://example.com"}),
    ("issue_create_label", REPO | {"name": "bug", "color": "#EE0701"}, f"{AT}/labels/1", {"color": "ee0701"}),
    ("issue_edit_label", REPO | {"id": 1, "name": "defect"}, f"{AT}/labels/1", {"name": "defect"}),
    ("issue_create_milestone", REPO | {"title": "v1"}, f"{AT}/milestones/1", {"title": "v1"}),
    ("issue_edit_milestone", REPO | {"id": "1", "state": "closed"}, f"{AT}/milestones/1", {"state": "closed"}),
    (
        "issue_create_issue",
        REPO | {"title": "Pay fails", "body": "On “Pay”.", "labels": [1], "assignees": ["owner"]},
        f"{AT}/issues/1",
        {"title": "Pay fails"},
    ),
    ("issue_edit_issue", REPO | {"index": 1, "state": "closed"}, f"{AT}/issues/1", {"state": "closed"}),
    ("issue_create_comment", REPO | {"index": 1, "body": "Fixed."}, f"{AT}/issues/1", {"comments": 1}),
    ("repo_create_tag", REPO | {"tag_name": "v0", "message": "First"}, f"{AT}/tags/v0", {"name": "v0"}),
    ("repo_create_release", REPO | {"tag_name": "v1", "name": "One"}, f"{AT}/releases/tags/v1", {"name": "One"}),
    ("repo_create_key", REPO | {"title": "ci", "key": KEY, "read_only": True}, f"{AT}/keys/1", {"title": "ci"}),
    ("org_create", {"username": "acme", "full_name": "Acme"}, "/orgs/acme", {"full_name": "Acme"}),
    ("org_edit", {"org": "acme", "location": "Leeds"}, "/orgs/acme", {"location": "Leeds"}),
    ("create_org_repo", {"org": "acme", "name": "site"}, "/repos/acme/site", {"name": "site"}),
]


@pytest.fixture(scope="module")
def gateway(start_module_gateway, gitea):  # noqa: F811
    words = [*COMMAND, "import", f"{gitea.relay.url}/swagger.v1.json"]
    draft = subprocess.run(words, capture_output=True, text=True, check=True).stdout
    token = gitea.call("POST", "/users/owner/tokens", {"name": "gateway", "scopes": ["all"]})["sha1"]
    return start_module_gateway(draft, env={"AGENT_TOKEN": TOKENS[AGENT], "GITEA_API_KEY": f"token {token}"})


def until(gateway, effect, wanted, never=("contradicted", "rejected")):
    return gateway.until(effect, wanted, never=never)


@pytest.mark.parametrize(("action", "values", "path", "shown"), WRITES, ids=[write[0] for write in WRITES])
def test_a_drafted_write_is_confirmed(gateway, gitea, action, values, path, shown):  # noqa: F811
    until(gateway, gateway.submit(action, values), "confirmed")

    assert shown.items() <= gitea.call("GET", path).items()


@pytest.fixture(scope="module")
def issue(gitea):  # noqa: F811
    number = gitea.call("POST", "/repos/owner/website/issues", {"title": "Old"})["number"]
    return {"owner": "owner", "repo": "website", "index": number}


def test_a_lost_reply_is_recovered_by_the_drafted_marker_and_paging(gateway, gitea):  # noqa: F811
    issues = "/repos/owner/website/issues"
    gitea.after_lost_write = lambda: [gitea.call("POST", issues, {"title": f"Other {n}"}) for n in range(3)]

    effect = gateway.submit("issue_create_issue", {"owner": "owner", "repo": "website", "title": "Lost"})
    effect = until(gateway, effect, "confirmed")

    assert effect["matched_by"] == "marker"
    assert gateway.evidence(effect, "lookup")[-1]["data"]["pages"] > 1
    listed = [one for page in range(1, 5) for one in gitea.call("GET", f"{issues}?page={page}")]
    assert [str(one["number"]) for one in listed if one["title"] == "Lost"] == [effect["reference"]]


def test_a_label_that_gitea_drops_is_contradicted(gateway):
    effect = gateway.submit("issue_create_issue", {"owner": "owner", "repo": "website", "title": "T", "labels": [99]})

    effect = until(gateway, effect, "contradicted", never=("confirmed",))
    assert effect["mismatches"] == [{"field": "labels", "expected": [99], "observed": []}]


def test_a_lost_update_is_not_confirmed_by_a_field_that_it_left_as_it_was(gateway, gitea, issue, monkeypatch):  # noqa: F811
    forward = gitea.relay.handle
    monkeypatch.setattr(gitea.relay, "handle", lambda one: HANG_UP if one.method == "PATCH" else forward(one))

    effect = gateway.submit("issue_edit_issue", issue | {"title": "Old", "milestone": 1})

    assert until(gateway, effect, "unknown", never=("confirmed",))
    gateway.did(effect, "recheck")
    assert gateway.get(effect)["status"] == "unknown"


def test_a_write_with_no_read_settles_as_acknowledged(gateway, issue):
    effect = until(gateway, gateway.submit("pin_issue", issue), lambda effect: effect["settled"])

    assert effect["status"] == "acknowledged"


def test_a_removal_is_confirmed_by_the_records_absence(gateway, gitea):  # noqa: F811
    label = gitea.call("POST", "/repos/owner/website/labels", {"name": "old", "color": "#000000"})["id"]

    until(
        gateway, gateway.submit("issue_delete_label", {"owner": "owner", "repo": "website", "id": label}), "confirmed"
    )

    assert gitea.call("GET", "/repos/owner/website/labels") == []
