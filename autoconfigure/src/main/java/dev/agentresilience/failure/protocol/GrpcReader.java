package dev.agentresilience.failure.protocol;

import dev.agentresilience.Failure;
import dev.agentresilience.Failure.Kind;
import dev.agentresilience.failure.AccessorPath;
import dev.agentresilience.failure.ExceptionReader;
import dev.agentresilience.failure.Verdict;
import dev.agentresilience.failure.Verdicts;
import dev.agentresilience.time.HeaderTimes;
import java.time.Duration;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.expression.spel.standard.SpelExpressionParser;
import org.springframework.expression.spel.support.StandardEvaluationContext;
import org.springframework.expression.spel.support.StandardTypeLocator;

/**
 * Reads the exceptions of gRPC and of Google Cloud's gax. None proves that nothing happened: a
 * server can turn a channel's retries on through its service config, and they leave no trace.
 */
public final class GrpcReader implements ExceptionReader {
  private static final String GAX = "com.google.api.gax.rpc.ApiException";
  private static final String PUSHBACK =
      "trailers?.get(T(io.grpc.Metadata$Key)"
          + ".of('grpc-retry-pushback-ms', T(io.grpc.Metadata).ASCII_STRING_MARSHALLER))";
  private static final String RETRY_DELAY =
      "T(io.grpc.protobuf.StatusProto).fromThrowable(#root).detailsList"
          + ".^[is(T(com.google.rpc.RetryInfo))]?.unpack(T(com.google.rpc.RetryInfo))?.retryDelay";

  /** In the words of the Java, Go and C++ implementations. */
  private static final Pattern TOO_LARGE =
      Pattern.compile("exceeds maximum size|larger than max|message too large");

  /** A status that has no cause came from the server, or from the call's own deadline. */
  @Override
  public @Nullable Verdict verdictOn(Throwable link) {
    String code = codeOf(link);
    Failure failure = code == null || link.getCause() != null ? null : meaningOf(code, link);
    if (failure == null) {
      return null;
    }
    String cause = "gRPC " + code;
    Kind kind = failure.kind();
    if (!Verdicts.isRetried(kind)) {
      return new Verdict(kind, null, false, false, cause);
    }
    if (evaluate(PUSHBACK, link) instanceof String pushback) {
      // By gRPC's rules, a value that is negative or unreadable forbids a retry.
      Duration wait = HeaderTimes.millis(pushback);
      return new Verdict(kind, wait, wait != null, false, cause);
    }
    return new Verdict(kind, retryDelayOf(link), true, false, cause);
  }

  @Override
  public @Nullable Failure failureOf(Throwable link) {
    String code = codeOf(link);
    return code == null ? null : meaningOf(code, link);
  }

  private static @Nullable String codeOf(Throwable link) {
    Object code = read(link, "io.grpc.StatusRuntimeException", "getStatus.getCode");
    if (code == null) {
      code = read(link, "io.grpc.StatusException", "getStatus.getCode");
    }
    if (code == null) {
      code = read(link, GAX, "getStatusCode.getCode");
    }
    return code == null ? null : code.toString();
  }

  private static @Nullable Failure meaningOf(String code, Throwable link) {
    return switch (code) {
      case "UNAVAILABLE", "DEADLINE_EXCEEDED", "ABORTED" -> Failure.temporary();
      case "RESOURCE_EXHAUSTED" ->
          TOO_LARGE.matcher(String.valueOf(link.getMessage())).find()
              ? Failure.permanent()
              : Failure.throttled(null);
      case "UNKNOWN", "INTERNAL", "CANCELLED" -> null;
      default -> Failure.permanent();
    };
  }

  private static @Nullable Duration retryDelayOf(Throwable link) {
    Object delay = read(link, GAX, "getErrorDetails.getRetryInfo.getRetryDelay");
    if (delay == null) {
      delay = evaluate(RETRY_DELAY, link);
    }
    if (delay != null
        && new AccessorPath("getSeconds").read(delay.getClass(), delay) instanceof Long seconds
        && new AccessorPath("getNanos").read(delay.getClass(), delay) instanceof Integer nanos
        && seconds >= 0
        && nanos >= 0) {
      return HeaderTimes.seconds(
          seconds + "." + String.valueOf(1_000_000_000L + nanos).substring(1));
    }
    return null;
  }

  private static @Nullable Object read(Throwable link, String type, String path) {
    KnownByName known = KnownByName.as(type, link);
    return known == null ? null : known.get(path);
  }

  /** Trailers are reached through static members, which a path of accessors cannot name. */
  private static @Nullable Object evaluate(String expression, Throwable link) {
    StandardEvaluationContext context = new StandardEvaluationContext(link);
    context.setTypeLocator(new StandardTypeLocator(link.getClass().getClassLoader()));
    try {
      return new SpelExpressionParser().parseExpression(expression).getValue(context);
    } catch (RuntimeException absent) {
      // The application has no protobuf, or the details are malformed. The code still counts.
      return null;
    }
  }
}
