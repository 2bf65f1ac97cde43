agent.resilience:
  domains:
    payments:
      retry: {max-attempts: 7, initial-delay: 1ms, max-delay: 1ms}
  store:
    type: jdbc
    jdbc.password: ${SHOP_DATABASE_PASSWORD}
  scheduler.enabled: true
  alerts:
    slack.webhook-url: ${SHOP_SLACK_WEBHOOK_URL}
    mail.to: ops@example.com
  chat.models:
    - {bean: anthropicChatModel, domain: payments}
  tasks:
    sendNewsletter.cron: "0 9 * * *"
  tools:
    create_issue: {effect: once, key: "#title", reconcile: issues.find}
