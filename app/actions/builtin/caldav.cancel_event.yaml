# connections:
#   caldav:
#     use: caldav
#     base_url: https://HOST/calendars/USER/CALENDAR
#     auth: {basic: {username: "${CALDAV_USER}", password: "${CALDAV_PASSWORD}"}}
# actions:
#   cancel_event: {use: caldav.cancel_event}
#
# A recurring event is left to a person.
use: caldav.common
description: Delete an event from the connected calendar. It cannot be undone.

input:
  type: object
  required: [event]
  properties:
    event:
      description: The last part of the event's address, such as 4f1c.ics. It is the reference of the effect that made it.
      type: string
      pattern: ^[^/\\.\s][^/\\]*$
      maxLength: 255
    attendee:
      description: The email address of the customer who is asking. Nothing is changed unless they are a guest.
      type: string
      pattern: ^[^@\s]+@[^@\s]+$
      maxLength: 254

subject: event {{ input.event }}
also_replaces: [summary, start, end, attendees, location, description]
duplicates:
  key: input.event

wording:
  attempt: cancel the event
  confirmed: The event is canceled.
  proves:
    - that the event was on the calendar, and no longer is
  does_not_prove:
    - that the guests were told
    - that it is gone from the guests' own calendars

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

approval:
  when: "false"
  summary: >-
    Cancel “{{ before.event.parts[0].?summary.orValue('') }}” of {{ before.event.parts[0].dtstart }}.
    Guests: {{ size(before.event.parts[0].?attendee.orValue([])) }}

write:
  method: DELETE
  path: *event
  # So that the event which was checked is the one that goes.
  headers: {If-Match: "{{ before.headers.event.etag }}"}
  # It is already gone, so "I couldn't cancel it" would mislead. The read decides.
  unknown_when: reply.status in [404, 410]

reads:
  - {name: gone, path: *event, missing_when: *missing, expect_missing: true}

timing:
  watch: [30s, 10m]
