# docs/monitoring.md says what to do about each alert.
# Counters belong to one replica, and are summed. Gauges come from the database, so every replica reports the same
# value, and `max` takes it once.
groups:
  - name: readback-gateway
    rules:
      - alert: ReadbackGatewayDown
        expr: up{job="readback-gateway"} == 0 or absent(up{job="readback-gateway"})
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Prometheus cannot scrape {{ or $labels.instance \"any gateway\" }}."

      - alert: ReadbackDatabaseDown
        expr: readback_database_up == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot write to the database, and answers 503."

      # The second condition keeps one contradiction among a handful of effects from raising it.
      - alert: ReadbackContradictionRate
        expr: |
          sum by (action) (increase(readback_contradictions_total[30m]))
            > 0.05 * sum by (action) (increase(readback_submissions_total[30m]))
          and sum by (action) (increase(readback_contradictions_total[30m])) >= 3
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Over 5% of {{ $labels.action }} effects are being contradicted."

      - alert: ReadbackOldUnknown
        expr: max(readback_oldest_unknown_seconds) > 1800
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "An effect that was sent {{ $value | humanizeDuration }} ago is still unknown."

      - alert: ReadbackHandoffsOverdue
        expr: max(readback_handoffs_overdue) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Cases that nobody accepted in time: {{ $value }}."

      - alert: ReadbackCorrectionsOwed
        expr: max(readback_corrections_owed) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Effects of which a customer was told something that is now untrue: {{ $value }}."

      # The gauge also rises when no work runs at all, which the histogram cannot show.
      - alert: ReadbackChecksLate
        expr: |
          max(readback_oldest_due_seconds) > 60
          or histogram_quantile(0.95, sum by (le) (rate(readback_check_lateness_seconds_bucket[5m]))) > 60
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Background work is over a minute late."

      - alert: ReadbackEventsUndelivered
        expr: max(readback_events_undelivered) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Outbound events whose retries ran out: {{ $value }}."

      - alert: ReadbackOverCapacity
        expr: sum(rate(readback_refusals_total{code="over_capacity"}[2m])) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Requests are being refused for lack of capacity."

      - alert: ReadbackConnectionDown
        expr: min by (connection) (readback_connection_up) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "The connection {{ $labels.connection }} has an outage."

      # A tenant is told of its own dead credential. Many at once point to the provider.
      - alert: ReadbackAccountsDown
        expr: max by (connection) (readback_connection_accounts_down) >= 5
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} tenants' or users' own accounts on {{ $labels.connection }} have an outage."

      - alert: ReadbackConfigsDiffer
        expr: max(readback_configs_in_use) > 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The processes have been running on different configs for 15 minutes."
