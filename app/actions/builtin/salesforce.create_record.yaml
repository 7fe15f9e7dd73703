# encryption_key: ${READBACK_ENCRYPTION_KEY}
# connections:
#   salesforce:
#     use: salesforce
#     base_url: https://DOMAIN.my.salesforce.com
#     auth: {oauth: {client_id: "${SF_CLIENT_ID}", client_secret: "${SF_CLIENT_SECRET}", refresh_token: "${SF_REFRESH_TOKEN}"}}
# actions:
#   create_record:
#     use: salesforce.create_record
#     vars: {marker_field: Readback_Effect__c}
#     input: {properties: {object: {enum: [Case, Lead, Task]}}}
#
# Salesforce has no idempotency key, so each object needs a custom text field of 40 characters or more for the marker.
# Make it a unique external id, which Salesforce indexes. Without the `input` line, an agent can create any object that
# the Salesforce user can.
use: salesforce.common
description: Create a Salesforce record, such as a case, lead or task. Every call makes another record.

input:
  required: [object, fields]

vars:
  marker_field: null

subject: new {{ fold(input.object) }}
creates: "{{ fold(input.object) }} {{ (reference + ' ').substring(0, 15) }}"
duplicates:
  key: "[fold(input.object), string_values(fold_keys(input.fields))]"
  # A model that tries again rewords the fields. Without a conversation, that looks like anyone else's request.
  in_doubt: >-
    [effect.conversation in [null, ''] ? effect.id : effect.conversation, fold(input.object)]

wording:
  attempt: "{{ phrase('create the {1} record', [spoken_name(input.object)]) }}"
  confirmed: >-
    {{ phrase("I've created the {1} record", [spoken_name(input.object)]) }}.
  proves:
    - that the record exists, with every value that was set
  does_not_prove:
    - that a person has seen or taken it
    - that Salesforce had no such record before
    - that flows, approvals or synced systems followed

before:
  - name: object
    path: &object /services/data/{{ vars.api_version }}/sobjects/{{ input.object }}
    record: "{'label': record.objectDescribe.label, 'createable': record.objectDescribe.createable}"
    missing: That kind of record cannot be created
    require:
      - {that: record.createable, else: That kind of record cannot be created}

approval:
  when: "false"
  summary: Create a record of the kind {{ before.object.label }} with {{ input.fields }}

write:
  path: *object
  json: "{{ merge(join_lists(input.fields), {vars.marker_field: effect.id}) }}"
  reference: reply.body.id
  # The marker is taken, and only this effect can have taken it.
  unknown_when: >-
    reply.status == 400 && reply.body[0].errorCode == 'DUPLICATE_VALUE' && reply.body[0].message.contains(vars.marker_field)

reads:
  - name: record
    path: /services/data/{{ vars.api_version }}/sobjects/{{ input.object }}/{{ reference }}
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

# The input schema keeps the object's name to letters, digits and underscores, so it cannot add to the query.
lookup:
  path: /services/data/{{ vars.api_version }}/query
  query:
    q: SELECT Id, {{ vars.marker_field }} FROM {{ input.object }} WHERE {{ vars.marker_field }} = '{{ effect.id }}'
  items: page.records
  match: fold_keys(item)[fold(vars.marker_field)] == effect.id
  reference: item.Id
  audit: true
