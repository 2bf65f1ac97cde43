package dev.agentresilience.model;

import dev.agentresilience.settings.annotation.Range;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The {@code chat} keys.
 *
 * @param models Chat models in the order in which they are tried, each with a bean, a domain and
 *     optionally a model and a pool.
 * @param maxWait Longest backoff, cooldown or queue for a model that has a successor.
 */
public record ChatSettings(
    @DefaultValue List<Entry> models,
    @DefaultValue("5s") @Range(min = "0", max = "365d") Duration maxWait) {

  /** The domain of a chat model that no list names. */
  public static final String CHAT_DOMAIN = "model";

  public static final String EMBEDDING_DOMAIN = "embedding";

  /**
   * One model of the chain.
   *
   * @param bean Name of its bean.
   * @param domain Its retry domain.
   * @param model Name of the model, in place of the one in the bean's options.
   * @param pool Name that it shares with its equals, such as the same model under other keys.
   */
  public record Entry(String bean, String domain, @Nullable String model, @Nullable String pool) {

    /** Whether the two are the same entry, or members of one pool. */
    public boolean isEqualTo(Entry other) {
      return equals(other) || (pool != null && pool.equals(other.pool));
    }

    /** What metrics, messages and the envelope call it. */
    public String name() {
      return model == null ? bean : bean + ":" + model;
    }
  }
}
