package dev.agentresilience.failure;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.agentresilience.Failure;
import dev.agentresilience.Failure.Kind;
import dev.agentresilience.FailureClassifier;
import dev.agentresilience.ToolTimeoutException;
import dev.agentresilience.TransientToolException;
import dev.agentresilience.langchain4j.LangChain4jReader;
import dev.agentresilience.testing.ManualTime;
import dev.langchain4j.exception.HttpException;
import dev.langchain4j.exception.RateLimitException;
import java.io.EOFException;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.net.ConnectException;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.net.UnknownHostException;
import java.net.http.HttpConnectTimeoutException;
import java.net.http.HttpTimeoutException;
import java.nio.file.NoSuchFileException;
import java.security.cert.CertificateExpiredException;
import java.sql.SQLException;
import java.sql.SQLTimeoutException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import javax.net.ssl.SSLHandshakeException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.dao.CannotAcquireLockException;
import org.springframework.dao.DuplicateKeyException;
import org.springframework.dao.RecoverableDataAccessException;

class FailureRulesTest {

  private static final boolean NOT_APPLIED = true;
  private static final boolean AMBIGUOUS = false;

  static Stream<Arguments> exceptions() {
    return Stream.of(
        arguments(new IllegalArgumentException(), Kind.PERMANENT, AMBIGUOUS),
        arguments(new AssertionError(new ConnectException()), Kind.PERMANENT, AMBIGUOUS),
        arguments(new EOFException(), Kind.TRANSIENT, AMBIGUOUS),
        arguments(new SocketException("Connection reset"), Kind.TRANSIENT, AMBIGUOUS),
        arguments(new SocketTimeoutException("Read timed out"), Kind.TRANSIENT, AMBIGUOUS),
        arguments(new HttpTimeoutException("request timed out"), Kind.TRANSIENT, AMBIGUOUS),
        arguments(
            new TimeoutException().initCause(new ConnectException()), Kind.TRANSIENT, AMBIGUOUS),
        arguments(
            new ToolTimeoutException("late", new ConnectException()), Kind.TRANSIENT, AMBIGUOUS),
        arguments(
            new TransientToolException("again", new ConnectException()), Kind.TRANSIENT, AMBIGUOUS),
        arguments(
            new TransientToolException("again", new HttpException(404, "")),
            Kind.TRANSIENT,
            AMBIGUOUS),
        arguments(new SocketTimeoutException("Connect timed out"), Kind.TRANSIENT, NOT_APPLIED),
        arguments(new HttpConnectTimeoutException("late"), Kind.TRANSIENT, NOT_APPLIED),
        arguments(new IOException(new UnknownHostException()), Kind.TRANSIENT, NOT_APPLIED),
        arguments(refusedAfter(new ConnectException()), Kind.TRANSIENT, NOT_APPLIED),
        arguments(refusedAfter(new EOFException()), Kind.TRANSIENT, AMBIGUOUS),
        arguments(new FileNotFoundException(), Kind.PERMANENT, AMBIGUOUS),
        arguments(new IOException(new NoSuchFileException("f")), Kind.PERMANENT, AMBIGUOUS),
        arguments(new SSLHandshakeException("peer hung up"), Kind.TRANSIENT, AMBIGUOUS),
        arguments(
            new SSLHandshakeException("").initCause(new CertificateExpiredException()),
            Kind.PERMANENT,
            NOT_APPLIED),
        arguments(new SQLTimeoutException(), Kind.TRANSIENT, AMBIGUOUS),
        arguments(new SQLException("deadlock", "40P01"), Kind.TRANSIENT, AMBIGUOUS),
        arguments(new SQLException("syntax", "42601"), Kind.PERMANENT, AMBIGUOUS),
        arguments(new CannotAcquireLockException(""), Kind.TRANSIENT, AMBIGUOUS),
        arguments(new RecoverableDataAccessException(""), Kind.TRANSIENT, AMBIGUOUS),
        arguments(new DuplicateKeyException(""), Kind.PERMANENT, AMBIGUOUS),
        arguments(new RateLimitException("no response kept"), Kind.THROTTLED, AMBIGUOUS));
  }

  @ParameterizedTest
  @MethodSource("exceptions")
  void readsAnExceptionAloneOrWrapped(Throwable thrown, Kind kind, boolean notApplied) {
    for (Throwable each :
        List.of(thrown, new CompletionException(new IllegalStateException(thrown)))) {
      assertThat(rules().ofThrown(each, List.of()))
          .returns(kind, Verdict::kind)
          .returns(notApplied, Verdict::notApplied)
          .returns(kind != Kind.PERMANENT, Verdict::retryable);
    }
  }

  @Test
  void aRequestedRetryKeepsTheServersWait() {
    var thrown = new TransientToolException("again", new HttpException(429, "Try again in 20s"));

    assertThat(rules().ofThrown(thrown, List.of()))
        .isEqualTo(new Verdict(Kind.THROTTLED, Duration.ofSeconds(20), true, false, "HTTP 429"));
  }

  @Test
  void theDomainsOwnClassesAreRetriedButProveNothing() {
    var thrown = new CompletionException(new NumberFormatException("secret"));

    assertThat(rules().ofThrown(thrown, List.of(IllegalArgumentException.class)))
        .isEqualTo(new Verdict(Kind.TRANSIENT, null, true, false, "CompletionException"));
    assertThat(rules().ofThrown(new HttpException(429, ""), List.of(RuntimeException.class)).kind())
        .isEqualTo(Kind.THROTTLED);
  }

  @Test
  void classifiersComeFirstInOrderAndABrokenOneIsSkipped() {
    FailureRules rules =
        rules(
            thrown -> {
              throw new AssertionError("broken");
            },
            thrown -> null,
            thrown ->
                thrown instanceof EOFException
                    ? Failure.throttled(Duration.ofSeconds(4)).notApplied()
                    : null,
            thrown -> Failure.exhausted());

    assertThat(rules.ofThrown(new CompletionException(new EOFException()), List.of()))
        .isEqualTo(new Verdict(Kind.THROTTLED, Duration.ofSeconds(4), true, true, "EOFException"));
    assertThat(rules.ofThrown(new ConnectException(), List.of(IOException.class)))
        .isEqualTo(new Verdict(Kind.EXHAUSTED, null, false, false, "ConnectException"));
    assertThat(
            rules
                .ofThrown(new ToolTimeoutException("late", new EOFException()), List.of())
                .notApplied())
        .isFalse();
  }

  @Test
  void aCyclicOrEndlessChainEnds() {
    Exception first = new Exception();
    first.initCause(new EOFException().initCause(first));
    Throwable deep = new ConnectException();
    for (int i = 0; i < 100; i++) {
      deep = new IllegalStateException("wrapped", deep);
    }
    FailureRules rules = new FailureRules(List.of(), List.of(), List.of(), new ManualTime());

    assertThat(rules.ofThrown(first, List.of()).kind()).isEqualTo(Kind.TRANSIENT);
    assertThat(rules.ofThrown(deep, List.of()))
        .isEqualTo(new Verdict(Kind.PERMANENT, null, false, false, "IllegalStateException"));
  }

  private static Throwable refusedAfter(IOException earlier) {
    ConnectException refused = new ConnectException();
    refused.addSuppressed(earlier);
    return refused;
  }

  private static FailureRules rules(FailureClassifier... classifiers) {
    return new FailureRules(
        List.of(classifiers),
        List.of(new DataAccessReader(), new LangChain4jReader()),
        List.of(),
        new ManualTime());
  }
}
