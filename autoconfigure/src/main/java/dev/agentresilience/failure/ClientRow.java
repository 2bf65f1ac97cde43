package dev.agentresilience.failure;

import dev.agentresilience.Failure;
import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Collection;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiPredicate;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Where one exception of a client keeps the parts of its response. */
final class ClientRow {

  enum Part {
    /** A number. Below 100 it means that no response came. */
    STATUS,
    /** A map from a name to one value or several. */
    HEADERS,
    /** That one header, of a client that has no map of them. */
    RETRY_AFTER,
    /** Text, bytes, or a stream that the application does not miss. */
    BODY,
    /** The service's machine code, where there is no body. */
    CODE,
    /** Text that may quote the body, where there is no body. */
    MESSAGE,
    /** What a returned response holds if it is a success. */
    RESULT,
    /** What the client did before it threw, for {@link #oneTryIf}. */
    TRIES,
    /** The response that made the client send the request again. */
    EARLIER_RESPONSE
  }

  private final String type;
  private final Map<Part, AccessorPath> paths = new EnumMap<>(Part.class);
  private BiPredicate<Match, Boolean> oneTry = (match, sendsOnce) -> sendsOnce;
  private @Nullable Failure withoutResponse;

  /** The row also holds for the subclasses that have none of their own. */
  ClientRow(String type) {
    this.type = type;
  }

  /**
   * A resend after a dropped connection leaves no trace, so the client must have that off.
   *
   * @param toResponse the accessors that lead to OkHttp's response, each followed by a dot
   */
  static ClientRow okHttp(String type, String toResponse) {
    return new ClientRow(type)
        .with(Part.HEADERS, toResponse + "headers.toMultimap")
        .with(Part.TRIES, toResponse + "exchange.getCall$okhttp.getClient.retryOnConnectionFailure")
        .with(Part.EARLIER_RESPONSE, toResponse + "priorResponse")
        .oneTryIf(
            match -> match.has(Part.TRIES, false) && match.get(Part.EARLIER_RESPONSE) == null);
  }

  ClientRow with(Part part, String path) {
    paths.put(part, new AccessorPath(path));
    return this;
  }

  /** Without this, only the application's word can show that the client made one try. */
  ClientRow oneTryIf(Predicate<Match> evidence) {
    oneTry = (match, sendsOnce) -> evidence.test(match);
    return this;
  }

  /** For a client that can show the application's word to be wrong, but never to be right. */
  ClientRow mayHaveResentIf(Predicate<Match> evidence) {
    oneTry = (match, sendsOnce) -> sendsOnce && !evidence.test(match);
    return this;
  }

  /** What the exception means if neither a response nor a cause says more. */
  ClientRow means(Failure failure) {
    withoutResponse = failure;
    return this;
  }

  String type() {
    return type;
  }

  /** The methods of each path. A list is empty where the class lacks one. */
  Stream<List<Method>> accessorsOf(Class<?> loaded) {
    return paths.values().stream().map(path -> path.methodsFrom(loaded));
  }

  /**
   * An exception or a returned response, with the row and the class in its ancestry that the row
   * names.
   */
  record Match(ClientRow row, Class<?> type, Object source) {

    @Nullable Object get(Part part) {
      AccessorPath path = row.paths.get(part);
      return path == null ? null : path.read(type, source);
    }

    boolean has(Part part, Object value) {
      return value.equals(get(part));
    }

    int status() {
      return get(Part.STATUS) instanceof Number status ? status.intValue() : 0;
    }

    boolean isOfOneTry(boolean sendsOnce) {
      return row.oneTry.test(this, sendsOnce);
    }

    /** A status that is no error means a redirect, or an answer that could not be decoded. */
    @Nullable Failure failure() {
      return status() >= 100 ? Failure.permanent() : row.withoutResponse;
    }

    ErrorResponse response() {
      return new ErrorResponse(status(), headers(), body());
    }

    private Map<String, List<String>> headers() {
      Map<String, List<String>> headers = new HashMap<>();
      if (get(Part.HEADERS) instanceof Map<?, ?> all) {
        all.forEach((name, values) -> headers.put(String.valueOf(name), textsOf(values)));
      }
      if (get(Part.RETRY_AFTER) instanceof String wait) {
        headers.put("retry-after", List.of(wait));
      }
      return headers;
    }

    private static List<String> textsOf(@Nullable Object values) {
      List<String> texts = new ArrayList<>();
      if (values instanceof Collection<?> several) {
        several.forEach(value -> texts.add(String.valueOf(value)));
      } else if (values != null) {
        texts.add(values.toString());
      }
      return texts;
    }

    private @Nullable Object body() {
      Object body = get(Part.BODY);
      if (body instanceof InputStream stream) {
        try {
          return stream.readNBytes(ErrorBody.MAX_LENGTH);
        } catch (IOException unreadable) {
          return null;
        }
      }
      return body != null ? body : new ErrorBody.Retold(text(Part.CODE), text(Part.MESSAGE));
    }

    private String text(Part part) {
      Object value = get(part);
      return value == null ? "" : value.toString();
    }
  }
}
