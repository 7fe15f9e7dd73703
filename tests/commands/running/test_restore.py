"""A backup made with pg_dump, restored after the gateway has gone on working."""

import subprocess

from tests.commands.running.stories import Stories, stage
from tests.commands.running.support import client_program, logged, writes_held
from tests.support.gateway import OPERATOR, eventually
from tests.support.postgres import create_database


def test_writes_that_went_out_after_the_backup_are_looked_up_and_not_sent_again(
    start_gateway, postgres, shop, branch, tmp_path
):
    original, backup = start_gateway(stage(shop)), tmp_path / "backup.dump"
    stories = Stories(original, shop)
    done, queued = stories.confirmed(), stories.paused()
    approved_later, never_sent = stories.awaiting_approval(), stories.awaiting_approval()
    with writes_held(branch):
        in_flight = stories.begin(branch=branch)
        eventually(lambda: branch.writes)
        dump = [client_program(postgres, "pg_dump"), "--format=custom", "--file", backup, original.database_url]
        subprocess.run(dump, check=True, timeout=60)
    original.call("POST", "/v1/actions/book_paused/resume", who=OPERATOR).raise_for_status()
    original.did(approved_later, "approve", who=OPERATOR)
    gone_out = [original.until(effect, "confirmed") for effect in (queued, approved_later, in_flight)]
    original.stop()

    url = create_database(postgres.url)
    load = [client_program(postgres, "pg_restore"), "--no-owner", "--single-transaction", "--dbname", url, backup]
    subprocess.run(load, check=True, timeout=60)
    restored = start_gateway(stage(shop), "--after-restore", database_url=url)
    restored.call("POST", "/v1/actions/book_paused/resume", who=OPERATOR).raise_for_status()

    assert [entry["effects_now_unknown"] for entry in logged(restored, "restored")] == [4]
    for effect, was in zip(gone_out, ["queued", "awaiting_approval", "sending"], strict=True):
        found = restored.until(restored.get(effect), "confirmed")
        assert (found["reference"], found["matched_by"]) == (effect["reference"], "marker")
        assert [(one["status"], one["data"]["was"]) for one in restored.evidence(found, "restored")] == [
            ("unknown", was)
        ]
        assert len(stories.branch_of(effect).writes) == 1

    doubted = restored.after_checks(never_sent, 1)
    assert (doubted["status"], doubted["claim"]["safe_to_retry"]) == ("unknown", False)
    assert restored.act(never_sent, "approve", who=OPERATOR).status_code == 409
    assert stories.branch_of(never_sent).writes == []
    assert restored.get(done) == done
