# connections:
#   resend: {use: resend, auth: {bearer: "${RESEND_KEY}"}}
# actions:
#   send_email: {use: resend.send_email, vars: {from: "Acme <support@example.com>"}}
#
# A bounce takes back "sent", but is never called a failure or safe to retry: Resend does not say here whether it was
# permanent, and an automatic reply to an email that arrived can count as one.
connection: resend
description: >-
  Send a plain-text email. It cannot be recalled. Delivery is confirmed later, and only for an email with one recipient.
tested_against: emulate 0.12.2 and a stateful fake

vars:
  # An address on a domain that Resend has verified.
  from: null
  reply_to: ""

input:
  type: object
  required: [to, subject, text]
  properties:
    to:
      description: The recipients' addresses, without names.
      type: array
      items: &address
        type: string
        pattern: ^[A-Za-z0-9_.%+'&=/#-]+@[A-Za-z0-9-]+(\.[A-Za-z0-9-]+)+$
        maxLength: 254
      minItems: 1
      maxItems: 50
    cc: {description: Addresses that get a copy., type: array, items: *address, maxItems: 50}
    bcc: {description: Addresses that get a hidden copy., type: array, items: *address, maxItems: 50}
    subject:
      description: The subject, on one line.
      type: string
      pattern: ^[^\r\n]+$
      maxLength: 250
    text:
      description: The body, as plain text. HTML and Markdown are not rendered.
      type: string
      pattern: \S
      maxLength: 100000

subject: email to {{ mailboxes(input.to).join(', ') }}
duplicates:
  key: "[mailboxes(input.to), alphanumeric(input.subject)]"
  # A model that tries again rewords the subject.
  in_doubt: "[effect.conversation, mailboxes(input.to)]"

wording:
  attempt: "send the email to {{ size(input.to) > 3 ? phrase('{1} people', [size(input.to)]) : spoken_list(input.to) }}"
  confirmed: >-
    The email to {{ size(input.to) > 3 ? phrase('{1} people', [size(input.to)]) : spoken_list(input.to) }}
    has been sent.
  follow_up: I'm keeping track of it, so there's no need to ask again.
  recovery: I can ask a colleague to get it to you another way.
  proves:
    - that Resend sent an email with these recipients, this subject and, if it stores content, this text
  does_not_prove:
    - &accepted that the recipient's mail server accepted it
    - that it is in the inbox rather than the spam folder
    - that anyone has read it

approval:
  when: "false"
  summary: >-
    Email “{{ input.subject }}” to {{ (input.to + input.?cc.orValue([]) + input.?bcc.orValue([])).join(', ') }}

write:
  path: /emails
  json:
    from: "{{ vars.from }}"
    reply_to: "{{ vars.reply_to == '' ? omit() : vars.reply_to }}"
    to: "{{ input.to }}"
    cc: "{{ input.cc }}"
    bcc: "{{ input.bcc }}"
    subject: "{{ mail_header(input.subject) }}"
    text: "{{ input.text }}"
    tags: [{name: readback_effect, value: "{{ effect.id }}"}]
  # Resend keeps a key for 24 hours, and answers a repeat with the first email's id.
  idempotency: {replay_within: 10m}
  reference: reply.body.id
  # Either kind of 409 means that an earlier request under this key arrived.
  unknown_when: reply.status == 409
  # A spent quota is a 429 too, and no short wait ends it.
  rejected_when: reply.status == 429 && reply.body.name in ['daily_quota_exceeded', 'monthly_quota_exceeded']
  # The input schema rules out the caller's other mistakes, which leaves the key, the sender and the quota.
  internal_when: "!(reply.status in [400, 422] && reply.body.message.matches('`(to|cc|bcc)`'))"
  detail: >-
    (reply.body.message.matches('`(to|cc|bcc)`') ? 'The address was not accepted'
      : 'The email provider refused the request') + '. Resend says: ' + reply.body.message

reads:
  - name: email
    path: /emails/{{ reference }}
    # A new email may read as 404 for a moment, and an old one may outlive the retention. Neither is unsent.
    missing_when: "false"
    # An email has one `last_event`, however many recipients it has. Webhooks spell it with a prefix.
    record: >-
      merge(record, {'event': record.last_event.replace('email.', ''),
        'has_one_recipient': size(mailboxes(input.to + input.?cc.orValue([]) + input.?bcc.orValue([]))) == 1})
    # `queued` and `scheduled` are not finished.
    done_when: >-
      record.event in ['sent', 'delivery_delayed', 'delivered', 'opened', 'clicked', 'complained',
        'bounced', 'suppressed']
    failed_when: record.event in ['failed', 'canceled'] || (record.event == 'suppressed' && record.has_one_recipient)
    detail: >-
      {'failed': 'The email provider could not send it', 'canceled': 'The email was canceled',
        'suppressed': 'The address is blocked after an earlier bounce or complaint'}[?record.event]
        .orValue(record.event)
    expect:
      - {field: to, label: recipients, observed: "record.?to.orValue(null)", equals: input.to, as: emails}
      - {field: cc, label: recipients, observed: "record.?cc.orValue(null)", equals: input.cc, as: emails}
      - {field: bcc, label: recipients, observed: "record.?bcc.orValue(null)", equals: input.bcc, as: emails}
      - {field: from, label: sender, observed: "record.?from.orValue(null)", equals: vars.from, as: emails}
      - {field: subject, observed: "record.?subject.orValue(null)", equals: input.subject, as: text}
      # Resend accepts no email without content, so none here means that it was not kept.
      - field: text
        when: "!(record.?text.orValue(null) in [null, ''])"
        observed: record.text
        equals: input.text
        as: text
      # The others may have it, so this is a difference: "it failed" would invite a second email to them.
      - field: undeliverable
        label: delivery to at least one recipient
        when: "!record.has_one_recipient"
        observed: record.event in ['bounced', 'suppressed']
        equals: "false"
      # Only Resend's webhook tells a permanent bounce from a transient one, such as an automatic reply.
      - field: bounced
        label: delivery status
        when: record.has_one_recipient
        observed: record.event == 'bounced'
        equals: "false"

milestones:
  - name: sent
  - name: delivered
    # Polling can miss `delivered`, which the three later events imply.
    reached_when: record.has_one_recipient && record.event in ['delivered', 'opened', 'clicked', 'complained']
    say: The email to {{ input.to[0] }} has been delivered to the recipient's mail server.
    proves: [*accepted]

# The list is newest first, and has no filters and no tags. Two minutes allow for a difference between the clocks.
lookup:
  path: /emails
  query: {limit: 100}
  items: page.data
  where: unix(item.created_at) >= unix(effect.sent_at) - 120.0 && mailboxes(item.to) == mailboxes(input.to)
  fetch: {path: "/emails/{{ item.id }}"}
  # Tags are not in Resend's published schema of this reply. Without them, the replay finds the id.
  match: >-
    type(record.?tags.orValue(null)) == list
      && record.tags.exists(tag, tag.name == 'readback_effect' && tag.value == effect.id)
  reference: item.id
  next:
    when: >-
      page.?has_more.orValue(false) && unix(page.data[size(page.data) - 1].created_at) >= unix(effect.sent_at) - 120.0
    query: {after: "{{ page.data[size(page.data) - 1].id }}"}

webhook:
  references: webhook.body.data.email_id
  # Here the tags are a map.
  effects: webhook.body.data.tags.readback_effect

# A mail server can put off its answer for days.
timing:
  settle: 10s
  watch: [3s, 10s, 30s, 2m, 10m, 1h, 6h, 1d, 3d]
