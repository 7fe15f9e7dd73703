# connections:
#   caldav:
#     use: caldav
#     base_url: https://HOST/calendars/USER/CALENDAR
#     auth: {basic: {username: "${CALDAV_USER}", password: "${CALDAV_PASSWORD}"}}
# actions:
#   create_event: {use: caldav.create_event}
#
# `base_url` is the address of one calendar. Whether guests are invited is up to the server, and most need
# `vars: {organizer: ADDRESS}` for that. With `vars: {refuse_overlap: false}`, a time that is taken is booked too.
use: caldav.common
description: >-
  Put an event on the connected calendar, unless another event takes up that time. An all-day event is not checked
  against others.

vars:
  organizer: ""
  refuse_overlap: true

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
        pattern: ^[A-Za-z0-9_.+'&=/-]+@[A-Za-z0-9-]+(\.[A-Za-z0-9-]+)+$
        maxLength: 254
      maxItems: 100
    location: {description: "Where it takes place, as free text.", type: string, maxLength: 1000}
    description: {description: "Notes for the guests, as plain text.", type: string, maxLength: 8000}

subject: event {{ effect.id }}.ics
# The same guests at the same time are one meeting, whatever it is called. Not every server refuses an event that ends
# before it starts, so `ical_span` does.
duplicates:
  key: >-
    [ical_span(input.start, input.end)[0], mailboxes(input.?attendees.orValue([])),
      size(input.?attendees.orValue([])) == 0 ? alphanumeric(input.summary) : '']
  window: 1h

wording:
  attempt: schedule “{{ input.summary }}” for {{ spoken_time(input.start, customer.timezone) }}
  confirmed: “{{ input.summary }}” is on the calendar for {{ spoken_time(input.start, customer.timezone) }}.
  details: [{time: input.start, zone: customer.timezone}, {time: input.end, zone: customer.timezone}]
  proves:
    - that the calendar has the event, at these times and with these guests listed
  does_not_prove:
    - that any invitation was sent or accepted
    - that nobody took the same time at the same moment

before:
  - name: others
    when: vars.refuse_overlap && size(input.start) > 10 && size(input.end) > 10 && unix(input.start) < unix(input.end)
    method: REPORT
    path: /
    headers: {Depth: "1"}
    body:
      type: application/xml
      text: |
        <C:calendar-query xmlns="DAV:" xmlns:C="urn:ietf:params:xml:ns:caldav">
          <prop><C:calendar-data/></prop>
          <C:filter><C:comp-filter name="VCALENDAR"><C:comp-filter name="VEVENT">
            <C:time-range start="{{ ical_time(input.start) }}" end="{{ ical_time(input.end) }}"/>
          </C:comp-filter></C:comp-filter></C:filter>
        </C:calendar-query>
    missing: The calendar could not be found
    # Only their number is kept, since they are other people's. One that is canceled or marked as free takes no time.
    record: >-
      {'busy': size(xml(record, ['response', 'propstat']).multistatus.?response.orValue([])
        .filter(one, ical(one.propstat[0].prop['calendar-data']).vevent.exists(other,
          other.?transp.orValue('') != 'TRANSPARENT' && other.?status.orValue('') != 'CANCELLED')))}
    require:
      - {that: record.busy == 0, else: That time is not available}

approval:
  when: "false"
  summary: Schedule “{{ input.summary }}” from {{ input.start }} to {{ input.end }}

write:
  # The name is the marker, and the header keeps the write from replacing anything.
  path: /{{ effect.id }}.ics
  headers: {If-None-Match: "*"}
  body:
    type: text/calendar; charset=utf-8
    text: |
      BEGIN:VCALENDAR
      VERSION:2.0
      PRODID:-//Readback Gateway//EN
      BEGIN:VEVENT
      UID:{{ effect.id }}
      DTSTAMP:{{ ical_time(effect.created_at) }}
      DTSTART:{{ size(input.start) == 10 ? omit() : ical_time(input.start) }}
      DTEND:{{ size(input.end) == 10 ? omit() : ical_time(input.end) }}
      DTSTART;VALUE=DATE:{{ size(input.start) == 10 ? ical_time(input.start) : omit() }}
      DTEND;VALUE=DATE:{{ size(input.end) == 10 ? ical_time(input.end) : omit() }}
      SUMMARY:{{ input.summary }}
      LOCATION:{{ input.location }}
      DESCRIPTION:{{ input.description }}
      ORGANIZER:mailto:{{ vars.organizer == '' ? omit() : vars.organizer }}
      ATTENDEE;RSVP=TRUE:mailto:{{ input.attendees }}
      END:VEVENT
      END:VCALENDAR
  reference: effect.id + '.ics'
  # The name is taken, and only this effect can have taken it.
  unknown_when: reply.status == 412

reads:
  # Servers reorder, fold and add to what they store, so it is parsed.
  - name: event
    path: /{{ reference }}
    missing_when: &missing response.status in [404, 410]
    record: ical(record).vevent[0]
    failed_when: record.?status.orValue('') == 'CANCELLED'
    detail: "'The event was canceled'"
    expect:
      - {field: summary, label: title, observed: "record.?summary.orValue(null)", equals: input.summary, as: text}
      - {field: start, label: start time, observed: ical_time(record.dtstart), equals: ical_time(input.start)}
      - field: end
        label: end time
        observed: "ical_time(has(record.dtend) ? record.dtend : dyn(unix(record.dtstart) + double(record.duration)))"
        equals: ical_time(input.end)
      - field: attendees
        label: guests
        observed: mailboxes(record.?attendee.orValue([]).map(guest, guest.lowerAscii().replace('mailto:', '')))
        equals: mailboxes(input.attendees)
        as: contains
      - {field: location, observed: "record.?location.orValue('')", equals: input.location, as: text}
      - {field: description, observed: "record.?description.orValue('')", equals: input.description, as: contains}

lookup:
  path: /{{ effect.id }}.ics
  missing_when: *missing
  items: ical(page).vevent
  match: item.uid == effect.id
  reference: item.uid + '.ics'
