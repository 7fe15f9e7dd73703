# connections:
#   slack: {use: slack, auth: {bearer: "${SLACK_BOT_TOKEN}"}}
# actions:
#   post_message: {use: slack.post_message}
#
# The app needs chat:write, and channels:history (groups:history for private channels, im:history for direct
# messages). Invite it to the channel: chat:write.public lets it post where it cannot read back.
connection: slack
description: >-
  Post a plain-text message in a Slack channel or thread. It cannot mention or notify particular people.
tested_against: emulate 0.12.2 and a stateful fake

vars:
  # Slack reports errors with HTTP 200. These mean that nothing was posted. Any other leaves the outcome unknown:
  # by Slack's own account, fatal_error and internal_error may follow a partial success.
  refusals:
    cannot_reply_to_message: That message cannot have replies
    channel_not_found: The channel could not be found
    is_archived: The channel is archived
    message_limit_exceeded: The workspace has reached its limit of messages
    messages_tab_disabled: The app cannot send direct messages
    msg_too_long: The message is too long
    no_text: The message is empty
    restricted_action: The workspace does not allow posting there
    restricted_action_non_threadable_channel: The channel does not allow threads
    restricted_action_read_only_channel: The channel is read-only
    restricted_action_thread_locked: The thread is locked
    restricted_action_thread_only_channel: The channel allows only replies in threads
  our_faults: [access_denied, account_inactive, ekm_access_denied, invalid_arguments, invalid_auth,
    invalid_metadata_format, invalid_metadata_schema, metadata_must_be_sent_from_app, missing_scope, no_permission,
    not_allowed_token_type, not_authed, not_in_channel, team_access_not_granted, token_expired, token_revoked]
  throttles: [rate_limited, ratelimited]

input:
  type: object
  required: [channel, text]
  properties:
    # Slack would post to a name too, but a lost reply would leave nowhere to look.
    channel:
      description: The id of the channel or direct conversation, such as C0123456789. A name will not do.
      type: string
      pattern: ^[CDG][A-Z0-9]+$
      maxLength: 30
    text:
      description: The message, as plain text. Markup and mentions are shown as they are typed.
      type: string
      pattern: \S
      # Slack may split a message of over 4,000 characters, and escaping adds some.
      maxLength: 3500
    thread_ts:
      description: To reply in a thread, the `ts` of its first message, such as 1712345678.000200.
      type: string
      pattern: ^\d{10}\.\d{6}$

subject: channel {{ input.channel }}
# Many conversations post to one channel, so here the text has to count.
duplicates:
  key: "[input.channel, input.?thread_ts.orValue(''), fold(input.text)]"
  # A model that tries again rewords the text. Without a conversation, that looks like anyone else's request.
  in_doubt: >-
    [effect.conversation in [null, ''] ? effect.id : effect.conversation, input.channel, input.?thread_ts.orValue('')]

wording:
  attempt: "{{ has(input.thread_ts) ? phrase('post the reply in Slack') : phrase('post the message in Slack') }}"
  confirmed: >-
    {{ has(input.thread_ts) ? phrase('The reply is posted in Slack') : phrase('The message is posted in Slack') }}.
  follow_up: I'm keeping track of it, so there's no need to ask again.
  recovery: I can ask a colleague to pass it on.
  proves:
    - that the message is in that channel or thread, with this text
  does_not_prove:
    - that anyone was notified or has read it
    - that anyone will act on it

approval:
  when: "false"
  summary: Post “{{ input.text }}” in Slack channel {{ input.channel }}

write:
  path: /chat.postMessage
  headers: {Content-Type: application/json; charset=utf-8}
  json:
    channel: "{{ input.channel }}"
    thread_ts: "{{ input.thread_ts }}"
    text: "{{ slack_escape(input.text) }}"
    mrkdwn: false
    link_names: false
    unfurl_links: false
    unfurl_media: false
    # Slack has no idempotency key. The metadata is the marker.
    metadata: {event_type: readback_effect, event_payload: {effect: "{{ effect.id }}"}}
  reference: reply.body.ts
  unknown_when: >-
    reply.status < 300 && reply.body.ok != true
      && !(reply.body.error in vars.refusals || reply.body.error in vars.our_faults + vars.throttles)
  throttled_when: reply.status < 300 && reply.body.?error.orValue('') in vars.throttles
  rejected_when: reply.status < 300 && reply.body.ok != true
  internal_when: reply.status >= 300 || reply.body.error in vars.our_faults
  detail: >-
    (reply.body.error in vars.refusals ? vars.refusals[reply.body.error] + '. Slack says: ' : '') + reply.body.error

reads:
  # There is no read by id, but this method takes the `ts` of any message, in a thread or not.
  - name: message
    method: POST
    path: /conversations.replies
    form: {channel: "{{ input.channel }}", ts: "{{ reference }}", limit: 15}
    throttled_when: &limited response.body.?error.orValue('') in vars.throttles
    missing_when: record.?error.orValue('') == 'thread_not_found'
    unavailable_when: >-
      record.ok != true
        || (record.?has_more.orValue(false) && !record.messages.exists(message, message.ts == reference))
    # A deleted message that has replies leaves a tombstone.
    record: >-
      record.messages.filter(message, message.ts == reference && message.?subtype.orValue('') != 'tombstone')[?0]
        .orValue(null)
    expect:
      # Slack wraps links, and stores emoji by name. Which emoji a name stands for is not checked.
      - {field: text, observed: "slack_text(record.?text.orValue(''), input.text)", equals: input.text, as: text}
      # A message that gains replies has its own `ts` here.
      - field: thread_ts
        label: thread
        observed: "record.?thread_ts.orValue(reference) == reference ? dyn(null) : record.thread_ts"
        equals: input.?thread_ts.orValue(null)

# History leaves out a thread's replies. Two minutes allow for a difference between the clocks.
lookup:
  method: POST
  path: "/conversations.{{ has(input.thread_ts) ? 'replies' : 'history' }}"
  form:
    channel: "{{ input.channel }}"
    ts: "{{ input.thread_ts }}"
    oldest: "{{ int(unix(effect.sent_at)) - 120 }}"
    include_all_metadata: true
    limit: 200
  throttled_when: *limited
  unavailable_when: page.ok != true
  items: page.messages
  match: item.?metadata.?event_payload.?effect.orValue('') == effect.id
  reference: item.ts
  next:
    when: page.?response_metadata.?next_cursor.orValue('') != ''
    query: {cursor: "{{ page.response_metadata.next_cursor }}"}

# Subscribe to message.channels, or to the message_metadata events.
webhook:
  references: "cel.bind(event, webhook.body.event, [?event.?deleted_ts, ?event.?message.?ts, ?event.?message_ts])"
  effects: webhook.body.event.metadata.event_payload.effect

timing:
  deadline: 10m
  watch: [30s, 5m]
