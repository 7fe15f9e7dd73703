# connections:
#   caldav:
#     use: caldav
#     base_url: https://HOST/calendars/USER/CALENDAR
#     auth: {basic: {username: "${CALDAV_USER}", password: "${CALDAV_PASSWORD}"}}
#
# `base_url` is the address of one calendar, not of the server or the account.
# This also tells the gateway which 404 is the server's own.
headers: {Accept: "text/calendar, application/xml"}
timeout: 20s
limits: {concurrency: 5}
