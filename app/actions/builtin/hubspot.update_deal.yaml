# connections:
#   hubspot: {use: hubspot, auth: {bearer: "${HUBSPOT_TOKEN}"}}
# actions:
#   update_deal: {use: hubspot.update_deal}
#
# The token needs the scopes crm.objects.deals.write and crm.objects.deals.read.
use: hubspot.common
description: >-
  Set properties of an existing HubSpot deal, such as its stage, amount or close date. Other properties stay as they are.

input:
  type: object
  required: [deal_id, properties]
  properties:
    deal_id:
      description: The deal's record id, in digits.
      type: string
      pattern: ^[1-9][0-9]{0,19}$
    properties:
      description: >-
        New values by internal property name, such as {"dealstage": "closedwon", "amount": 1200}. Stages, pipelines and
        choices take internal ids, not labels. Dates are ISO 8601, a multiple choice is a list, and null clears a value.
      type: object
      minProperties: 1
      maxProperties: 100
      propertyNames: {pattern: "^[a-z0-9_]{1,100}$"}
      additionalProperties:
        type: [string, number, boolean, array, "null"]
        maxLength: 65536
        items: {type: string, pattern: "^[^;]+$"}
        maxItems: 100

vars:
  # How properties are spoken of. Any other is spoken as its name.
  labels:
    amount: amount
    dealname: name
    dealstage: stage
    dealtype: type
    closedate: close date
    hubspot_owner_id: owner
    hs_priority: priority
    hs_next_step: next step

subject: deal {{ input.deal_id }}
replaces: true
duplicates:
  key: "[input.deal_id, string_values(input.properties)]"

wording:
  attempt: update the deal
  confirmed: >-
    I've updated the {{ size(input.properties) > 5 ? phrase('details')
      : spoken_list(keys(input.properties).map(name, phrase(vars.labels[?name].orValue(spoken_name(name))))) }}
    on the deal.
  follow_up: I'm still checking whether the change was saved.
  recovery: I can ask a colleague to look at the deal.
  proves:
    - that the deal holds every value that was set
  does_not_prove:
    - that a workflow or a person will not change the values again
    - that workflows ran or anyone was notified

before:
  # 0-3 is the type of a deal.
  - name: deal
    optional: true
    path: &deal /crm/objects/{{ vars.api_version }}/0-3/{{ input.deal_id }}
    query: {properties: dealname}
    # A 404 that is a page of HTML is HubSpot's own if it has this header.
    missing_when: &missing >-
      response.status == 404 && (type(response.body) != string || 'x-hubspot-correlation-id' in response.headers)
    record: "{'name': record.properties.?dealname.orValue(null)}"
    missing: There is no such deal

approval:
  when: "false"
  summary: >-
    Set {{ input.properties }} on deal
    {{ before.?deal.?name.orValue(null) == null ? input.deal_id : '“' + before.deal.name + '”' }}

write:
  method: PATCH
  path: *deal
  # HubSpot takes and returns every value as a string.
  json: {properties: "{{ string_values(input.properties) }}"}
  detail: >-
    reply.status == 404 ? 'There is no such deal'
      : size(reply.body.?errors.orValue([])) > 0 ? reply.body.errors[0].message : reply.body.message

# The id is known, so a lost reply needs no look-up. An archived deal reads as 404.
reads:
  - name: deal
    path: *deal
    # Unless they are named, only a default set of properties comes back.
    query: {properties: "{{ keys(input.properties).join(',') }}"}
    missing_when: *missing
    expect:
      # A property with no value is null, which differs. One that is left out of the answer stays unchecked.
      - fields: input.properties
        observed: record.properties[field]
        as: loose
        label: "{{ vars.labels[?field].orValue(spoken_name(field)) }}"

webhook:
  subjects: >-
    webhook.body.filter(event, has(event.objectId)
      && (event.subscriptionType.startsWith('deal.') || event.?objectTypeId.orValue('') == '0-3'))
      .map(event, 'deal ' + string(event.objectId))

probe: {path: "/crm/objects/{{ vars.api_version }}/0-3", query: {limit: 1}}

# Workflows and synced systems overwrite a value seconds or minutes after the write.
timing: {watch: [10s, 1m, 5m, 15m]}
