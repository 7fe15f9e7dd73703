# promtool test rules alerts.test.yml
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: a replica that stays down alerts, and a restart does not
    interval: 1m
    input_series:
      - {series: 'up{job="readback-gateway", instance="a"}', values: 1 0 1x10}
      - {series: 'up{job="readback-gateway", instance="b"}', values: 1 0x10}
      - {series: 'up{job="other", instance="c"}', values: 0x11}
    alert_rule_test:
      - {alertname: ReadbackGatewayDown, eval_time: 2m}
      - alertname: ReadbackGatewayDown
        eval_time: 4m
        exp_alerts:
          - exp_labels: {severity: critical, job: readback-gateway, instance: b}
            exp_annotations: {summary: Prometheus cannot scrape b.}

  - name: having no target at all alerts
    interval: 1m
    alert_rule_test:
      - alertname: ReadbackGatewayDown
        eval_time: 4m
        exp_alerts:
          - exp_labels: {severity: critical, job: readback-gateway}
            exp_annotations: {summary: Prometheus cannot scrape any gateway.}

  - name: one replica that is cut off from the database alerts
    interval: 1m
    input_series:
      - {series: 'readback_database_up{instance="a"}', values: 1x5}
      - {series: 'readback_database_up{instance="b"}', values: 1 0x4}
    alert_rule_test:
      - {alertname: ReadbackDatabaseDown, eval_time: 1m}
      - alertname: ReadbackDatabaseDown
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: critical, instance: b}
            exp_annotations: {summary: "b cannot write to the database, and answers 503."}

  - name: contradictions alert by their share, across replicas, once there are a few
    interval: 1m
    input_series:
      - {series: 'readback_submissions_total{instance="a", action="often"}', values: 0+10x40}
      - {series: 'readback_contradictions_total{instance="worker", action="often", reason="mismatch"}', values: 0+1x40}
      - {series: 'readback_submissions_total{instance="a", action="seldom"}', values: 0+100x40}
      - {series: 'readback_contradictions_total{instance="a", action="seldom", reason="mismatch"}', values: 0+1x40}
      - {series: 'readback_submissions_total{instance="a", action="once"}', values: 0x20 2x20}
      - {series: 'readback_contradictions_total{instance="a", action="once", reason="mismatch"}', values: 0x20 1x20}
      - {series: 'readback_submissions_total{instance="a", action="reverted_later"}', values: 50x40}
      - series: 'readback_contradictions_total{instance="a", action="reverted_later", reason="changed_later"}'
        values: 0x20 9x20
    alert_rule_test:
      - alertname: ReadbackContradictionRate
        eval_time: 35m
        exp_alerts:
          - exp_labels: {severity: warning, action: often}
            exp_annotations: {summary: Over 5% of often effects are being contradicted.}
          - exp_labels: {severity: warning, action: reverted_later}
            exp_annotations: {summary: Over 5% of reverted_later effects are being contradicted.}

  - name: an unknown effect alerts once it is old, and once for all replicas
    interval: 1m
    input_series:
      - {series: 'readback_oldest_unknown_seconds{instance="a"}', values: 0+60x40}
      - {series: 'readback_oldest_unknown_seconds{instance="b"}', values: 0+60x40}
    alert_rule_test:
      - {alertname: ReadbackOldUnknown, eval_time: 30m}
      - alertname: ReadbackOldUnknown
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: An effect that was sent 40m 0s ago is still unknown.}

  - name: backlogs are counted once for all replicas, and clear
    interval: 1m
    input_series:
      - {series: 'readback_handoffs_overdue{instance="a"}', values: 2x20 0x5}
      - {series: 'readback_handoffs_overdue{instance="b"}', values: 2x20 0x5}
      - {series: 'readback_corrections_owed{instance="a"}', values: 3x20 0x5}
      - {series: 'readback_corrections_owed{instance="b"}', values: 3x20 0x5}
      - {series: 'readback_events_undelivered{instance="a"}', values: 4x20 0x5}
      - {series: 'readback_events_undelivered{instance="b"}', values: 4x20 0x5}
    alert_rule_test:
      - {alertname: ReadbackCorrectionsOwed, eval_time: 10m}
      - alertname: ReadbackHandoffsOverdue
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "Cases that nobody accepted in time: 2."}
      - alertname: ReadbackCorrectionsOwed
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "Effects of which a customer was told something that is now untrue: 3."}
      - alertname: ReadbackEventsUndelivered
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "Outbound events whose retries ran out: 4."}
      - {alertname: ReadbackHandoffsOverdue, eval_time: 23m}
      - {alertname: ReadbackCorrectionsOwed, eval_time: 23m}
      - {alertname: ReadbackEventsUndelivered, eval_time: 23m}

  - name: work that nobody takes up alerts
    interval: 1m
    input_series:
      - {series: 'readback_oldest_due_seconds{instance="a"}', values: 1x10 60+60x10}
    alert_rule_test:
      - {alertname: ReadbackChecksLate, eval_time: 10m}
      - alertname: ReadbackChecksLate
        eval_time: 20m
        exp_alerts: &late
          - exp_labels: {severity: warning}
            exp_annotations: {summary: Background work is over a minute late.}

  - name: work that is taken up late alerts
    interval: 1m
    input_series:
      - {series: 'readback_check_lateness_seconds_bucket{le="60.0"}', values: 0+10x10 100x15}
      - {series: 'readback_check_lateness_seconds_bucket{le="300.0"}', values: 0+10x25}
      - {series: 'readback_check_lateness_seconds_bucket{le="+Inf"}', values: 0+10x25}
    alert_rule_test:
      - {alertname: ReadbackChecksLate, eval_time: 10m}
      - {alertname: ReadbackChecksLate, eval_time: 20m, exp_alerts: *late}

  - name: lasting refusals for capacity alert, and a burst or a bad request does not
    interval: 1m
    input_series:
      - {series: 'readback_refusals_total{code="over_capacity"}', values: 0 50x10 60+10x10}
      - {series: 'readback_refusals_total{code="invalid_request"}', values: 0+10x22}
    alert_rule_test:
      - {alertname: ReadbackOverCapacity, eval_time: 7m}
      - alertname: ReadbackOverCapacity
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: Requests are being refused for lack of capacity.}

  - name: an outage alerts once for all replicas, and a short one does not
    interval: 1m
    input_series:
      - {series: 'readback_connection_up{instance="a", connection="crm"}', values: 1 0x5}
      - {series: 'readback_connection_up{instance="b", connection="crm"}', values: 1 0x5}
      - {series: 'readback_connection_up{instance="a", connection="mail"}', values: 1 1 1 0 1 1}
    alert_rule_test:
      - alertname: ReadbackConnectionDown
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: critical, connection: crm}
            exp_annotations: {summary: The connection crm has an outage.}

  - name: many accounts that are down alert, and one does not
    interval: 1m
    input_series:
      - {series: 'readback_connection_accounts_down{connection="crm"}', values: 8x10}
      - {series: 'readback_connection_accounts_down{connection="mail"}', values: 1x10}
    alert_rule_test:
      - alertname: ReadbackAccountsDown
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, connection: crm}
            exp_annotations: {summary: 8 tenants' or users' own accounts on crm have an outage.}

  - name: configs that stay different alert, and a rolling restart does not
    interval: 1m
    input_series:
      - {series: readback_configs_in_use, values: 2x9 1x4 2x20}
    alert_rule_test:
      - {alertname: ReadbackConfigsDiffer, eval_time: 20m}
      - alertname: ReadbackConfigsDiffer
        eval_time: 32m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: The processes have been running on different configs for 15 minutes.}
