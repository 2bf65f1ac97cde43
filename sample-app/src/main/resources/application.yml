agent.resilience.domains:
  catalog:
    retry.max-attempts: 3
  stock:
    rate-limit.requests: 5/s
  orders:
    idempotency.settle: 2s # a request cannot still arrive later than this

spring:
  # Also the prefix of the stored records.
  application.name: quote-agent
  main.banner-mode: "off"
  mvc.problemdetails.enabled: true
  jackson:
    deserialization.accept-float-as-int: false
    factory.constraints.read.max-document-length: 65536

# Nothing here asks for a login.
server.address: 127.0.0.1

management:
  endpoints.web.exposure.include: health, metrics, agentresilience
  endpoint.health.show-details: always

logging:
  pattern.console: "%-5level %msg%n"
  level:
    root: warn
    dev.agentresilience: info
    dev.agentresilience.sample: warn

---
spring:
  config.activate.on-profile: "!redis"
  # Quotas would use Redis wherever the application has a connection factory.
  autoconfigure.exclude: org.springframework.boot.data.redis.autoconfigure.DataRedisAutoConfiguration

agent.resilience.store:
  type: jdbc
  jdbc.url: jdbc:h2:file:./target/data/agent

---
spring:
  config.activate.on-profile: redis
  data.redis:
    timeout: 2s
    repositories.enabled: false

agent.resilience.store.type: redis
