# connections:
#   caldav:
#     use: caldav
#     base_url: https://HOST/calendars/USER/CALENDAR
#     auth: {basic: {username: "${CALDAV_USER}", password: "${CALDAV_PASSWORD}"}}
# actions:
#   move_event: {use: caldav.move_event}
#
# Everything else in the event stays as it is. A recurring event is left to a person.
use: caldav.common
description: >-
  Move an event on the connected calendar to another time, unless another event takes up that time.

vars:
  refuse_overlap: true

input:
  type: object
  required: [event, start, end]
  properties:
    event:
      description: The last part of the event's address, such as 4f1c.ics. It is the reference of the effect that made it.
      type: string
      pattern: ^[^/\\.\s][^/\\]*$
      maxLength: 255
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

subject: event {{ input.event }}
# The effect that created the event names the old time in its sentence, so all of it is superseded.
also_replaces: [summary, attendees, location, description]
# Not every server refuses an event that ends before it starts, so `ical_span` does.
duplicates:
  key: "[input.event, ical_span(input.start, input.end)]"

wording:
  attempt: move the event to {{ spoken_time(input.start, customer.timezone) }}
  confirmed: The event is moved to {{ spoken_time(input.start, customer.timezone) }}.
  details: [{time: input.start, zone: customer.timezone}, {time: input.end, zone: customer.timezone}]
  proves:
    - that the calendar has the event at these times
  does_not_prove:
    - that the guests were told or have accepted
    - that nobody took the same time at the same moment

before:
  - name: event
    path: &event /{{ input.event }}
    missing_when: &missing response.status in [404, 410]
    record: "{'text': record, 'parts': dyn(ical(record).vevent)}"
    missing: The event could not be found
    require:
      - that: >-
          !has(input.attendee) || mailboxes(input.attendee)[0]
            in mailboxes(record.parts[0].?attendee.orValue([]).map(guest, guest.lowerAscii().replace('mailto:', '')))
        else: You are not on the event's guest list
      - that: size(record.parts) == 1 && !has(record.parts[0].rrule) && !has(record.parts[0].rdate)
        else: The event is a whole series
      - {that: "record.parts[0].?status.orValue('') != 'CANCELLED'", else: The event is already canceled}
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
        .filter(one, ical(one.propstat[0].prop['calendar-data']).vevent.exists(other, other.uid != before.event.parts[0].uid &&
          other.?transp.orValue('') != 'TRANSPARENT' && other.?status.orValue('') != 'CANCELLED')))}
    require:
      - {that: record.busy == 0, else: That time is not available}

approval:
  when: "false"
  summary: Move “{{ before.event.parts[0].?summary.orValue('') }}” from {{ before.event.parts[0].dtstart }} to {{ input.start }}

write:
  path: *event
  # A PUT replaces the whole event, so it must still be the one that was read.
  headers: {If-Match: "{{ before.headers.event.etag }}"}
  body:
    type: text/calendar; charset=utf-8
    escape: none
    text: "{{ ical_moved(before.event.text, input.start, input.end, effect.created_at) }}"

# The name is known, so a lost reply needs no look-up.
reads:
  - name: event
    path: *event
    missing_when: *missing
    record: ical(record).vevent[0]
    failed_when: record.?status.orValue('') == 'CANCELLED'
    detail: "'The event was canceled'"
    expect:
      - {field: start, label: start time, observed: ical_time(record.dtstart), equals: ical_time(input.start)}
      - field: end
        label: end time
        observed: "ical_time(has(record.dtend) ? record.dtend : dyn(unix(record.dtstart) + double(record.duration)))"
        equals: ical_time(input.end)
