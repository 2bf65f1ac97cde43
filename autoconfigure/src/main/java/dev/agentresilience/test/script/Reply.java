package dev.agentresilience.test.script;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;

/**
 * What a model answers, in no library's types.
 *
 * @param breaksOff whether the connection is lost after the first half of the text
 */
record Reply(String text, List<Call> calls, int inputTokens, int outputTokens, boolean breaksOff) {

  record Call(String id, String tool, String arguments) {}

  /** The words that a stream sends before it ends or breaks off. */
  List<String> chunks() {
    List<String> words = text.isEmpty() ? List.of() : List.of(text.split("(?<= )"));
    return breaksOff ? words.subList(0, (words.size() + 1) / 2) : words;
  }

  Reply requireWhole() {
    if (breaksOff) {
      throw new UncheckedIOException(new IOException("Connection reset"));
    }
    return this;
  }
}
