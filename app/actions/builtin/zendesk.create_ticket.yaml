# connections:
#   zendesk: {use: zendesk, base_url: "https://SUBDOMAIN.zendesk.com", auth: {bearer: "${ZENDESK_TOKEN}"}}
# actions:
#   open_ticket: {use: zendesk.create_ticket}
#
# The token must be an agent's, and able to write tickets and to read tickets and users. `check --live` tries
# only the tickets. A trigger that overwrites the priority or the group shows as a difference, so leave out what your
# triggers set.
connection: zendesk
description: >-
  Open a Zendesk support ticket for a customer. The customer can see its subject and text. It does not mean that a
  person has taken the case.
tested_against: a stateful fake

input:
  type: object
  required: [subject, body, requester]
  properties:
    subject:
      description: A one-line summary.
      type: string
      pattern: \S
      maxLength: 150
    body:
      description: The problem or request in full, as plain text.
      type: string
      pattern: \S
      # Zendesk cuts a comment off at 64 KB, and a character can take four bytes.
      maxLength: 16000
    requester:
      description: The customer whom the ticket is for.
      type: object
      required: [name, email]
      properties:
        name: {description: "Their name, used if Zendesk does not know them yet.", type: string, pattern: \S, maxLength: 255}
        email: {description: Their email address., type: string, pattern: '^[^@\s]+@[^@\s]+$', maxLength: 254}
    priority:
      description: How urgent it is.
      type: string
      enum: [low, normal, high, urgent]
    type:
      description: The kind of ticket.
      type: string
      enum: [question, incident, problem, task]
    tags:
      description: Tags, each without spaces.
      type: array
      items: {type: string, pattern: '^[\w/-]+$', maxLength: 80}
      maxItems: 50
    group_id:
      description: The id of the group of agents that should get it.
      type: integer
      minimum: 1
    custom_fields:
      description: Values by the custom field's numeric id. A drop-down takes its option's tag, and a multi-select a list.
      type: object
      maxProperties: 50
      propertyNames: {pattern: "^[1-9][0-9]{0,17}$"}
      additionalProperties:
        type: [string, number, boolean, array]
        maxLength: 16000
        items: {type: string, maxLength: 255}
        maxItems: 100

subject: ticket for {{ fold(input.requester.email) }}
creates: ticket {{ reference }}
duplicates:
  # A model that tries again rewords both subject and text. A second matter needs `allow_duplicate`.
  key: fold(input.requester.email)

wording:
  attempt: open a support ticket for you
  confirmed: I've opened a support ticket for you, number {{ reference }}.
  follow_up: I'm still checking, and I can give you its number once it's confirmed.
  recovery: I can try to reach a colleague another way.
  proves:
    - that the ticket exists for this requester, with this subject and text and every field that was set
  does_not_prove:
    - that a person has seen or taken the ticket
    - that the customer was emailed
    - that the ticket stays with this group

approval:
  when: "false"
  summary: Open the ticket “{{ input.subject }}” for {{ input.requester.email }}

write:
  path: /api/v2/tickets
  # Zendesk honours a key for two hours, but does not say what a repeat does while the first call is still running.
  # So nothing is replayed unless you add `replay_within`.
  idempotency: {header: Idempotency-Key}
  json:
    ticket:
      # Zendesk would fill in placeholders, and so show the account's data to whoever wrote one.
      subject: "{{ no_placeholders(input.subject) }}"
      comment: {body: "{{ no_placeholders(input.body) }}"}
      requester: "{{ input.requester }}"
      priority: "{{ input.priority }}"
      type: "{{ input.type }}"
      tags: "{{ input.tags }}"
      group_id: "{{ input.group_id }}"
      custom_fields: "{{ keys(input.custom_fields).map(id, {'id': dyn(int(id)), 'value': input.custom_fields[id]}) }}"
      external_id: "{{ effect.id }}"
  reference: reply.body.ticket.id
  # Both suggest that a ticket may exist.
  unknown_when: >-
    reply.status == 409
      || (reply.status == 400 && type(reply.body) == map && reply.body.?error.orValue('') == 'IdempotentRequestError')
  internal_when: reply.status != 422
  # Some errors are plain text.
  detail: >-
    type(reply.body) == string ? reply.body
      : size(reply.body.?details.orValue({})) > 0 ? reply.body.details[keys(reply.body.details)[0]][0].description
      : reply.body.?description.orValue(reply.body.error)

reads:
  # A deleted ticket, or one marked as spam, reads as 404.
  - name: ticket
    path: /api/v2/tickets/{{ reference }}
    record: response.body.ticket
    # These are the states of the support case. In each of them the ticket has been made.
    done_when: record.status in ['new', 'open', 'pending', 'hold', 'solved', 'closed']
    expect:
      - {field: subject, observed: record.subject, equals: no_placeholders(input.subject), as: text}
      # The first comment comes back as the description, perhaps with a signature.
      - {field: body, label: description, observed: record.description, equals: no_placeholders(input.body), as: contains}
      - {field: priority, observed: record.priority, equals: input.priority}
      - {field: type, observed: record.type, equals: input.type}
      - {field: group_id, label: team, observed: record.group_id, equals: input.group_id}
      # Tags are lower-cased, and triggers add more.
      - field: tags
        observed: record.tags.map(tag, fold(tag))
        equals: input.tags.map(tag, fold(tag))
        as: contains
      # A value for a field that does not exist is dropped without a word.
      - fields: input.custom_fields
        label: additional details
        observed: (record.custom_fields.filter(one, string(one.id) == field).map(one, one.value) + [null])[0]
        as: loose
  # The ticket has only the requester's id, and the address may be any of that user's, not just the primary one.
  - name: requester
    path: /api/v2/users/{{ reads.ticket.requester_id }}/identities
    # The ticket exists by now, so a 404 here must not count as a missing record.
    missing_when: "false"
    expect:
      - field: requester
        label: email address
        observed: record.identities.filter(one, one.type == 'email').map(one, fold(one.value))
        equals: "[fold(input.requester.email)]"
        as: contains

# The list's own filter, because search trails by minutes.
lookup:
  path: /api/v2/tickets
  query: {external_id: "{{ effect.id }}", "page[size]": 100}
  items: page.tickets
  match: item.external_id == effect.id
  reference: item.id
  next:
    when: page.?meta.?has_more.orValue(page.?next_page.orValue(null) != null)
    url: "has(page.links) ? page.links.next : page.next_page"
  audit: true

# For a webhook that subscribes to ticket events. One that a trigger calls must send the same `detail.id`.
webhook:
  references: string(webhook.body.detail.id)

probe: {path: /api/v2/tickets, query: {external_id: readback-probe}}

# The watch is short, since agents soon change priority, group and tags in the normal course of work.
timing: {settle: 3s, deadline: 10m, watch: [10s, 1m]}
