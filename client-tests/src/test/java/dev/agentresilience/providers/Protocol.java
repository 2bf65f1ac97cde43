package dev.agentresilience.providers;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayList;
import java.util.List;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/**
 * One provider's API, as a server speaks it. An answer has 100 fresh tokens of input and 15 of
 * output, and where the API can say so, 40 read from a cache and 20 written to it.
 */
interface Protocol {

  /** A tool call, as a model makes it or as a request holds it. */
  record Call(String id, String name, String arguments) {}

  record Result(String id, String text) {}

  /** What a request holds, and why its provider would refuse it. */
  final class Reading {
    final List<Call> calls = new ArrayList<>();
    final List<Result> results = new ArrayList<>();
    final List<String> refusals = new ArrayList<>();
    int maxTokens;

    void require(boolean rule, String refusal) {
      if (!rule) {
        refusals.add(refusal);
      }
    }

    void requireIds(String pattern) {
      List<String> ids = calls.stream().map(Call::id).toList();
      require(ids.stream().allMatch(id -> id.matches(pattern)), "An id must match " + pattern);
      require(ids.stream().distinct().count() == ids.size(), "Ids must be unique");
      require(ids.equals(results.stream().map(Result::id).toList()), "A call lacks its result");
    }

    void requireNames() {
      require(
          calls.stream().allMatch(call -> call.name().matches("[a-zA-Z0-9_-]{1,64}")),
          "A tool's name is ill-formed");
    }
  }

  @SuppressWarnings("ArrayRecordComponent") // It is only written out.
  record Body(String type, byte[] bytes) {}

  Reading read(JsonNode request);

  /** The text "Done" where there are no calls. */
  Body answer(List<Call> calls, boolean stream);

  /** The id that its models give a call. */
  String id(int number);

  /** What only it may be sent back, or null if its models sign nothing. */
  String signature();

  String error(int status, String message);

  static String quoted(String text) {
    return JsonMapper.shared().writeValueAsString(text);
  }

  static Body body(String type, String text) {
    return new Body(type, text.getBytes(UTF_8));
  }

  static Body json(String text) {
    return body("application/json", text);
  }

  static Body events(String... data) {
    StringBuilder text = new StringBuilder();
    for (String each : data) {
      text.append("data: ").append(each.replace("\n", "")).append("\n\n");
    }
    return body("text/event-stream", text.toString());
  }
}
