# connections:
#   twilio: {use: twilio, auth: {basic: {username: "${TWILIO_ACCOUNT_SID}", password: "${TWILIO_AUTH_TOKEN}"}}}
# actions:
#   send_text: {use: twilio.send_sms, vars: {account_sid: "${TWILIO_ACCOUNT_SID}", from: "+15551234567"}}
#
# With phone number redaction, the last four digits go unchecked. After a lost reply a redacted text cannot be told from
# another customer's, so it goes to a person.
connection: twilio
description: >-
  Send a text message (SMS). It cannot be recalled, and delivery is confirmed later. Put everything in one message:
  a second one to the same number within two minutes counts as a duplicate.
tested_against: emulate 0.12.2 and a stateful fake

vars:
  account_sid: null
  # A number in E.164, a short code, a sender name, or the SID of a Messaging Service (MG...).
  from: null
  # PUBLIC_URL/v1/webhooks/twilio, to hear of delivery at once. It overrides a Messaging Service's own callback.
  status_callback: ""
  # The refusals that concern the customer. The rest are about the sender or the account.
  refusals:
    "21211": The phone number is not valid
    "21610": That number has opted out of our texts
    "21612": That number cannot be reached by text
    "21614": That number cannot receive texts
    "21617": The message is too long

input:
  type: object
  required: [to, body]
  properties:
    to:
      description: The recipient's number in E.164, with its country code and no spaces, such as +14155550123.
      type: string
      pattern: ^\+[1-9][0-9]{6,14}$
    body:
      description: The message. Each 160 characters, or 70 with emoji or non-Latin letters, are billed as one text.
      type: string
      pattern: \S
      maxLength: 1600

subject: text to {{ input.to }}
# The number alone, since a second try is rarely worded like the first.
duplicates: {key: input.to, window: 2m}

wording:
  attempt: send the text to the number ending in {{ input.to.substring(size(input.to) - 4) }}
  confirmed: The text to the number ending in {{ input.to.substring(size(input.to) - 4) }} has been sent.
  follow_up: I'm keeping track of it, so there's no need to ask again.
  recovery: I can ask a colleague to get it to you another way.
  proves:
    - that Twilio passed this text for this number to a carrier
  does_not_prove:
    - &reported that the carrier reported it delivered
    - that anyone has read it
    - that the number belongs to the customer

approval:
  when: "false"
  summary: Text “{{ input.body }}” to {{ input.to }}

write:
  path: &messages /2010-04-01/Accounts/{{ vars.account_sid }}/Messages.json
  form:
    To: "{{ input.to }}"
    From: &sender "{{ string(vars.from).matches('^MG[0-9a-fA-F]{32}$') ? omit() : vars.from }}"
    MessagingServiceSid: "{{ string(vars.from).matches('^MG[0-9a-fA-F]{32}$') ? vars.from : omit() }}"
    Body: "{{ input.body }}"
    StatusCallback: "{{ vars.status_callback == '' ? omit() : vars.status_callback }}"
  reference: reply.body.sid
  # A new message is always still in the queue.
  pending_when: "true"
  internal_when: "!(reply.status == 400 && string(reply.body.code) in vars.refusals)"
  detail: >-
    vars.refusals[?string(reply.body.code)].orValue('The provider refused the request')
      + '. Twilio says: ' + reply.body.message + ' (' + string(reply.body.code) + ')'

reads:
  - name: message
    path: /2010-04-01/Accounts/{{ vars.account_sid }}/Messages/{{ reference }}.json
    # Deleting a message from Twilio's log unsends nothing.
    missing_when: "false"
    # `accepted`, `scheduled`, `queued`, `sending` and `partially_delivered` are not finished.
    done_when: record.status in ['sent', 'delivered', 'read', 'undelivered']
    failed_when: record.status in ['failed', 'canceled']
    detail: >-
      {'failed': 'The provider could not send the text', 'canceled': 'The text was canceled'}[?record.status]
        .orValue(record.status) + (record.?error_code.orValue(null) == null ? ''
          : '. Twilio gives error ' + string(record.error_code))
    expect:
      - field: to
        label: phone number
        when: "!(type(record.?to.orValue(null)) == string && record.to.endsWith('XXXX'))"
        observed: record.?to.orValue(null)
        equals: input.to
        as: phone
      # Redaction hides the last four digits.
      - field: to
        label: phone number
        when: type(record.?to.orValue(null)) == string && record.to.endsWith('XXXX')
        observed: record.to
        equals: input.to.substring(0, size(input.to) - 4) + 'XXXX'
      # A trial account adds a prefix, and Smart Encoding retypes punctuation. Twilio accepts no empty text, so an
      # empty one was redacted afterwards.
      - field: body
        label: wording
        when: record.?body.orValue(null) != ''
        observed: >-
          record.?body.orValue(null) == null ? ''
            : plain_punctuation(record.body.replace('Sent from your Twilio trial account - ', '', 1))
        equals: plain_punctuation(input.body)
        as: text

milestones:
  - name: sent
  # Some carriers give no receipt, and then a message stays `sent` for good.
  - name: delivered
    reached_when: record.status in ['delivered', 'read']
    failed_when: record.status == 'undelivered'
    detail: >-
      'The carrier could not deliver the text'
        + (record.?error_code.orValue(null) == null ? '' : '. Twilio gives error ' + string(record.error_code))
    say: The text to the number ending in {{ input.to.substring(size(input.to) - 4) }} has been delivered.
    say_failed: The text to the number ending in {{ input.to.substring(size(input.to) - 4) }} couldn't be delivered.
    proves: [*reported]

# A message has no idempotency key and no place for a marker, so the match is by content, within five minutes of the
# attempt. Twilio's own date filter would hide a message that is still queued.
lookup:
  path: *messages
  query: {To: "{{ input.to }}", From: *sender, PageSize: 200}
  items: page.messages
  where: >-
    item.direction == 'outbound-api' && item.to == input.to && type(item.body) == string
      && string(vars.from) in [item.from, item.?messaging_service_sid.orValue(null)]
      && cel.bind(gap, unix(item.date_created) - unix(effect.sent_at), gap > -300.0 && gap < 300.0)
  match: >-
    plain_punctuation(item.body.replace('Sent from your Twilio trial account - ', '', 1)).trim()
      == plain_punctuation(input.body).trim()
  created: item.date_created
  reference: item.sid
  next: {url: "page.?next_page_uri.orValue(null)"}

webhook:
  references: webhook.body.MessageSid
  subjects: "'text to ' + webhook.body.To"

probe:
  path: *messages
  query: {PageSize: 1}

# A message can wait in Twilio's queue for ten hours, and a carrier can take days to give up.
timing:
  poll_max: 10m
  watch: [3s, 10s, 30s, 2m, 10m, 1h, 12h, 3d]
