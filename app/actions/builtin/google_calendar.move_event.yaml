# encryption_key: ${READBACK_ENCRYPTION_KEY}
# connections:
#   google_calendar:
#     use: google_calendar
#     auth:
#       oauth: {client_id: "${GOOGLE_ID}", client_secret: "${GOOGLE_SECRET}", refresh_token: "${GOOGLE_TOKEN}"}
# actions:
#   move_event: {use: google_calendar.move_event}
use: google_calendar.common
description: >-
  Move an event on the connected Google calendar to another time, and tell its guests. It does not check that the time
  is free.

input:
  type: object
  required: [event_id, start, end]
  properties:
    event_id:
      description: The event's id. For a recurring event, the id of one occurrence.
      type: string
      pattern: ^[A-Za-z0-9_@.-]+$
      maxLength: 400
    start:
      description: >-
        When it starts, in RFC 3339 with an offset, such as 2027-03-02T15:00:00+01:00. For an all-day event, its first
        day, such as 2027-03-02.
      type: string
      anyOf: &formats [{format: date-time}, {format: date}]
      pattern: &time ^\d{4}-\d\d-\d\d(T\d\d:\d\d:\d\d(\.0+)?(Z|[+-]\d\d:\d\d))?$
    end:
      description: When it ends, in the same form. For an all-day event, the day after its last.
      type: string
      anyOf: *formats
      pattern: *time
    attendee:
      description: The email address of the customer who is asking. Nothing is changed unless they are a guest.
      type: string
      pattern: ^[^@\s]+@[^@\s]+$
      maxLength: 254

subject: event {{ input.event_id }}
# The effect that created the event names the old time in its sentence, so all of it is superseded.
also_replaces: [summary, attendees, location, description]
duplicates:
  key: "[input.event_id, ical_time(input.start), ical_time(input.end)]"

wording:
  attempt: move the event to {{ spoken_time(input.start, customer.timezone) }}
  confirmed: The event is moved to {{ spoken_time(input.start, customer.timezone) }}.
  details: [{time: input.start, zone: customer.timezone}, {time: input.end, zone: customer.timezone}]
  proves:
    - that the calendar has the event at these times
  does_not_prove:
    - that the guests were told or have accepted
    - that the time was free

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
    Move “{{ before.event.?summary.orValue('') }}” from
    {{ before.event.start.?dateTime.orValue(before.event.start.?date.orValue('')) }} to {{ input.start }}

write:
  method: PATCH
  path: *event
  # So that the event which was checked is the one that changes.
  headers: {If-Match: "{{ before.event.etag }}"}
  # A patch merges, so the form that is not used has to be cleared.
  json:
    start:
      date: "{{ size(input.start) == 10 ? input.start : dyn(null) }}"
      dateTime: "{{ size(input.start) == 10 ? dyn(null) : input.start }}"
    end:
      date: "{{ size(input.end) == 10 ? input.end : dyn(null) }}"
      dateTime: "{{ size(input.end) == 10 ? dyn(null) : input.end }}"

# The id is known, so a lost reply needs no look-up.
reads:
  - name: event
    path: *event
    throttled_when: *limited
    missing_when: response.status in [404, 410]
    failed_when: record.status == 'cancelled'
    detail: "'The event was canceled'"
    expect:
      # Times come back in the calendar's zone.
      - fields: "{'start': input.start, 'end': input.end}"
        label: "{{ {'start': 'start time', 'end': 'end time'}[field] }}"
        observed: ical_time(record[field].?dateTime.orValue(record[field].?date.orValue('')))
        equals: ical_time(value)
