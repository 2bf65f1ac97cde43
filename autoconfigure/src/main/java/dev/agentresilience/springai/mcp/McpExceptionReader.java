package dev.agentresilience.springai.mcp;

import dev.agentresilience.Failure;
import dev.agentresilience.failure.ErrorResponse;
import dev.agentresilience.failure.ExceptionReader;
import io.modelcontextprotocol.client.transport.McpHttpClientTransportAuthorizationException;
import io.modelcontextprotocol.spec.McpError;
import io.modelcontextprotocol.spec.McpSchema.ErrorCodes;
import io.modelcontextprotocol.spec.McpTransportSessionNotFoundException;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads the exceptions of the MCP client, which tells a status only in words. */
public final class McpExceptionReader implements ExceptionReader {
  private static final String SDK = "io.modelcontextprotocol.";

  private static final Pattern STATUS =
      Pattern.compile("[\\w .-]{0,60}?(?:[Ss]tatus|HTTP) code: ?([45]\\d\\d)");

  /**
   * The first ends every open call of a lost session, whether or not the server has run it. The
   * second is what the SDK's 2.0 says of any 5xx.
   */
  private static final Pattern PASSING =
      Pattern.compile("MCP session with server terminated|Failed to send message: ");

  /** Servers also say "invalid params" of a result that does not fit, after the tool has run. */
  private static final Set<Integer> REFUSALS =
      Set.of(ErrorCodes.PARSE_ERROR, ErrorCodes.INVALID_REQUEST, ErrorCodes.METHOD_NOT_FOUND);

  @Override
  public @Nullable ErrorResponse responseIn(Throwable link) {
    if (link instanceof McpHttpClientTransportAuthorizationException refused) {
      var response = refused.getResponseInfo();
      return new ErrorResponse(response.statusCode(), response.headers().map(), null);
    }
    Matcher status = STATUS.matcher(wordsOfTheSdk(link));
    return status.lookingAt()
        ? new ErrorResponse(Integer.parseInt(status.group(1)), Map.of(), null)
        : null;
  }

  @Override
  public @Nullable Failure failureOf(Throwable link) {
    if (link instanceof McpTransportSessionNotFoundException) {
      // The answer to this very request. The client opens a new session by itself.
      return Failure.temporary().notApplied();
    }
    if (link instanceof McpError error) {
      return REFUSALS.contains(error.getJsonRpcError().code())
          ? Failure.permanent().notApplied()
          : null;
    }
    return PASSING.matcher(wordsOfTheSdk(link)).lookingAt() ? Failure.temporary() : null;
  }

  /** The client sends a call again only after a 401 or 403. */
  @Override
  public boolean isOfOneTry(Throwable link) {
    return link.getClass().getName().startsWith(SDK);
  }

  /** Some are a plain {@code RuntimeException}. An {@code McpError} has the server's words. */
  private static String wordsOfTheSdk(Throwable link) {
    StackTraceElement[] trace = link.getStackTrace();
    return trace.length > 0
            && trace[0].getClassName().startsWith(SDK)
            && !(link instanceof McpError)
        ? String.valueOf(link.getMessage())
        : "";
  }
}
