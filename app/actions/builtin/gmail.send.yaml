# encryption_key: ${READBACK_ENCRYPTION_KEY}
# connections:
#   gmail:
#     use: gmail
#     auth:
#       oauth: {client_id: "${GOOGLE_ID}", client_secret: "${GOOGLE_SECRET}", refresh_token: "${GOOGLE_TOKEN}"}
# actions:
#   send_email: {use: gmail.send}
connection: gmail
description: >-
  Send a new plain-text email from the connected Gmail mailbox. It cannot be recalled, and Gmail does not report
  delivery.
tested_against: emulate 0.12.2 and a stateful fake

vars:
  # One of the mailbox's "send as" addresses. Gmail puts its own in place of any other, so this is not compared.
  from: ""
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
    - that the mailbox has a sent email with these recipients, this subject and this text
    - that no mail server has answered it with a bounce in the same thread
  does_not_prove:
    - that it has left Google
    - that it was delivered
    - that anyone has read it

approval:
  when: "false"
  summary: >-
    Email “{{ input.subject }}” to {{ (input.to + input.?cc.orValue([]) + input.?bcc.orValue([])).join(', ') }}

# Gmail has no idempotency key, and may replace a Message-ID. The marker is a header, which recipients can see.
write:
  path: /gmail/v1/users/me/messages/send
  json:
    raw: >-
      {{ mime_message({'From': vars.from, 'Reply-To': vars.reply_to, 'To': input.to, 'Cc': input.?cc.orValue([]),
        'Bcc': input.?bcc.orValue([]), 'Subject': input.subject, 'X-Readback-Effect': effect.id}, input.text) }}
  reference: reply.body.id
  throttled_when: >-
    reply.status == 403 && reply.body.error.errors.exists(e, e.reason in ['rateLimitExceeded', 'userRateLimitExceeded'])
  # The end of a sending limit is given in the message.
  retry_after: unix(reply.body.error.message.split('Retry after ')[1].split(' ')[0]) - unix(reply.headers.date)
  internal_when: "!(reply.status == 400 && reply.body.error.message.matches('(?i)invalid (to|cc|bcc) header'))"
  detail: >-
    (reply.body.error.message.matches('(?i)invalid (to|cc|bcc) header') ? 'The address was not accepted'
      : 'The email provider refused the request') + '. Gmail says: ' + reply.body.error.message

reads:
  - name: message
    path: /gmail/v1/users/me/messages/{{ reference }}
    query: {format: raw}
    throttled_when: &limited >-
      response.status == 403
        && response.body.error.errors.exists(e, e.reason in ['rateLimitExceeded', 'userRateLimitExceeded'])
    # The mailbox's owner can trash or delete the sent copy, which unsends nothing.
    missing_when: "false"
    unavailable_when: "'TRASH' in record.?labelIds.orValue([]) && !('SENT' in record.labelIds)"
    record: "merge(mime_parse(record.raw), {'thread': record.threadId, 'labels': record.?labelIds.orValue([])})"
    done_when: "'SENT' in record.labels && !('DRAFT' in record.labels)"
    expect:
      - {field: to, label: recipients, observed: "record.headers.?to.orValue(null)", equals: input.to, as: emails}
      - {field: cc, label: recipients, observed: "record.headers.?cc.orValue(null)", equals: input.cc, as: emails}
      - {field: bcc, label: recipients, observed: "record.headers.?bcc.orValue(null)", equals: input.bcc, as: emails}
      - {field: subject, observed: "record.headers.?subject.orValue(null)", equals: input.subject, as: text}
      - {field: text, observed: record.text, equals: input.text, as: text}

  # A bounce is a separate message, usually in the same thread.
  - name: notices
    path: /gmail/v1/users/me/threads/{{ reads.message.thread }}
    query: {format: metadata, metadataHeaders: [From, Subject, In-Reply-To, X-Failed-Recipients]}
    throttled_when: *limited
    missing_when: "false"
    # Gmail's notice that the sending limit is reached names no recipient, and nor do most other servers' bounces.
    # A notice of delay says so in its subject, which may also quote ours.
    record: >-
      cel.bind(notices, record.messages.map(message, message.payload.?headers.orValue([]))
          .filter(headers, header_value(headers, 'In-Reply-To') == reads.message.headers[?'message-id'].orValue(null)
            && mailboxes(header_value(headers, 'From')).exists(sender,
              sender.matches('^(mailer-daemon@|postmaster@|nobody@gmail[.]com$)'))),
        {'failed': dyn(mailboxes(notices.map(headers, mailboxes(header_value(headers, 'X-Failed-Recipients'))).flatten())),
         'unexplained': dyn(notices.filter(headers, header_value(headers, 'X-Failed-Recipients') == '')
           .map(headers, header_value(headers, 'Subject'))
           .filter(subject, !fold(subject).replace(fold(input.subject), '', 1).contains('delay')))})
    failed_when: >-
      mailboxes(input.to + input.?cc.orValue([]) + input.?bcc.orValue([])).all(address, address in record.failed)
    detail: "'The email bounced'"
    # Somebody may have it, so these are differences: "it failed" would invite a second email.
    expect:
      - {field: undeliverable, label: delivery to at least one recipient, observed: record.failed, equals: "[]"}
      - {field: notices, label: delivery status, observed: record.unexplained, equals: "[]"}

# A search cannot see the marker, and gives only ids. Dates would be read as Pacific midnight, so these are seconds.
lookup:
  path: /gmail/v1/users/me/messages
  query:
    q: >-
      in:sent to:{{ input.to[0] }}
      after:{{ int(unix(effect.sent_at)) - 120 }} before:{{ int(unix(effect.sent_at)) + 3600 }}
    includeSpamTrash: true
  throttled_when: *limited
  # With no hits the reply has no `messages`, or no body.
  items: "page == null ? [] : page.?messages.orValue([])"
  fetch:
    path: /gmail/v1/users/me/messages/{{ item.id }}
    query: {format: metadata, metadataHeaders: X-Readback-Effect}
    throttled_when: *limited
  match: header_value(record.?payload.?headers.orValue([]), 'X-Readback-Effect') == effect.id
  reference: item.id
  next:
    when: page != null && page.?nextPageToken.orValue('') != ''
    query: {pageToken: "{{ page.nextPageToken }}"}

# Gmail has no signed webhook, so only the watch finds a bounce. It retries a slow server for about three days.
timing:
  settle: 5s
  watch: [15s, 1m, 5m, 1h, 1d, 4d]
