# connections:
#   zendesk: {use: zendesk, base_url: "https://SUBDOMAIN.zendesk.com", auth: {bearer: "${ZENDESK_TOKEN}"}}
# actions:
#   reply_to_ticket: {use: zendesk.reply_to_ticket}
#
# The token must be an agent's. The reply is read back from the ticket's audits, for which an OAuth token needs the
# global scope `read`: `tickets:read` is not enough, and `check --live` does not try it.
use: zendesk.ticket
description: >-
  Add a reply or an internal note to a Zendesk ticket. A reply usually goes to the requester by email, and cannot be
  recalled.

input:
  required: [ticket_id, body, public]
  properties:
    body:
      description: The text, as plain text.
      type: string
      pattern: \S
      # Zendesk cuts a comment off at 64 KB, and a character can take four bytes.
      maxLength: 16000
    public:
      description: True for a reply that the requester sees, false for a note that only agents see.
      type: boolean

duplicates:
  key: "[input.ticket_id, input.public, alphanumeric(input.body)]"
  # A model that tries again rewords the text.
  in_doubt: input.ticket_id

wording:
  attempt: >-
    {{ input.public ? phrase('add the reply to ticket {1}', [input.ticket_id])
      : phrase('add the note to ticket {1}', [input.ticket_id]) }}
  confirmed: >-
    {{ input.public ? phrase('The reply is on ticket {1}', [input.ticket_id])
      : phrase('The note is on ticket {1}', [input.ticket_id]) }}.
  proves:
    - that the ticket has a comment with this text, as public or as private as was asked
  does_not_prove:
    - that the requester was emailed
    - that anyone has read it or will act on it

approval:
  when: "false"
  summary: >-
    Add {{ input.public ? 'a public reply' : 'an internal note' }} to ticket {{ input.ticket_id }},
    “{{ before.ticket.subject == null ? '' : before.ticket.subject }}”

write:
  json:
    ticket:
      # Zendesk would fill in placeholders, and so show the account's data to whoever wrote one.
      comment: {body: "{{ no_placeholders(input.body) }}", public: "{{ input.public }}"}
      # An update has no idempotency key. This marker goes into its audit, where no customer sees it.
      metadata: {readback_effect: "{{ effect.id }}"}
  reference: reply.body.audit.id
  # Nothing promises that a clash leaves no comment behind.
  unknown_when: reply.status == 409

reads:
  - name: comment
    path: /api/v2/tickets/{{ input.ticket_id }}/audits/{{ reference }}
    record: response.body.audit.events.filter(event, event.type == 'Comment')[?0].orValue(null)
    expect:
      # An agent's signature may follow it.
      - {field: body, label: text, observed: record.body, equals: no_placeholders(input.body), as: contains}
      - {field: public, label: visibility, observed: record.public, equals: input.public}

lookup:
  path: /api/v2/tickets/{{ input.ticket_id }}/audits
  query: {"page[size]": 100}
  items: page.audits
  match: item.?metadata.?custom.?readback_effect.orValue('') == effect.id
  reference: item.id
  next:
    when: page.?meta.?has_more.orValue(page.?next_page.orValue(null) != null)
    url: "has(page.links) ? page.links.next : page.next_page"
  audit: true
