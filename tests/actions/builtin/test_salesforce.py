from tests.actions.builtin.fakes.salesforce import error
from tests.actions.builtin.steps import ALARMS, compared, confirmed, contradicted, rejected, replies, say, unsettled

RECORD = "salesforce.update_record"


def on_record(record, **fields):
    return {"object": "Opportunity", "id": record["Id"], "fields": fields or {"StageName": "Closed Won"}}


def test_record_update_names_what_it_set_and_leaves_the_owner(gateway, salesforce):
    record = salesforce.add(StageName="Prospecting", NextStep="Call", IsPrivate=True)
    effect = confirmed(gateway, RECORD, on_record(record, StageName="Closed Won", Amount=100))
    assert say(effect) == "I've updated the amount and stage name on the opportunity record."
    assert "OwnerId" not in record


def test_salesforces_spellings_raise_no_alarm(gateway, salesforce):
    record = salesforce.add(StageName="Prospecting", NextStep="Call", IsPrivate=True)
    fields = {
        "stagename": " Closed Won ",
        "Amount": "100",
        "NextStep": "",
        "IsPrivate": None,
        "CloseDate": "2027-01-15",
        "OwnerId": "005Ab0000012XyZ",
        "Billing_Email__c": "Ada@Example.com",
        "Regions__c": ["West", "East"],
        "Call_At__c": "2027-01-15T09:00:00.250-05:00",
        "Opens_At__c": "09:30:00",
    }
    effect = confirmed(gateway, RECORD, on_record(record, **fields) | {"id": record["Id"][:15]})
    assert compared(gateway, effect) == sorted(name.lower() for name in fields)


def test_near_misses_in_salesforce_still_differ(gateway, salesforce):
    record = salesforce.add(StageName="Prospecting", NextStep="Call", IsPrivate=True)
    held = {
        "OwnerId": "005Ab0000012xyzIAW",
        "NextStep": "call mcdonald",
        "Call_At__c": "2027-01-15T09:00:01.000+0000",
        "Billing_Email__c": None,
    }
    salesforce.after_write(lambda: record.update(held))
    asked = {
        "OwnerId": "005Ab0000012XyZ",
        "NextStep": "Call McDonald",
        "Call_At__c": "2027-01-15T09:00:00.250Z",
        "Billing_Email__c": "ada@example.com",
    }
    effect = contradicted(gateway, RECORD, on_record(record, StageName="Closed Won", **asked))
    assert "the billing email, call at, next step and owner id didn't come out as requested." in say(effect)


def test_validation_rule_is_spoken_and_a_wrong_field_name_is_not(gateway, salesforce):
    record = salesforce.add(StageName="Prospecting", NextStep="Call", IsPrivate=True)
    assert say(rejected(gateway, RECORD, on_record(record, Amount=-1))) == (
        "I couldn't update the opportunity record: the amount cannot be negative. "
        "I can ask a colleague to look at the record."
    )
    effect = rejected(gateway, RECORD, on_record(record, Stage="Won"))
    assert "because of a problem on our side" in say(effect)
    assert "No such column 'Stage'" in effect["detail"]


def test_one_field_under_two_spellings_is_refused_unsent(gateway, salesforce):
    record = salesforce.add(StageName="Prospecting", NextStep="Call", IsPrivate=True)
    reply = gateway.post(RECORD, on_record(record, Amount=1, amount=2))
    assert (reply.status_code, salesforce.writes) == (422, [])
    assert "differ only in case" in reply.text


def test_field_hidden_by_field_level_security_is_unchecked(gateway, salesforce):
    record = salesforce.add(StageName="Prospecting", NextStep="Call", IsPrivate=True)
    record["hidden"] = ["Amount"]
    assert not unsettled(gateway, RECORD, on_record(record, StageName="Won", Amount=5), "acknowledged")["mismatches"]


def test_later_update_supersedes_under_another_spelling_of_the_record(gateway, salesforce):
    record = salesforce.add(StageName="Prospecting", NextStep="Call", IsPrivate=True)
    first = confirmed(gateway, RECORD, on_record(record))
    confirmed(gateway, RECORD, {"object": "opportunity", "id": record["Id"][:15], "fields": {"stagename": "Lost"}})
    gateway.until(first, "superseded", never=ALARMS)


def test_limit_that_comes_as_403_is_waited_out(gateway, salesforce):
    salesforce.answers(error(403, "REQUEST_LIMIT_EXCEEDED", "Too many at once"))
    assert replies(gateway, confirmed(gateway, RECORD, on_record(salesforce.add()))) == ["not_delivered", "accepted"]


def test_record_that_a_new_owner_hides_from_us_is_unchecked_and_not_missing(gateway, salesforce):
    salesforce.after_write(salesforce.records.clear)
    unsettled(gateway, RECORD, on_record(salesforce.add(), OwnerId="005Ab0000012XyZ"), "acknowledged")
