agent.resilience.chat.models: # tried in order
  - {bean: anthropicChatModel, domain: claude}
  - {bean: openAiChatModel, domain: gpt}

agent.resilience.domains:
  claude:
    preset: model
    retry.initial-delay: 200ms
    rate-limit: {requests: 300/m, input-tokens: 200000/m}
  gpt:
    preset: model
    retry.initial-delay: 200ms
    rate-limit: {requests: 300/m, input-tokens: 200000/m}
  catalog:
    retry.max-attempts: 3
  stock:
    rate-limit.requests: 5/s
  orders:
    idempotency.settle: 2s # a request cannot still arrive later than this

agent.resilience.prices: # for a million tokens
  scripted: {input: 3, output: 15}

agent.resilience.tasks:
  report:
    cron: "* * * * *" # every minute
    retry: {max-attempts: 3, initial-delay: 5s}

spring:
  # Also the prefix of the stored records.
  application.name: quote-agent
  main.banner-mode: "off"
  ai:
    # The real SDKs, pointed at the simulated providers on loopback.
    anthropic: {base-url: "${world.anthropic}", api-key: none, chat.model: scripted}
    openai: {base-url: "${world.openai}/v1", api-key: none, chat.model: scripted}
    model: {embedding: none, image: none, moderation: none, audio: {speech: none, transcription: none}}
  http.clients.imperative.factory: jdk
  mvc.problemdetails.enabled: true
  jackson:
    deserialization.accept-float-as-int: false
    factory.constraints.read.max-document-length: 65536

# Nothing here asks for a login.
server.address: 127.0.0.1

management:
  endpoints.web.exposure.include: health, metrics, prometheus, agentresilience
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

---
# Only these two profiles send anything off the machine.
spring:
  config.activate.on-profile: anthropic
  ai.anthropic:
    base-url: https://api.anthropic.com
    api-key: ${ANTHROPIC_API_KEY:}
    chat.model: claude-haiku-4-5

agent.resilience.chat.models:
  - {bean: anthropicChatModel, domain: claude}

---
spring:
  config.activate.on-profile: openai
  ai.openai:
    base-url: https://api.openai.com/v1
    api-key: ${OPENAI_API_KEY:}
    chat.model: gpt-5-mini

agent.resilience.chat.models:
  - {bean: openAiChatModel, domain: gpt}

---
spring.config.activate.on-profile: anthropic & openai

agent.resilience.chat.models:
  - {bean: anthropicChatModel, domain: claude}
  - {bean: openAiChatModel, domain: gpt}
