# encryption_key: ${READBACK_ENCRYPTION_KEY}
# connections:
#   salesforce:
#     use: salesforce
#     base_url: https://DOMAIN.my.salesforce.com
#     auth: {oauth: {client_id: "${SF_CLIENT_ID}", client_secret: "${SF_CLIENT_SECRET}", refresh_token: "${SF_REFRESH_TOKEN}"}}
# actions:
#   update_record:
#     use: salesforce.update_record
#     input: {properties: {object: {enum: [Case, Contact, Opportunity]}}}
#
# The `input` line is optional. Without it, an agent can update any object that the Salesforce user can.
use: salesforce.common
description: >-
  Set fields of an existing Salesforce record, such as a case, contact or opportunity. Other fields stay as they are.

input:
  required: [object, id, fields]
  properties:
    id:
      description: The record's id, of 15 or 18 characters.
      type: string
      pattern: ^[A-Za-z0-9]{15}([A-Za-z0-5]{3})?$

# Names ignore case, and an id's last three characters are only a checksum. The space is there because
# `substring` cannot end at a text's very end.
subject: "{{ fold(input.object) }} {{ (input.id + ' ').substring(0, 15) }}"
replaces: true
# A new record's reference is its id of 18 characters. Each of the last three says which of five others are capitals.
changes: >-
  {{ (input.id + ' ').substring(0, 15) + [0, 5, 10].map(at, 'ABCDEFGHIJKLMNOPQRSTUVWXYZ012345'.charAt(
    cel.bind(bits, [0, 1, 2, 3, 4].map(n, input.id.charAt(at + n).matches('[A-Z]') ? 1 : 0),
      bits[0] + 2 * bits[1] + 4 * bits[2] + 8 * bits[3] + 16 * bits[4]))).join('') }}
duplicates:
  key: "[(input.id + ' ').substring(0, 15), string_values(fold_keys(input.fields))]"

wording:
  attempt: "{{ phrase('update the {1} record', [spoken_name(input.object)]) }}"
  confirmed: >-
    {{ size(input.fields) > 5 ? phrase("I've updated the details on the {1} record", [spoken_name(input.object)])
      : phrase("I've updated the {1} on the {2} record",
        [spoken_list(keys(input.fields).map(name, spoken_name(name))), spoken_name(input.object)]) }}.
  proves:
    - that the record holds every value that was set
  does_not_prove:
    - that automation or a person will not change the values again
    - that flows, approvals or synced systems followed

before:
  # It shows the approver the present values. A wrong field name is a 400, which the write goes on to explain.
  - name: record
    optional: true
    path: &record /services/data/{{ vars.api_version }}/sobjects/{{ input.object }}/{{ input.id }}
    query: {fields: "{{ keys(input.fields).join(',') }}"}
    accept: [400]
    record: "response.status == 400 ? {} : fold_keys(record)"
    missing: That record could not be found

approval:
  when: "false"
  summary: >-
    On {{ input.object }} {{ input.id }}, set {{ keys(input.fields).map(name, name + ' from “'
      + string_values({'old': before.?record[?fold(name)].orValue('?')}).old
      + '” to “' + string_values(input.fields)[name] + '”').join(', ') }}

write:
  method: PATCH
  path: *record
  json: "{{ join_lists(input.fields) }}"

# The id is known, so a lost reply needs no look-up.
reads:
  - name: record
    path: *record
    query: {fields: "{{ keys(input.fields).join(',') }}"}
    # Giving the record to someone else can take away our own right to see it, and that is a 404 too.
    missing_when: response.status == 404 && !('ownerid' in fold_keys(input.fields))
    expect:
      # A field that field-level security hides is refused or left out, and so stays unchecked.
      - fields: fold_keys(input.fields)
        observed: fold_keys(record)[field]
        # Salesforce's own spelling is expected where it means the same: an id of 18 characters, an email address in
        # lower case, a time in whole seconds, a cleared checkbox. A number that it rounded is a real difference.
        equals: >-
          cel.bind(held, fold_keys(record)[field],
            (value == null && held == false) || (type(value) == string && type(held) == string && (
              (held.matches('^[A-Za-z0-9]{15}[A-Z0-5]{3}$') && held.substring(0, 15) == value)
              || (held.matches('^[^@ ]+@[^@ ]+$') && held == value.trim().lowerAscii())
              || (held.matches('^[0-9:]{8}[.]000Z$') && value in [held.substring(0, 8), held.substring(0, 8) + 'Z'])
              || (held.matches('^[0-9-]{10}T[0-9:]{8}[.]000[+]0000$') && value.matches('T[0-9:]{8}[.][0-9]+(Z|[+-][0-9:]+)$')
                && int(unix(value)) == int(unix(held)))))
            ? held : value)
        as: loose
        label: "{{ spoken_name(keys(record).filter(name, fold(name) == field)[0]) }}"
