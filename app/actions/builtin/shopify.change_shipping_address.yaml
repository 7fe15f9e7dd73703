# connections:
#   shopify: {use: shopify, base_url: "https://SHOP.myshopify.com", auth: {header: {value: "${SHOPIFY_TOKEN}"}}}
# actions:
#   change_address: {use: shopify.change_shipping_address}
#
# The app needs the scope write_orders and access to protected customer data; for orders older than 60 days, also
# read_all_orders.
use: shopify.order
description: >-
  Replace the shipping address of a Shopify order that has not shipped yet. Give the whole new address: a part that is
  left out is cleared. Shopify works out the tax again, so the total may change.

input:
  required: [order_id, address]
  properties:
    address:
      description: The whole new address.
      type: object
      required: [last_name, address1, city, country_code]
      properties:
        first_name: {description: The recipient's first name., type: string, maxLength: 255}
        last_name: {description: The recipient's last name., type: string, pattern: \S, maxLength: 255}
        company: {description: The recipient's company., type: string, maxLength: 255}
        address1: {description: The street and number., type: string, pattern: \S, maxLength: 255}
        address2: {description: "The apartment, suite or unit.", type: string, maxLength: 255}
        city: {description: The city or town., type: string, pattern: \S, maxLength: 255}
        province_code:
          description: The code of the state or province, such as CA or ON, where the country's addresses have one.
          type: string
          pattern: ^[A-Za-z0-9 -]{1,10}$
        zip: {description: The postal code., type: string, maxLength: 32}
        country_code: {description: "The ISO 3166 code, such as US or GB.", type: string, pattern: "^[A-Z]{2}$"}
        phone: {description: "The recipient's number, as in +14155550123.", type: string, pattern: '^\+[1-9][0-9]{6,14}$'}

vars:
  mutation: orderUpdate
  result: order
  # The fulfillment statuses in which nothing has gone to a warehouse yet.
  in_time: [UNFULFILLED, OPEN, ON_HOLD, SCHEDULED]

replaces: true
duplicates:
  key: >-
    [input.order_id.replace('gid://shopify/Order/', ''),
     ['first_name', 'last_name', 'company', 'address1', 'address2', 'city', 'province_code', 'zip', 'country_code', 'phone']
       .map(part, fold(input.address[?part].orValue('')))]

wording:
  attempt: change the shipping address on your order
  confirmed: >-
    The shipping address on order {{ record.name.replace('#', '') }} is now
    {{ [input.address.address1, input.address.?address2.orValue(''), input.address.city].filter(part, part != '').join(', ') }}.
    Tax depends on the address, so the total may change.
  follow_up: Until it's confirmed, the order may still go to the old address.
  recovery: I can ask a colleague what can still be done about the delivery.
  proves:
    - that the order shows the new address, and got it before fulfillment began
  does_not_prove:
    - that a warehouse, a printed label or a carrier uses the new address
    - that the address can be delivered to
    - that the total is the same, or that a difference in tax was charged or refunded
    - that the shipping rate suits the new address

# Shopify takes a new address for an order that has already left.
before:
  - name: order
    optional: true
    method: POST
    path: &graphql /admin/api/{{ vars.api_version }}/graphql.json
    json:
      query: "query CheckOrder($id: ID!) { order(id: $id) { name cancelledAt displayFulfillmentStatus } }"
      variables:
        id: &order gid://shopify/Order/{{ input.order_id.replace('gid://shopify/Order/', '') }}
    throttled_when: &throttled >-
      response.status == 200
        && response.body.?errors.orValue([]).exists(error, error.?extensions.?code.orValue('') == 'THROTTLED')
    missing_when: &missing response.status == 200 && !has(response.body.errors) && response.body.data.order == null
    # A lack of permission comes as 200. It skips the checks, as a 403 does.
    unavailable_when: >-
      response.body.?errors.orValue([]).exists(error, error.?extensions.?code.orValue('') != 'ACCESS_DENIED')
    record: "has(response.body.errors) ? {} : response.body.data.order"
    missing: The order could not be found
    require:
      - {that: "record.?cancelledAt.orValue(null) == null", else: The order was canceled}
      - {that: "record.?displayFulfillmentStatus.orValue('') != 'FULFILLED'", else: The order has already shipped}
      - that: "!(record.?displayFulfillmentStatus.orValue('') in ['RESTOCKED', 'FULFILLMENT_NOT_REQUIRED'])"
        else: The order has nothing to ship
  # A read of its own, since this check is never skipped.
  - name: owner
    when: has(input.email)
    method: POST
    path: *graphql
    json:
      query: "query CheckOwner($id: ID!) { order(id: $id) { email } }"
      variables: {id: *order}
    throttled_when: *throttled
    unavailable_when: has(response.body.errors)
    record: response.body.data.order
    missing: The order could not be found
    require:
      - {that: mailboxes(record.email) == mailboxes(input.email), else: The order belongs to another account}

approval:
  when: "false"
  summary: >-
    Ship order {{ before.?order.?name.orValue(input.order_id) }} to {{ input.address.last_name }},
    {{ input.address.address1 }}, {{ input.address.city }}, {{ input.address.country_code }}

write:
  # No marker is planted: tags, notes and custom attributes would each replace the merchant's own.
  json:
    query: >-
      mutation ChangeAddress($input: OrderInput!) {
        orderUpdate(input: $input) {
          order { id cancelledAt displayFulfillmentStatus fulfillments(first: 50) { status } } userErrors { field message }
        }
      }
    variables:
      input:
        id: *order
        # Every part is sent, so that the old apartment number cannot stay on the new street.
        shippingAddress:
          firstName: "{{ input.address.?first_name.orValue(null) }}"
          lastName: "{{ input.address.last_name }}"
          company: "{{ input.address.?company.orValue(null) }}"
          address1: "{{ input.address.address1 }}"
          address2: "{{ input.address.?address2.orValue(null) }}"
          city: "{{ input.address.city }}"
          provinceCode: "{{ input.address.?province_code.orValue(null) }}"
          zip: "{{ input.address.?zip.orValue(null) }}"
          countryCode: "{{ input.address.country_code }}"
          phone: "{{ input.address.?phone.orValue(null) }}"

# The id is known, so a lost reply needs no look-up.
reads:
  - name: order
    method: POST
    path: *graphql
    json:
      query: >-
        query ReadAddress($id: ID!) {
          order(id: $id) {
            name cancelledAt displayFulfillmentStatus fulfillments(first: 50) { status }
            shippingAddress { firstName lastName company address1 address2 city provinceCode zip countryCodeV2 phone }
          }
        }
      variables: {id: *order}
    throttled_when: *throttled
    missing_when: *missing
    # A field that the app may not see is null, beside an error.
    unavailable_when: has(response.body.errors)
    record: response.body.data.order
    # What counts is the order's state at the moment of the write, which the reply shows, so shipping or canceling it
    # afterwards is no alarm. Without a reply, an order that has moved on cannot be judged, and the effect stays as it is.
    failed_when: >-
      (record.cancelledAt != null && reply.body.data.orderUpdate.order.cancelledAt != null)
        || (record.displayFulfillmentStatus in ['FULFILLED', 'RESTOCKED', 'FULFILLMENT_NOT_REQUIRED']
          && record.displayFulfillmentStatus == reply.body.data.orderUpdate.order.displayFulfillmentStatus)
    # IN_PROGRESS, PENDING_FULFILLMENT, PARTIALLY_FULFILLED, REQUEST_DECLINED and anything new wait for a person.
    # So does a part that has shipped, which ON_HOLD and SCHEDULED do not show: they describe only what is left.
    done_when: >-
      (record.displayFulfillmentStatus in vars.in_time
        && record.fulfillments.all(one, one.status in ['CANCELLED', 'ERROR', 'FAILURE']))
      || (reply.body.data.orderUpdate.order.displayFulfillmentStatus in vars.in_time
        && reply.body.data.orderUpdate.order.fulfillments.all(one, one.status in ['CANCELLED', 'ERROR', 'FAILURE']))
    detail: >-
      record.cancelledAt != null ? 'The order was canceled'
        : record.displayFulfillmentStatus == 'FULFILLED' ? 'The order has already shipped'
        : record.displayFulfillmentStatus in ['RESTOCKED', 'FULFILLMENT_NOT_REQUIRED'] ? 'The order has nothing to ship'
        : 'A warehouse may already have the old address'
    expect:
      - fields: >-
          {'firstName': input.address.?first_name.orValue(''), 'lastName': input.address.last_name,
           'company': input.address.?company.orValue(''), 'address1': input.address.address1,
           'address2': input.address.?address2.orValue(''), 'city': input.address.city,
           'countryCodeV2': input.address.country_code, 'phone': input.address.?phone.orValue('')}
        observed: "record.shippingAddress == null ? dyn(null) : record.shippingAddress[field]"
        as: casefold
        field_as: {phone: phone}
        label: >-
          {{ {'firstName': 'first name', 'lastName': 'last name', 'company': 'company', 'address1': 'street address',
              'address2': 'apartment or suite', 'city': 'city', 'countryCodeV2': 'country', 'phone': 'phone number'}[field] }}
      - field: zip
        label: postal code
        observed: "record.shippingAddress.zip == null ? '' : alphanumeric(record.shippingAddress.zip)"
        equals: alphanumeric(input.address.?zip.orValue(''))
      # Shopify may work out a province that was not given.
      - field: provinceCode
        label: state or province
        when: has(input.address.province_code) || record.shippingAddress.provinceCode == null
        observed: record.shippingAddress.provinceCode
        equals: input.address.?province_code.orValue('')
        as: casefold

webhook:
  subjects: "'order ' + string(webhook.body.id)"

# An app without access to protected customer data can be refused the address alone.
probe:
  json: {query: "query Probe { orders(first: 1, reverse: true) { nodes { shippingAddress { address1 lastName phone } } } }"}

# Address validators and order-management apps write their own version back. The deadline is short, since a parcel
# that is being packed does not wait.
timing: {settle: 3s, deadline: 5m, watch: [10s, 2m, 15m, 1h, 6h]}
