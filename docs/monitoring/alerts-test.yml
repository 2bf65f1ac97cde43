# promtool test rules docs/monitoring/alerts-test.yml
rule_files: [alerts.yml]
tests:
  - name: the first event of a counter alerts, and so does the next
    interval: 1m
    input_series:
      - {series: 'agent_alerts_sent_total{job="a", channel="slack", result="refused"}', values: _x30 1x30 2x30}
    promql_expr_test:
      - {eval_time: 31m, expr: &firing 'count by (alertname) (ALERTS{alertstate="firing"})',
         exp_samples: [{labels: '{alertname="AgentAlertRefused"}', value: 1}]}
      - {eval_time: 55m, expr: *firing, exp_samples: []}
      - {eval_time: 63m, expr: *firing, exp_samples: [{labels: '{alertname="AgentAlertRefused"}', value: 1}]}

  - name: a healthy application with a burst of trouble is quiet
    interval: 1m
    input_series:
      - {series: 'agent_tool_calls_seconds_count{job="a", tool="t", outcome="success"}', values: 0+1x60}
      - {series: 'agent_tool_calls_seconds_count{job="a", tool="t", outcome="failure"}', values: _x10 1 50x50}
      - {series: 'agent_quota_throttles_total{job="a", domain="d"}', values: 0x10 9x50}
      - {series: 'resilience4j_circuitbreaker_state{job="a", name="agent.d", state="open"}', values: 0x10 1 1 0x50}
      - {series: 'resilience4j_circuitbreaker_state{job="a", name="not-ours", state="open"}', values: 1x60}
      - {series: 'agent_outcomes_unknown{job="a"}', values: 0x10 1 0x50}
    promql_expr_test:
      - {eval_time: 60m, expr: 'count_over_time(ALERTS{alertstate="firing"}[1h])', exp_samples: []}

  - name: each trouble that lasts alerts once for two processes
    interval: 1m
    input_series:
      - {series: 'agent_outcomes_unknown{job="a", instance="1"}', values: 1x60}
      - {series: 'agent_outcomes_unknown{job="a", instance="2"}', values: 1x60}
      - {series: 'agent_alerts_open{job="a", cause="store-unreachable"}', values: 1x60}
      - {series: 'agent_tool_calls_seconds_count{job="a", tool="t", outcome="success"}', values: 5x60}
      - {series: 'agent_tool_calls_seconds_count{job="a", tool="t", outcome="rejected"}', values: _x20 1+1x40}
      - {series: 'resilience4j_circuitbreaker_state{job="a", name="agent.d", state="open"}', values: 1x57 0 1 1}
      - {series: 'resilience4j_circuitbreaker_state{job="a", name="agent.d", state="half_open"}', values: 0x57 1 0 0}
      - {series: 'agent_quota_used{job="a", domain="d", dimension="requests", period="1m"}', values: 48x60}
      - {series: 'agent_quota_limit{job="a", domain="d", dimension="requests", period="1m"}', values: 50x60}
      - {series: 'agent_quota_throttles_total{job="a", domain="d"}', values: 0+1x60}
      - {series: 'agent_waiting_items{job="a", kind="dead-letter"}', values: 1x60}
      - {series: 'agent_task_overdue_seconds{job="a"}', values: 0+60x60}
      - {series: 'agent_waiting_oldest_seconds{job="a", kind="approval"}', values: 60+60x60}
      - {series: 'agent_waiting_oldest_seconds{job="a", kind="alert"}', values: 0+60x60}
    promql_expr_test:
      - eval_time: 60m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="AgentOutcomeUnknown"}', value: 1}
          - {labels: '{alertname="AgentStoreUnreachable"}', value: 1}
          - {labels: '{alertname="AgentToolFailing"}', value: 1}
          - {labels: '{alertname="AgentBreakerOpen"}', value: 1}
          - {labels: '{alertname="AgentQuotaNearLimit"}', value: 1}
          - {labels: '{alertname="AgentThrottled"}', value: 1}
          - {labels: '{alertname="AgentDeadLetters"}', value: 1}
          - {labels: '{alertname="AgentTasksOverdue"}', value: 1}
          - {labels: '{alertname="AgentApprovalWaiting"}', value: 1}
          - {labels: '{alertname="AgentAlertsUndelivered"}', value: 1}
