# connections:
#   calcom: {use: calcom, auth: {bearer: "${CALCOM_API_KEY}"}}
# actions:
#   cancel_booking: {use: calcom.cancel_booking}
#
# Use a key of the host or owner. A booking with seats is left to a person. The effect that made the booking is
# superseded.
use: calcom.booking
description: Cancel a Cal.com booking, or one date of a recurring one. It cannot be undone.

vars:
  # Cal.com takes no cancellation from a host without a reason.
  default_reason: Canceled at the attendee's request

input:
  required: [booking_uid]

duplicates:
  key: input.booking_uid

wording:
  attempt: cancel your appointment
  confirmed: Your appointment for {{ spoken_time(record.start, customer.timezone) }} is canceled.
  follow_up: I'm keeping track of it, so there's no need to ask again.
  proves:
    - that Cal.com shows the booking as canceled
  does_not_prove:
    - that a payment was refunded, or that no fee is due
    - that the host's own calendar has followed
    - that other dates of a recurring series are canceled

approval:
  when: "false"
  summary: Cancel the booking of {{ before.booking.attendees[0].email }} for {{ before.booking.start }}

write:
  path: /bookings/{{ input.booking_uid }}/cancel
  json: {cancellationReason: "{{ input.?reason.orValue(vars.default_reason) }}"}

# The uid is known, so a lost reply needs no look-up.
reads:
  - name: booking
    path: /bookings/{{ input.booking_uid }}
    headers: {cal-api-version: "2024-08-13"}
    record: response.body.data
    expect:
      # A booking that somebody moved reads as canceled too, although the appointment stands.
      - field: status
        label: cancellation
        observed: "record.?rescheduledToUid.orValue(null) == null ? record.status : 'rescheduled'"
        equals: "'cancelled'"

timing: {settle: 3s, deadline: 10m, watch: [10s, 5m]}
