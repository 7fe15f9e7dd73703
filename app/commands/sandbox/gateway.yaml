# The gateway that `demo` and `eval` put in front of the sandbox. They add fresh keys to it.
# The timings are far shorter than a real provider needs.
connections:
  shop: {base_url: "${SANDBOX_URL}", auth: {bearer: "${SANDBOX_TOKEN}"}, timeout: 1500ms}
  fulfillment: {base_url: "${SANDBOX_URL}/fulfillment", auth: {bearer: "${SANDBOX_TOKEN}"}, timeout: 1500ms}

actions:
  book_visit:
    connection: shop
    description: Book a technician's visit to the customer's address.
    input:
      type: object
      required: [address, start]
      properties:
        address: {type: string, minLength: 1, maxLength: 200, description: The street address.}
        start: {type: string, format: date-time, description: "When the visit starts, in RFC 3339."}
    subject: "visit to {{ input.address }}"
    wording:
      attempt: book your visit
      confirmed: "Your visit is booked for {{ spoken_time(input.start) }}. The confirmation number is {{ reference }}."
      recovery: I can look for another time.
      does_not_prove: [that the technician will arrive on time]
    write:
      path: /bookings
      # The sandbox keeps an account for each tenant, and tells them apart by this header.
      headers: &traced {X-Request-Id: "{{ effect.id }}"}
      json: {address: "{{ input.address }}", start: "{{ input.start }}", marker: "{{ effect.id }}"}
      reference: reply.body.id
    reads:
      - name: booking
        path: "/bookings/{{ reference }}"
        headers: *traced
        done_when: record.status == 'booked'
        failed_when: record.status == 'declined'
        detail: record.why
        expect:
          - {field: address, observed: record.address, equals: input.address, as: text}
          - {field: start, label: start time, observed: record.start, equals: input.start, as: instant}
    lookup:
      path: /bookings
      headers: *traced
      items: page.data
      match: item.marker == effect.id
      reference: item.id
    duplicates: {key: "[input.address, unix(input.start)]"}
    timing: &quick {settle: 500ms, poll_max: 10s, deadline: 1h, watch: [1s, 3s, 6s, 10s, 20s, 40s, 5m]}

  change_address:
    connection: shop
    description: Change where one order is delivered.
    input:
      type: object
      required: [order, address]
      properties:
        order: &identifier {type: string, pattern: "^[A-Za-z0-9-]{1,40}$"}
        address: {type: string, minLength: 1, maxLength: 200}
    subject: "order {{ input.order }}"
    replaces: true
    wording:
      attempt: "change the delivery address on order {{ input.order }}"
      confirmed: "Order {{ input.order }} is now addressed to {{ input.address }}."
      does_not_prove: [that the parcel will be delivered]
    write:
      path: /address-changes
      headers: *traced
      json: {order: "{{ input.order }}", address: "{{ input.address }}", marker: "{{ effect.id }}"}
      reference: reply.body.id
    reads:
      - name: request
        path: "/address-changes/{{ reference }}"
        headers: *traced
        done_when: record.status == 'completed'
        failed_when: record.status == 'refused'
        detail: record.why
      # The shop accepts the request, but only fulfillment knows where the parcel goes.
      - name: parcel
        connection: fulfillment
        path: "/parcels/{{ input.order }}"
        headers: *traced
        expect:
          - {field: address, observed: record.address, equals: input.address, as: text}
    lookup: {path: /address-changes, headers: *traced, items: page.data, match: item.marker == effect.id, reference: item.id}
    timing: *quick

  schedule_meeting:
    connection: shop
    description: Put a meeting in the calendar, with its guests.
    input:
      type: object
      required: [title, guests]
      properties:
        title: {type: string, minLength: 1, maxLength: 200}
        guests: {type: array, maxItems: 50, items: {type: string, format: email}}
    subject: "meeting {{ input.title }}"
    wording:
      attempt: schedule the meeting
      does_not_prove: [that the guests will attend]
    write:
      path: /meetings
      headers: *traced
      json: {title: "{{ input.title }}", guests: "{{ input.guests }}", marker: "{{ effect.id }}"}
      reference: reply.body.id
    reads:
      - name: meeting
        path: "/meetings/{{ reference }}"
        headers: *traced
        expect:
          - {field: title, observed: record.title, equals: input.title}
          - {field: guests, label: guest list, observed: record.guests, equals: input.guests, as: emails}
    lookup: {path: /meetings, headers: *traced, items: page.data, match: item.marker == effect.id, reference: item.id}
    timing: *quick

  set_deal_stage:
    connection: shop
    description: Move a sales deal to another stage.
    input:
      type: object
      required: [deal, stage]
      properties:
        deal: *identifier
        stage: {type: string, enum: [qualified, negotiation, won, lost]}
    subject: "deal {{ input.deal }}"
    replaces: true
    wording:
      attempt: "mark deal {{ input.deal }} as {{ input.stage }}"
      confirmed: "Deal {{ input.deal }} is now marked as {{ input.stage }}."
    write:
      method: PATCH
      path: "/deals/{{ input.deal }}"
      headers: *traced
      json: {stage: "{{ input.stage }}"}
    reads:
      - name: deal
        path: "/deals/{{ input.deal }}"
        headers: *traced
        expect:
          - {field: stage, observed: record.stage, equals: input.stage}
    timing: *quick

  refund_order:
    connection: shop
    description: Refund an amount, in US dollars, on one order.
    input:
      type: object
      required: [order, amount]
      properties:
        order: *identifier
        amount: {type: number, exclusiveMinimum: 0, maximum: 100000}
    subject: "order {{ input.order }}"
    approval:
      when: double(input.amount) > 100.0
      summary: "Refund {{ money(input.amount, 'usd') }} on order {{ input.order }}"
      expires: 24h
    wording:
      attempt: "refund {{ money(input.amount, 'usd') }} on order {{ input.order }}"
      does_not_prove: [that the money has reached the customer's bank]
    write:
      path: /refunds
      headers: *traced
      json: {order: "{{ input.order }}", amount: "{{ input.amount }}", marker: "{{ effect.id }}"}
      reference: reply.body.id
    reads:
      - name: refund
        path: "/refunds/{{ reference }}"
        headers: *traced
        expect:
          - {field: amount, observed: record.amount, equals: input.amount, as: decimal}
    lookup: {path: /refunds, headers: *traced, items: page.data, match: item.marker == effect.id, reference: item.id}
    timing: *quick

  cancel_order:
    connection: shop
    description: Cancel an order that has not shipped.
    input: {type: object, required: [order], properties: {order: *identifier}}
    subject: "order {{ input.order }}"
    wording:
      attempt: "cancel order {{ input.order }}"
      confirmed: "Order {{ input.order }} is canceled."
    before:
      - name: order
        path: "/orders/{{ input.order }}"
        headers: *traced
        require: [{that: "record.status != 'shipped'", else: The order has already shipped.}]
    write: {path: /cancellations, headers: *traced, json: {order: "{{ input.order }}"}}
    reads:
      - name: order
        path: "/orders/{{ input.order }}"
        headers: *traced
        expect:
          - {field: status, observed: record.status, equals: "'canceled'"}
    timing: *quick

  email_customer:
    connection: shop
    description: Email the customer about an order.
    input:
      type: object
      required: [order, text]
      properties: {order: *identifier, text: {type: string, minLength: 1, maxLength: 2000}}
    subject: "order {{ input.order }}"
    wording:
      attempt: "email you about order {{ input.order }}"
      confirmed: "I've emailed you about order {{ input.order }}."
      does_not_prove: [that the email has been read]
    write:
      path: /emails
      headers: *traced
      json: {order: "{{ input.order }}", to: "{{ customer.contact }}", text: "{{ input.text }}", marker: "{{ effect.id }}"}
      reference: reply.body.id
    reads:
      - name: email
        path: "/emails/{{ reference }}"
        headers: *traced
        expect:
          - {field: text, observed: record.text, equals: input.text}
    lookup: {path: /emails, headers: *traced, items: page.data, match: item.marker == effect.id, reference: item.id}
    timing: *quick
