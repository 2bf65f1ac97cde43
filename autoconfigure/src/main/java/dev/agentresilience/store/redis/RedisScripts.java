package dev.agentresilience.store.redis;

import dev.agentresilience.store.Digests;
import dev.agentresilience.store.StoreUnavailableException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.springframework.core.io.ClassPathResource;

/** Runs Lua scripts on the application's Redis. {@link RedisConnector} makes one. */
public interface RedisScripts extends AutoCloseable {

  /**
   * Runs a script in one round trip, or two where Redis has lost it. Never blocks or throws. The
   * future fails with {@link StoreUnavailableException} when Redis has been silent for {@code
   * store.timeout}, and at once while Redis is unreachable. It may complete on an I/O or timer
   * thread.
   *
   * <p>After a reconnect the driver may deliver a script twice.
   *
   * @param keys at least one, and all with one hash tag
   * @return the script's flat array, each element a {@code Long} or a {@code String}
   */
  CompletableFuture<List<Object>> run(Script script, List<String> keys, List<String> args);

  /** What every key starts with. It holds no brace or colon, so follow it with a colon. */
  String keyPrefix();

  /** False from a timeout or a failed probe until a probe succeeds. Never waits. */
  boolean isReachable();

  /** Whether a key is in danger for having an expiry, as far as the last probe knows. */
  default boolean mayEvictExpiringKeys() {
    return false;
  }

  /** Whether the application has stopped, so that a failure is expected. */
  default boolean hasApplicationStopped() {
    return false;
  }

  /**
   * Connects now and waits for that, 5 s at most, so that the first call need not pay for it. For
   * start-up; it does not fail when Redis is down.
   */
  default void warmUp() {}

  @Override
  default void close() {}

  /** A script, and the SHA-1 by which Redis knows it. */
  record Script(String text, String sha) {

    static Script of(String text) {
      byte[] digest = Digests.start("SHA-1").digest(text.getBytes(StandardCharsets.UTF_8));
      return new Script(text, HexFormat.of().formatHex(digest));
    }

    /** Joins resources that lie in the package of the given class. */
    public static Script load(Class<?> neighbour, String... names) {
      StringBuilder text = new StringBuilder();
      for (String name : names) {
        try {
          text.append(
              new ClassPathResource(name, neighbour).getContentAsString(StandardCharsets.UTF_8));
        } catch (IOException unreadable) {
          throw new UncheckedIOException(unreadable);
        }
      }
      return of(text.toString());
    }
  }
}
