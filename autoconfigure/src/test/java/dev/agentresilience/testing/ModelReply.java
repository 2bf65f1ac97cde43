package dev.agentresilience.testing;

import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Semaphore;

/** One answer of a {@link ModelProvider}, which words it in the protocol of the request. */
public final class ModelReply {

  /** What follows the chunks of a stream. The last two also replace a whole blocking answer. */
  enum Ending {
    WHOLE,
    OVERLOAD_EVENT,
    CUT_SHORT,
    DROP,
    HANG
  }

  record ToolUse(String name, String arguments) {}

  final List<String> chunks = new ArrayList<>();
  final List<ToolUse> toolUses = new ArrayList<>();
  final Map<String, String> headers = new LinkedHashMap<>();
  int status = 200;
  String errorType = "";
  String errorMessage = "";
  String thinking;
  String signature;
  boolean atTokenLimit;
  String finishReason;
  String json;
  String contentType;
  boolean silent;
  int inputTokens = 10;
  int outputTokens = 5;
  int cacheReadTokens;
  int cacheWriteTokens;
  Duration gap = Duration.ZERO;
  Semaphore cues = new Semaphore(Integer.MAX_VALUE);
  Ending ending = Ending.WHOLE;

  private ModelReply() {}

  /** A stream sends each piece as a chunk; an embedding request gets vectors instead. */
  public static ModelReply text(String... chunks) {
    ModelReply reply = new ModelReply();
    reply.chunks.addAll(List.of(chunks));
    return reply;
  }

  public static ModelReply toolCall(String name, String jsonArguments) {
    return new ModelReply().andToolCall(name, jsonArguments);
  }

  /** A blocking answer with this body, whatever the protocol. */
  public static ModelReply json(String body) {
    ModelReply reply = new ModelReply();
    reply.json = body;
    return reply;
  }

  /** This body under the status 200, also where a stream was asked for. */
  public static ModelReply raw(String contentType, String body) {
    ModelReply reply = json(body);
    reply.contentType = contentType;
    return reply;
  }

  /** A stream of OpenAI's protocol with an event for each of these. */
  public static ModelReply events(String... data) {
    return raw("text/event-stream", "data: " + String.join("\n\ndata: ", data) + "\n\n");
  }

  public static ModelReply error(int status) {
    String type =
        switch (status) {
          case 429 -> "rate_limit_error";
          case 529 -> "overloaded_error";
          default -> status < 500 ? "invalid_request_error" : "api_error";
        };
    return error(status, type, "Scripted " + status);
  }

  /** OpenAI's body has the type as its code too. */
  public static ModelReply error(int status, String type, String message) {
    ModelReply reply = new ModelReply();
    reply.status = status;
    reply.errorType = type;
    reply.errorMessage = message;
    return reply;
  }

  /** Reads the request and closes the connection. */
  public static ModelReply drop() {
    ModelReply reply = new ModelReply().thenDrop();
    reply.silent = true;
    return reply;
  }

  /** Reads the request and says nothing until the client leaves. */
  public static ModelReply hang() {
    ModelReply reply = new ModelReply().thenHang();
    reply.silent = true;
    return reply;
  }

  public ModelReply andToolCall(String name, String jsonArguments) {
    toolUses.add(new ToolUse(name, jsonArguments));
    return this;
  }

  /** Signed reasoning from Anthropic, {@code reasoning_content} from OpenAI. */
  public ModelReply thinking(String thinking, String signature) {
    this.thinking = thinking;
    this.signature = signature;
    return this;
  }

  public ModelReply header(String name, String value) {
    headers.put(name, value);
    return this;
  }

  /** The input is the fresh part, without what the cache served. */
  public ModelReply usage(int inputTokens, int outputTokens) {
    this.inputTokens = inputTokens;
    this.outputTokens = outputTokens;
    return this;
  }

  public ModelReply cache(int readTokens, int writeTokens) {
    cacheReadTokens = readTokens;
    cacheWriteTokens = writeTokens;
    return this;
  }

  /** The answer stops with {@code max_tokens} or {@code length}. */
  public ModelReply atTokenLimit() {
    atTokenLimit = true;
    return this;
  }

  /** The answer ends with this reason. */
  public ModelReply finishReason(String reason) {
    finishReason = reason;
    return this;
  }

  /** A stream pauses this long before each chunk. */
  public ModelReply gap(Duration gap) {
    this.gap = gap;
    return this;
  }

  /** A stream takes a permit before each chunk. */
  public ModelReply onCue(Semaphore cues) {
    this.cues = cues;
    return this;
  }

  public ModelReply thenOverloadEvent() {
    return then(Ending.OVERLOAD_EVENT);
  }

  /** The HTTP response ends properly, without the protocol's last events. */
  public ModelReply thenCutShort() {
    return then(Ending.CUT_SHORT);
  }

  public ModelReply thenDrop() {
    return then(Ending.DROP);
  }

  public ModelReply thenHang() {
    return then(Ending.HANG);
  }

  private ModelReply then(Ending next) {
    ending = next;
    return this;
  }
}
