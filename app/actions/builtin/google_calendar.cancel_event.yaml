# encryption_key: ${READBACK_ENCRYPTION_KEY}
# connections:
#   google_calendar:
#     use: google_calendar
#     auth:
#       oauth: {client_id: "${GOOGLE_ID}", client_secret: "${GOOGLE_SECRET}", refresh_token: "${GOOGLE_TOKEN}"}
# actions:
#   cancel_event: {use: google_calendar.cancel_event}
use: google_calendar.common
description: >-
  Cancel an event on the connected Google calendar for all its guests, and tell them.

input:
  type: object
  required: [event_id]
  properties:
    event_id:
      description: The event's id. For a recurring event, the id of one occurrence.
      type: string
      pattern: ^[A-Za-z0-9_@.-]+$
      maxLength: 400
    attendee:
      description: The email address of the customer who is asking. Nothing is changed unless they are a guest.
      type: string
      pattern: ^[^@\s]+@[^@\s]+$
      maxLength: 254

subject: event {{ input.event_id }}
also_replaces: [summary, start, end, attendees, location, description]
duplicates:
  key: input.event_id

wording:
  attempt: cancel the event
  confirmed: The event is canceled.
  proves:
    - that the calendar shows the event as canceled
  does_not_prove:
    - that the guests were told
    - that it is gone from calendars outside Google

before:
  - name: event
    path: &event /calendars/{{ vars.calendar }}/events/{{ input.event_id }}
    throttled_when: &limited >-
      response.status == 403
        && response.body.error.errors.exists(e, e.reason in ['rateLimitExceeded', 'userRateLimitExceeded'])
    missing_when: response.status in [404, 410]
    missing: The event could not be found
    require:
      - {that: record.status != 'cancelled', else: The event is already canceled}
      - that: >-
          !has(input.attendee)
            || mailboxes(input.attendee)[0] in mailboxes(record.?attendees.orValue([]).map(guest, guest.?email.orValue('')))
        else: You are not on the event's guest list
      - {that: "!has(record.recurrence)", else: The event is a whole series}
      # A change to a guest's copy leaves the event as it is for everybody else.
      - {that: "record.?organizer.?self.orValue(false)", else: The event is organized by someone else}

approval:
  when: "false"
  summary: >-
    Cancel “{{ before.event.?summary.orValue('') }}” of
    {{ before.event.start.?dateTime.orValue(before.event.start.?date.orValue('')) }}.
    Guests: {{ size(before.event.?attendees.orValue([])) }}

write:
  method: DELETE
  path: *event
  # So that the event which was checked is the one that goes.
  headers: {If-Match: "{{ before.event.etag }}"}
  # It is already deleted, so "I couldn't cancel it" would mislead. The read decides.
  unknown_when: reply.status == 410

reads:
  - name: event
    path: *event
    throttled_when: *limited
    # A deleted event answers as canceled for a while. A 404 may as well be a lost permission.
    missing_when: "false"
    expect:
      - {field: status, label: cancellation, observed: record.status, equals: "'cancelled'"}

timing:
  watch: [30s, 10m]
