# connections:
#   zendesk: {use: zendesk, base_url: "https://SUBDOMAIN.zendesk.com", auth: {bearer: "${ZENDESK_TOKEN}"}}
# actions:
#   update_ticket: {use: zendesk.update_ticket}
#
# The token must be an agent's. A trigger that overwrites a value shows as a difference.
use: zendesk.ticket
description: >-
  Change a Zendesk ticket's status, priority, type, group, assignee or custom fields, or add tags. The rest stays as
  it is.

input:
  required: [ticket_id, changes]
  properties:
    changes:
      description: What to change.
      type: object
      minProperties: 1
      properties:
        # `closed` is left out, since it cannot be undone.
        status: {description: The new status., type: string, enum: [open, pending, hold, solved]}
        priority: {description: How urgent it is., type: string, enum: [low, normal, high, urgent]}
        type: {description: The kind of ticket., type: string, enum: [question, incident, problem, task]}
        group_id: {description: The id of the group of agents that should get it., type: integer, minimum: 1}
        assignee_id: {description: The id of the agent who should get it., type: integer, minimum: 1}
        add_tags:
          description: Tags to add, each without spaces.
          type: array
          items: {type: string, pattern: '^[\w/-]+$', maxLength: 80}
          minItems: 1
          maxItems: 50
        custom_fields:
          description: Values by the custom field's numeric id. A drop-down takes its option's tag, and a multi-select a list.
          type: object
          minProperties: 1
          maxProperties: 50
          propertyNames: {pattern: "^[1-9][0-9]{0,17}$"}
          additionalProperties:
            type: [string, number, boolean, array]
            maxLength: 16000
            items: {type: string, maxLength: 255}
            maxItems: 100

replaces: true
changes: "{{ input.ticket_id }}"
duplicates:
  key: "[input.ticket_id, input.changes]"

wording:
  attempt: update ticket {{ input.ticket_id }}
  confirmed: I've updated ticket {{ input.ticket_id }}.
  proves:
    - that the ticket holds every value that was set
  does_not_prove:
    - that a person has seen or taken the ticket
    - that the customer's problem is solved
    - that a trigger or an agent will not change the values again

approval:
  when: "false"
  summary: >-
    Set {{ input.changes }} on ticket {{ input.ticket_id }},
    “{{ before.ticket.subject == null ? '' : before.ticket.subject }}”

write:
  json:
    ticket:
      status: "{{ input.changes.status }}"
      priority: "{{ input.changes.priority }}"
      type: "{{ input.changes.type }}"
      group_id: "{{ input.changes.group_id }}"
      assignee_id: "{{ input.changes.assignee_id }}"
      custom_fields: >-
        {{ keys(input.changes.custom_fields).map(id, {'id': dyn(int(id)), 'value': input.changes.custom_fields[id]}) }}
      # The list replaces the ticket's own, so Zendesk is told to refuse it if the ticket has changed since the read.
      tags: "{{ before.ticket.tags + input.changes.add_tags }}"
      safe_update: "{{ has(input.changes.add_tags) ? true : omit() }}"
      updated_stamp: "{{ has(input.changes.add_tags) ? before.ticket.updated_at : omit() }}"

# The number is known, so a lost reply needs no look-up.
reads:
  - name: ticket
    path: /api/v2/tickets/{{ input.ticket_id }}
    record: response.body.ticket
    expect:
      # Zendesk goes on to close a solved ticket.
      - field: status
        observed: "record.status == 'closed' ? 'solved' : record.status"
        equals: input.changes.status
      - {field: priority, observed: record.priority, equals: input.changes.priority}
      - {field: type, observed: record.type, equals: input.changes.type}
      - {field: group_id, label: team, observed: record.group_id, equals: input.changes.group_id}
      - {field: assignee_id, label: assignee, observed: record.assignee_id, equals: input.changes.assignee_id}
      # Tags are lower-cased. Each is a field of its own, so that adding one does not replace the adding of another.
      - fields: as_fields('tag:', input.changes.add_tags.map(tag, fold(tag)))
        label: tags
        observed: value in record.tags.map(tag, fold(tag))
        equals: "true"
      # A value for a field that does not exist is dropped without a word.
      - fields: input.changes.custom_fields
        label: additional details
        observed: (record.custom_fields.filter(one, string(one.id) == field).map(one, one.value) + [null])[0]
        as: loose
