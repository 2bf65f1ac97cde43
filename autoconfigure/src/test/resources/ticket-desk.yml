# The settings of an application in production. Every address is that of one listener of the test.
spring:
  main.web-application-type: none
  autoconfigure.exclude: org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration
  data.redis: {host: 127.0.0.1, port: "${outside.port}"}
  ai:
    model.chat: openai
    openai: {base-url: "http://127.0.0.1:${outside.port}", api-key: "${NO_SUCH_KEY:}"}

agent.resilience:
  store.type: redis
  alerts.slack.webhook-url: "http://127.0.0.1:${outside.port}/slack"
  domains.bank:
    preset: interactive
    rate-limit.requests: 5/s
  tasks.nightly.cron: "0 3 * * *"
