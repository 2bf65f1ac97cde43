package dev.agentresilience.autoconfigure;

import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.context.annotation.Import;

/** Guards the application's tools, unless {@code agent.resilience.enabled} is false. */
@AutoConfiguration
@Import({EngineConfiguration.class, DisabledConfiguration.class})
public final class AgentResilienceAutoConfiguration {}
