# What the changes to a Zendesk ticket share.
connection: zendesk
tested_against: a stateful fake

input:
  type: object
  properties:
    ticket_id: {description: The ticket's number., type: integer, minimum: 1}
    requester:
      description: The email address of the customer who is asking. Nothing is changed if the ticket is not theirs.
      type: string
      pattern: ^[^@\s]+@[^@\s]+$
      maxLength: 254

subject: ticket {{ input.ticket_id }}

wording:
  follow_up: I'm still checking whether the change was saved.
  recovery: I can try to reach a colleague another way.

before:
  - name: ticket
    path: &ticket /api/v2/tickets/{{ input.ticket_id }}
    record: response.body.ticket
    missing: The ticket could not be found
    require:
      - {that: record.status != 'closed', else: The ticket is closed}
  # The ticket has only the requester's id, and the address may be any of that user's.
  - name: requester
    when: has(input.requester)
    path: /api/v2/users/{{ before.ticket.requester_id }}/identities
    missing: The ticket belongs to someone else
    require:
      - that: record.identities.exists(one, one.type == 'email' && fold(one.value) == fold(input.requester))
        else: The ticket belongs to someone else

write:
  method: PUT
  path: *ticket
  # 409 is another update of the ticket at the same moment, which won.
  internal_when: "!(reply.status in [409, 422])"
  # Some errors are plain text.
  detail: >-
    reply.status == 409 ? 'The ticket has just been changed by someone else'
      : type(reply.body) == string ? reply.body
      : size(reply.body.?details.orValue({})) > 0 ? reply.body.details[keys(reply.body.details)[0]][0].description
      : reply.body.?description.orValue(reply.body.error)

probe: {path: /api/v2/tickets, query: {external_id: readback-probe}}

# There are no webhook cues, and the watch is short: agents soon change a ticket in the normal course of work.
timing: {settle: 3s, deadline: 10m, watch: [10s, 1m]}
