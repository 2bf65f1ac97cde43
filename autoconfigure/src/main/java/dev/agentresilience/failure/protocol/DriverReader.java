package dev.agentresilience.failure.protocol;

import dev.agentresilience.Failure;
import dev.agentresilience.failure.AccessorPath;
import dev.agentresilience.failure.ExceptionReader;
import dev.agentresilience.time.HeaderTimes;
import java.time.Duration;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Reads the exceptions of MongoDB's and Kafka's clients. Both retry by default, so a failure is no
 * proof that nothing happened, unless it is one that every try must have met.
 */
public final class DriverReader implements ExceptionReader {
  private static final String MONGO = "com.mongodb.";
  private static final String KAFKA = "org.apache.kafka.common.errors.";

  /** The nearest class of an exception that has a row decides. */
  private static final Map<String, Function<KnownByName, @Nullable Failure>> ROWS =
      Map.of(
          MONGO + "MongoException", DriverReader::ofMongo,
          MONGO + "MongoTimeoutException", any -> Failure.temporary(),
          MONGO + "MongoSocketException", any -> Failure.temporary(),
          MONGO + "MongoConnectionPoolClearedException", any -> Failure.temporary(),
          KAFKA + "RetriableException", any -> Failure.temporary(),
          KAFKA + "ThrottlingQuotaExceededException", DriverReader::ofKafkaThrottle);

  /** Not their subclasses, which a consumer throws. */
  private static final Set<String> OF_THE_RECORD_ITSELF =
      Set.of(KAFKA + "RecordTooLargeException", KAFKA + "SerializationException");

  private static final List<String> PASSING_LABELS =
      List.of(
          "RetryableError",
          "RetryableWriteError",
          "TransientTransactionError",
          "UnknownTransactionCommitResult");

  /** A read has no label. These codes tell of an election, a shutdown or a shard out of reach. */
  private static final Set<Integer> PASSING_CODES =
      Set.of(6, 7, 89, 91, 134, 189, 262, 9001, 10107, 11600, 11602, 13435, 13436);

  @Override
  public @Nullable Failure failureOf(Throwable link) {
    if (isOfOneTry(link)) {
      return Failure.permanent().notApplied();
    }
    for (Class<?> type = link.getClass(); type != null; type = type.getSuperclass()) {
      Function<KnownByName, @Nullable Failure> row = ROWS.get(type.getName());
      if (row != null) {
        return row.apply(new KnownByName(type, link));
      }
    }
    return null;
  }

  @Override
  public boolean isOfOneTry(Throwable link) {
    return OF_THE_RECORD_ITSELF.contains(link.getClass().getName());
  }

  private static @Nullable Failure ofMongo(KnownByName error) {
    Collection<?> labels = error.get("getErrorLabels") instanceof Set<?> all ? all : List.of();
    if (labels.contains("SystemOverloadedError")) {
      return Failure.throttled(backoffIn(error.exception()));
    }
    boolean passes =
        !Collections.disjoint(labels, PASSING_LABELS)
            || (error.get("getCode") instanceof Integer code && PASSING_CODES.contains(code));
    return passes ? Failure.temporary() : null;
  }

  private static @Nullable Duration backoffIn(Throwable link) {
    KnownByName command = KnownByName.as(MONGO + "MongoCommandException", link);
    Object reply = command == null ? null : command.get("getResponse");
    Object number = reply instanceof Map<?, ?> fields ? fields.get("baseBackoffMS") : null;
    return number != null
            && new AccessorPath("longValue").read(number.getClass(), number) instanceof Long millis
        ? HeaderTimes.millis(millis.toString())
        : null;
  }

  private static Failure ofKafkaThrottle(KnownByName error) {
    return Failure.throttled(
        error.get("throttleTimeMs") instanceof Integer millis ? Duration.ofMillis(millis) : null);
  }
}
