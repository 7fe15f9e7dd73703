# encryption_key: ${READBACK_ENCRYPTION_KEY}
# connections:
#   google_calendar:
#     use: google_calendar
#     auth:
#       oauth: {client_id: "${GOOGLE_ID}", client_secret: "${GOOGLE_SECRET}", refresh_token: "${GOOGLE_TOKEN}"}
# actions:
#   schedule: {use: google_calendar.create_event}
use: google_calendar.common
description: >-
  Put an event on the connected Google calendar and invite its guests. It does not check that the time is free.
tested_against: a stateful fake, and emulate 0.12.2 for the write alone

input:
  type: object
  required: [summary, start, end]
  properties:
    summary: {description: The event's title., type: string, pattern: \S, maxLength: 250}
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
    attendees:
      description: The guests' email addresses, without names.
      type: array
      items:
        type: string
        pattern: ^[A-Za-z0-9_.%+'&=/#-]+@[A-Za-z0-9-]+(\.[A-Za-z0-9-]+)+$
        maxLength: 254
      maxItems: 100
    location: {description: "Where it takes place, as free text.", type: string, maxLength: 1000}
    description: {description: "Notes for the guests, as plain text.", type: string, maxLength: 8000}

subject: event {{ sha256(effect.id) }}
# The same guests at the same time are one meeting, whatever it is called.
duplicates:
  key: >-
    [size(input.start) == 10 ? input.start : utc(input.start), mailboxes(input.?attendees.orValue([])),
      size(input.?attendees.orValue([])) == 0 ? alphanumeric(input.summary) : '']
  window: 1h

wording:
  attempt: schedule “{{ input.summary }}” for {{ spoken_time(input.start, customer.timezone) }}
  confirmed: “{{ input.summary }}” is on the calendar for {{ spoken_time(input.start, customer.timezone) }}.
  details: [{time: input.start, zone: customer.timezone}, {time: input.end, zone: customer.timezone}]
  proves:
    - that the calendar has the event, at these times and with these guests listed
  does_not_prove:
    - that the invitations arrived
    - that any guest or room has accepted
    - that the time was free

approval:
  when: "false"
  summary: Schedule “{{ input.summary }}” from {{ input.start }} to {{ input.end }}

write:
  path: /calendars/{{ vars.calendar }}/events
  json:
    # An id of our own is the marker. Google does not promise to catch a repeat of it, so there is no replay.
    id: "{{ sha256(effect.id) }}"
    summary: "{{ input.summary }}"
    start:
      date: "{{ size(input.start) == 10 ? input.start : omit() }}"
      dateTime: "{{ size(input.start) == 10 ? omit() : input.start }}"
      timeZone: &zone "{{ customer.timezone == '' || size(input.start) == 10 ? omit() : customer.timezone }}"
    end:
      date: "{{ size(input.end) == 10 ? input.end : omit() }}"
      dateTime: "{{ size(input.end) == 10 ? omit() : input.end }}"
      timeZone: *zone
    attendees: "{{ input.attendees.map(address, {'email': address}) }}"
    location: "{{ input.location }}"
    # Google renders this field as HTML.
    description: "{{ html_inert(input.description) }}"
  reference: reply.body.id
  # The id is taken, and only this effect can have taken it.
  unknown_when: reply.status == 409

reads:
  - name: event
    path: /calendars/{{ vars.calendar }}/events/{{ reference }}
    throttled_when: &limited >-
      response.status == 403
        && response.body.error.errors.exists(e, e.reason in ['rateLimitExceeded', 'userRateLimitExceeded'])
    missing_when: response.status in [404, 410]
    unavailable_when: record.?attendeesOmitted.orValue(false)
    # `tentative` is not finished. A deleted event still answers, as `cancelled`.
    done_when: record.status == 'confirmed'
    failed_when: record.status == 'cancelled'
    detail: "record.status == 'cancelled' ? 'The event was canceled' : record.status"
    expect:
      - {field: summary, label: title, observed: "record.?summary.orValue(null)", equals: input.summary, as: text}
      # Times come back in the calendar's zone.
      - fields: "{'start': input.start, 'end': input.end}"
        label: "{{ {'start': 'start time', 'end': 'end time'}[field] }}"
        observed: ical_time(record[field].?dateTime.orValue(record[field].?date.orValue('')))
        equals: ical_time(value)
      # Google may add the organiser and a group's members.
      - field: attendees
        label: guests
        observed: mailboxes(record.?attendees.orValue([]).map(guest, guest.?email.orValue('')))
        equals: mailboxes(input.attendees)
        as: contains
      - {field: location, observed: "record.?location.orValue(null)", equals: input.location, as: text}
      # Conferencing add-ons append to it.
      - field: description
        observed: record.?description.orValue('')
        equals: html_inert(input.description)
        as: contains

lookup:
  path: /calendars/{{ vars.calendar }}/events/{{ sha256(effect.id) }}
  throttled_when: *limited
  missing_when: response.status == 404
  items: "[page]"
  match: item.id == sha256(effect.id)
  reference: item.id
