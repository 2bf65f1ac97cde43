package dev.agentresilience.autoconfigure;

import dev.agentresilience.store.StoreSettings.SchemaCreation;
import dev.agentresilience.store.StoreSettings.StoreType;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.NestedConfigurationProperty;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The keys under {@code agent.resilience}, described for IDEs: the build makes the configuration
 * metadata from this type. It is not a bean and nothing is bound to it. {@link SettingsReader}
 * reads the values, and a test holds the two together.
 *
 * @param enabled Whether tools are guarded at all.
 * @param tasks Tasks by name: commands, and the keys of AgentTask methods.
 * @param tools Guards for Spring AI tools that cannot be annotated, by the name of the tool.
 * @param defaults Keys for every domain that does not set them, itself or by its preset.
 * @param domains Retry domains by name, one for each outside dependency. Each takes the same keys
 *     as defaults.
 */
@ConfigurationProperties("agent.resilience")
public record AgentResilienceProperties(
    @DefaultValue("true") boolean enabled,
    Scheduler scheduler,
    Map<String, TaskProperties> tasks,
    Store store,
    @NestedConfigurationProperty AlertProperties alerts,
    Approval approval,
    Diagnosis diagnosis,
    Shutdown shutdown,
    Run run,
    Envelope envelope,
    Chat chat,
    Map<String, ToolProperties> tools,
    @NestedConfigurationProperty DomainProperties defaults,
    Map<String, DomainProperties> domains) {

  /**
   * The {@code scheduler} keys.
   *
   * @param enabled Whether scheduled background work runs. Tests can turn it off.
   * @param workers Most attempts of tasks at once in this process.
   * @param pollInterval How often the store is asked for runs that are due.
   * @param lease How long after the last sign of life of its worker a run is taken over. If unset,
   *     defaults.idempotency.lease.
   */
  public record Scheduler(
      @DefaultValue("true") boolean enabled,
      @DefaultValue("10") int workers,
      @DefaultValue("500ms") Duration pollInterval,
      @Nullable Duration lease) {}

  /**
   * The {@code store} keys.
   *
   * @param type Where records are kept. If unset, Redis where the application has a
   *     RedisConnectionFactory. Without one, effects, approvals and tasks need this key. Quotas use
   *     that Redis too, unless this is memory.
   * @param keyPrefix Processes with one prefix share state. Redis and JDBC need one. If unset,
   *     spring.application.name.
   * @param timeout Time that the store has to answer one operation.
   */
  public record Store(
      @Nullable StoreType type,
      @Nullable String keyPrefix,
      @DefaultValue("1s") Duration timeout,
      Jdbc jdbc) {

    /**
     * The {@code store.jdbc} keys.
     *
     * @param url Database for a small pool of its own. If unset, the store uses the DataSource of
     *     the application.
     * @param username User of that database.
     * @param password Password of that user.
     * @param initializeSchema In which databases the table is created at start-up.
     */
    public record Jdbc(
        @Nullable String url,
        @Nullable String username,
        @Nullable String password,
        @DefaultValue("embedded") SchemaCreation initializeSchema) {}
  }

  /**
   * The {@code diagnosis} keys.
   *
   * @param enabled Whether a chat model reads the redacted errors of each dead letter and adds its
   *     guess.
   * @param bean Name of the ChatModel bean to ask. If unset, the one that is injected.
   */
  public record Diagnosis(@DefaultValue("false") boolean enabled, @Nullable String bean) {}

  /**
   * The {@code approval} keys.
   *
   * @param validFor How long a request waits for a decision, and how long a decision then holds.
   */
  public record Approval(@DefaultValue("24h") Duration validFor) {}

  /**
   * The {@code shutdown} keys.
   *
   * @param grace Time that running attempts and pending writes get at shutdown.
   */
  public record Shutdown(@DefaultValue("20s") Duration grace) {}

  /**
   * The {@code run} keys.
   *
   * @param maxRetries Most retries of all calls of a run together.
   * @param maxRepeats Failures of one tool with the same arguments in a run, after which that call
   *     is rejected.
   * @param deadline Time for a whole run.
   * @param maxCalls Most calls of a run.
   * @param maxTokens Most tokens of a run.
   */
  public record Run(
      @DefaultValue("100") int maxRetries,
      @DefaultValue("2") int maxRepeats,
      @DefaultValue("1h") Duration deadline,
      @Nullable Long maxCalls,
      @Nullable Long maxTokens) {}

  /**
   * The {@code chat} keys.
   *
   * @param models Chat models in the order in which they are tried, each with a bean, a domain and
   *     optionally a model.
   * @param maxWait Longest backoff, cooldown or queue for a model that has a successor.
   */
  public record Chat(List<Model> models, @DefaultValue("5s") Duration maxWait) {

    /**
     * One model of the chain.
     *
     * @param bean Name of its bean.
     * @param domain Its retry domain.
     * @param model Name of the model, in place of the one in the bean's options.
     */
    public record Model(String bean, String domain, @Nullable String model) {}
  }

  /**
   * The {@code envelope} keys.
   *
   * @param maxCalls Start-up fails if the worst case of a domain is above this, or unknown.
   */
  public record Envelope(@Nullable Long maxCalls) {}
}
