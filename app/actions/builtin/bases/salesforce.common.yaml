# What Salesforce's actions share.
connection: salesforce
tested_against: a stateful fake

input:
  type: object
  properties:
    object:
      description: The object's API name, such as Case, Opportunity or Warranty__c.
      type: string
      pattern: ^[A-Za-z][A-Za-z0-9_]{0,79}$
    fields:
      description: >-
        Values by the field's API name, such as {"StageName": "Closed Won", "Amount": 1200}. Spell a picklist value
        exactly. Dates and times are ISO 8601, a multi-select picklist is a list, and null clears a field.
      type: object
      minProperties: 1
      maxProperties: 100
      propertyNames: {pattern: "^[A-Za-z][A-Za-z0-9_]{0,79}$"}
      additionalProperties:
        type: [string, number, boolean, array, "null"]
        maxLength: 131072
        items: {type: string, pattern: "^[^;]+$"}
        maxItems: 100

vars:
  api_version: v68.0

wording:
  follow_up: I'm still checking whether the change was saved.
  recovery: I can ask a colleague to look at the record.

write:
  # Otherwise assignment rules run, and may give a case or a lead to another owner.
  headers: {Sforce-Auto-Assign: "FALSE"}
  # An error is a list. A limit is 403, not 429. A locked row undoes the whole write.
  throttled_when: >-
    reply.status in [400, 403] && reply.body[0].errorCode in ['REQUEST_LIMIT_EXCEEDED', 'UNABLE_TO_LOCK_ROW']
  # The day's allowance frees up slowly, and a lock or a concurrent request soon.
  retry_after: "reply.body[0].message.contains('TotalRequests') ? 60 : 2"
  internal_when: >-
    !(reply.status in [400, 404]) || reply.body[0].errorCode in ['INVALID_FIELD', 'INVALID_FIELD_FOR_INSERT_UPDATE',
      'JSON_PARSER_ERROR', 'CANNOT_INSERT_UPDATE_ACTIVATE_ENTITY', 'CANNOT_EXECUTE_FLOW_TRIGGER',
      'INSUFFICIENT_ACCESS_OR_READONLY', 'INSUFFICIENT_ACCESS_ON_CROSS_REFERENCE_ENTITY']
  detail: "reply.status == 404 ? 'That record could not be found' : reply.body[0].message"

# Salesforce has no signed webhook, so there are no cues.

# The right to edit always includes the right to read, so it is enough that the token may use the API.
probe: {path: "/services/data/{{ vars.api_version }}/"}

# Asynchronous flows change a value later. Each read counts against the org's daily allowance.
timing: {settle: 3s, deadline: 10m, watch: [10s, 1m, 15m]}
