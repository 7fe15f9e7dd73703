# connections:
#   calcom: {use: calcom, auth: {bearer: "${CALCOM_API_KEY}"}}
# actions:
#   move_booking: {use: calcom.move_booking}
#
# Cal.com cancels the booking and makes another, whose uid is the effect's reference. Use a key of the host or owner. A
# booking with seats is left to a person. The effect that made the old booking is superseded.
use: calcom.booking
description: >-
  Move a Cal.com booking to another free time. It gets a new uid. If the event type needs the host's approval, the new
  time stays pending until the host decides, and the old one is given up.

input:
  required: [booking_uid, start]
  properties:
    start:
      description: The new start, with an offset, such as 2027-03-02T15:00:00-05:00.
      type: string
      format: date-time
      maxLength: 40

creates: booking {{ reference }}
duplicates:
  key: "[input.booking_uid, utc(input.start)]"
  window: 1h
  in_doubt: input.booking_uid

wording:
  attempt: move your appointment to {{ spoken_time(input.start, customer.timezone) }}
  confirmed: Your appointment is moved to {{ spoken_time(input.start, customer.timezone) }}.
  follow_up: Please don't count on that time until it's confirmed.
  details: [{time: input.start, zone: customer.timezone}]
  proves:
    - that Cal.com holds an accepted booking at this time, and has canceled the one that it replaces
  does_not_prove:
    - that the host's own calendar has followed
    - that a confirmation email arrived
    - that other dates of a recurring series have moved

approval:
  when: "false"
  summary: Move the booking of {{ before.booking.attendees[0].email }} from {{ before.booking.start }} to {{ input.start }}

write:
  path: /bookings/{{ input.booking_uid }}/reschedule
  json:
    start: "{{ utc(input.start) }}"
    reschedulingReason: "{{ input.reason }}"
  reference: reply.body.data.uid

reads:
  # There is no `failed_when`: "I couldn't move it" would suggest that the old time still stands.
  - name: booking
    path: /bookings/{{ reference }}
    headers: &version {cal-api-version: "2024-08-13"}
    record: response.body.data
    done_when: record.status in ['accepted', 'cancelled', 'rejected']
    detail: "{'pending': 'The host has yet to accept the booking'}[record.status]"
    expect:
      - field: start
        label: time
        observed: "record.status == 'accepted' ? record.start : dyn(null)"
        equals: input.start
        as: instant
  - name: old
    path: /bookings/{{ input.booking_uid }}
    headers: *version
    missing_when: "false"
    record: response.body.data
    expect:
      - {field: booking_uid, label: earlier booking, observed: record.status, equals: "'cancelled'"}

# A move takes no metadata, but the new booking names the one that it came from.
lookup:
  path: /bookings
  headers: *version
  query:
    eventTypeId: "{{ before.booking.eventType.id }}"
    afterStart: "{{ utc(int(unix(input.start)) - 60) }}"
    beforeEnd: "{{ utc(int(unix(input.start)) + 90000) }}"
    take: 100
  items: page.data
  match: item.?rescheduledFromUid.orValue('') == input.booking_uid && unix(item.start) == unix(input.start)
  created: item.createdAt
  reference: item.uid
  next: {when: size(page.data) >= 100, offset: skip}

webhook:
  references: "['uid', 'rescheduleUid'].filter(name, name in webhook.body.payload).map(name, webhook.body.payload[name])"

# A host may take a while to approve.
timing: {settle: 3s, poll_max: 2m, deadline: 1h, watch: [10s, 5m, 1h], send_within: 2m}
