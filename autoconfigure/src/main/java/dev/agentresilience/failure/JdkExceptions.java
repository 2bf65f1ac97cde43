package dev.agentresilience.failure;

import dev.agentresilience.Failure;
import dev.agentresilience.value.TypeNames;
import java.io.CharConversionException;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.ObjectStreamException;
import java.io.UTFDataFormatException;
import java.io.UnsupportedEncodingException;
import java.net.ConnectException;
import java.net.MalformedURLException;
import java.net.NoRouteToHostException;
import java.net.SocketTimeoutException;
import java.net.UnknownHostException;
import java.net.UnknownServiceException;
import java.net.http.HttpConnectTimeoutException;
import java.net.http.HttpTimeoutException;
import java.nio.channels.UnresolvedAddressException;
import java.nio.charset.CharacterCodingException;
import java.nio.file.FileSystemException;
import java.security.cert.CertPathBuilderException;
import java.security.cert.CertPathValidatorException;
import java.security.cert.CertificateException;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeoutException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.zip.ZipException;
import javax.net.ssl.SSLHandshakeException;
import javax.net.ssl.SSLPeerUnverifiedException;
import org.jspecify.annotations.Nullable;

/** Reads the JDK's exceptions, and by name a few of libraries that we do not compile against. */
final class JdkExceptions implements ExceptionReader {

  /** I/O exceptions that are about the input, not the way to the server. */
  private static final List<Class<?>> LASTING =
      List.of(
          FileNotFoundException.class,
          FileSystemException.class,
          MalformedURLException.class,
          UnknownServiceException.class,
          CharacterCodingException.class,
          CharConversionException.class,
          UnsupportedEncodingException.class,
          UTFDataFormatException.class,
          ObjectStreamException.class,
          ZipException.class,
          SSLPeerUnverifiedException.class);

  private static final Set<String> PARSE_ERRORS =
      Set.of(
          "com.fasterxml.jackson.core.JsonProcessingException",
          "com.google.gson.stream.MalformedJsonException",
          "com.google.protobuf.InvalidProtocolBufferException");
  private static final Set<String> CONNECT_TIMEOUTS =
      Set.of(
          "org.apache.hc.client5.http.ConnectTimeoutException",
          "org.apache.http.conn.ConnectTimeoutException");
  private static final Set<String> TIMEOUTS = Set.of("io.netty.handler.timeout.TimeoutException");

  private static final int MAX_TRIES = 256;

  private static final SingleTryClients LIBRARIES = new SingleTryClients(List.of());

  /** All that {@code HttpURLConnection} tells of an error status. */
  private static final Pattern URL_CONNECTION_STATUS =
      Pattern.compile("Server returned HTTP response code: ([45]\\d\\d) ");

  /**
   * What a failure to connect or a timeout means, or null for any other. Their causes add nothing.
   *
   * @param chain the exception, followed by its causes
   */
  static @Nullable Failure ofConnection(List<Throwable> chain) {
    Throwable link = chain.get(0);
    if (neverConnected(link)) {
      return Failure.temporary().notApplied();
    }
    if (link instanceof SSLHandshakeException
        && chain.stream().anyMatch(JdkExceptions::isBadCertificate)) {
      return Failure.permanent().notApplied();
    }
    boolean timedOut =
        link instanceof TimeoutException
            || link instanceof SocketTimeoutException
            || link instanceof HttpTimeoutException
            || TypeNames.isAnyOf(link.getClass(), TIMEOUTS);
    return timedOut ? Failure.temporary() : null;
  }

  /**
   * Whether a link recalls an earlier try that may have arrived. OkHttp resends after a dropped
   * connection, and if that is refused throws the refusal with the drop suppressed. The clients of
   * a search cluster suppress each node's failure in that of the next.
   */
  static boolean followsALostRequest(List<Throwable> chain) {
    Set<Throwable> seen = FailureTree.identitySet();
    Deque<Throwable> links = new ArrayDeque<>(chain);
    while (!links.isEmpty()) {
      for (Throwable earlier : FailureTree.membersOf(links.remove())) {
        if (seen.add(earlier)) {
          List<Throwable> itsChain = FailureTree.chainOf(earlier);
          if (seen.size() > MAX_TRIES
              || itsChain.stream().noneMatch(JdkExceptions::neverConnected)) {
            return true;
          }
          links.addAll(itsChain);
        }
      }
    }
    return false;
  }

  @Override
  public boolean isOfOneTry(Throwable link) {
    return LIBRARIES.isOfOneTry(link);
  }

  @Override
  public @Nullable ErrorResponse responseIn(Throwable link) {
    if (link.getClass() != IOException.class) {
      return null;
    }
    Matcher status = URL_CONNECTION_STATUS.matcher(String.valueOf(link.getMessage()));
    return status.lookingAt()
        ? new ErrorResponse(Integer.parseInt(status.group(1)), Map.of(), null)
        : null;
  }

  @Override
  public @Nullable Failure failureOf(Throwable link) {
    if (link instanceof IOException) {
      boolean lasting =
          LASTING.stream().anyMatch(type -> type.isInstance(link))
              || TypeNames.isAnyOf(link.getClass(), PARSE_ERRORS);
      return lasting ? Failure.permanent() : Failure.temporary();
    }
    return link instanceof SQLException sql ? SqlStates.failureOf(sql) : null;
  }

  private static boolean neverConnected(Throwable link) {
    return link instanceof ConnectException
        || link instanceof UnknownHostException
        || link instanceof UnresolvedAddressException
        || link instanceof NoRouteToHostException
        || link instanceof HttpConnectTimeoutException
        || (link instanceof SocketTimeoutException
            && "connect timed out".equalsIgnoreCase(link.getMessage()))
        || TypeNames.isAnyOf(link.getClass(), CONNECT_TIMEOUTS);
  }

  private static boolean isBadCertificate(Throwable link) {
    return link instanceof CertificateException
        || link instanceof CertPathBuilderException
        || link instanceof CertPathValidatorException;
  }
}
