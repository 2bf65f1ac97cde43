# Prometheus alert rules. One job is taken to be one application, with one store.key-prefix.
groups:
  - name: agent-resilience
    rules:
      - alert: AgentOutcomeUnknown
        expr: max by (job) (agent_outcomes_unknown) > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.job }} has effects whose outcome is unknown"
          description: Check with the other side, then mark each one applied or not applied.

      - alert: AgentStoreUnreachable
        expr: max by (job) (agent_alerts_open{cause="store-unreachable"}) > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.job }} cannot reach its store"
          description: Effects are rejected and no task starts until it answers.

      - alert: AgentToolFailing
        expr: |
          sum by (job, tool) (rate(agent_tool_calls_seconds_count{outcome=~"failure|rejected|unknown"}[10m]))
            / sum by (job, tool) (rate(agent_tool_calls_seconds_count[10m])) > 0.25
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Over a quarter of the calls of {{ $labels.tool }} in {{ $labels.job }} give no result"

      - alert: AgentBreakerOpen
        expr: max by (job, name) (resilience4j_circuitbreaker_state{name=~"agent[.].+", state=~"open|half_open"}) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The breaker {{ $labels.name }} of {{ $labels.job }} is open"
          description: It closes when a call succeeds, so it stays open while the domain is idle.

      - alert: AgentQuotaNearLimit
        expr: max by (job, domain, dimension, period) (agent_quota_used / agent_quota_limit) > 0.9
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.domain }} in {{ $labels.job }} uses over 90% of its {{ $labels.dimension }} per {{ $labels.period }}"

      - alert: AgentThrottled
        expr: sum by (job, domain) (rate(agent_quota_throttles_total[5m])) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.domain }} keeps throttling {{ $labels.job }}"
          description: Its rate-limit is above the real quota, or the processes do not share it.

      - alert: AgentDeadLetters
        expr: max by (job) (agent_waiting_items{kind="dead-letter"}) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job }} has dead letters"
          description: Fix the cause, then replay or discard them.

      - alert: AgentTasksOverdue
        expr: max by (job) (agent_task_overdue_seconds) > 300
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "A task of {{ $labels.job }} has been due for over 5 minutes"

      - alert: AgentApprovalWaiting
        expr: max by (job) (agent_waiting_oldest_seconds{kind="approval"}) > 3600
        labels: {severity: warning}
        annotations:
          summary: "A call of {{ $labels.job }} has waited for approval for over an hour"

      - alert: AgentAlertsUndelivered
        expr: max by (job) (agent_waiting_oldest_seconds{kind="alert"}) > 600
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job }} has not got an alert through to its channel for 10 minutes"

      # This counter is born at 1, which increase() cannot see. The second half finds a new series.
      - alert: AgentAlertRefused
        expr: |
          sum by (job, channel) (
            increase(agent_alerts_sent_total{result="refused"}[15m]) > 0
            or (agent_alerts_sent_total{result="refused"} unless agent_alerts_sent_total{result="refused"} offset 15m)
          )
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.channel }} refused an alert of {{ $labels.job }}, which was dropped"
