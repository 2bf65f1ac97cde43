spring.application.name: shop
agent.resilience:
  store:
    type: jdbc
    jdbc.url: ${SHOP_DATABASE_URL}
    encryption-keys: ${SHOP_STORE_KEY}
  alerts:
    slack.webhook-url: ${SHOP_SLACK_URL}
    mail.to: ops@example.com
  spend.limit: 10/month
  domains:
    bank:
      breaker.shared: true
    apart:
      timeout.isolation: thread
    quick:
      timeout.attempt: 20ms
    scarce:
      rate-limit.requests: 1/m
      rate-limit.max-wait: 5m
      timeout.total: 10m
  tasks:
    report.cron: "0 * * * * *"
