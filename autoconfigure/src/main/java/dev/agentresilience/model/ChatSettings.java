package dev.agentresilience.model;

import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The {@code chat} keys.
 *
 * @param models in the order in which they are tried
 * @param maxWait the longest wait for a model that has a successor
 */
public record ChatSettings(List<Entry> models, Duration maxWait) {

  /** The domain of a chat model that no list names. */
  public static final String CHAT_DOMAIN = "model";

  public static final String EMBEDDING_DOMAIN = "embedding";

  /**
   * One model of the chain.
   *
   * @param model replaces the name in the bean's own options
   */
  public record Entry(String bean, String domain, @Nullable String model) {

    /** What metrics, messages and the envelope call it. */
    public String name() {
      return model == null ? bean : bean + ":" + model;
    }
  }
}
