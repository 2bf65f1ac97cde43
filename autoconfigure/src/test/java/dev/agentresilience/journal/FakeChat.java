package dev.agentresilience.journal;

import static dev.agentresilience.store.StoreFailures.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.agentresilience.TransientToolException;
import dev.agentresilience.agent.Conversation;
import dev.agentresilience.agent.ModelToolCall;
import dev.agentresilience.agent.ToolReply;
import dev.agentresilience.agent.Turn;
import dev.agentresilience.store.StoredJson;
import dev.agentresilience.testing.App;
import dev.agentresilience.tool.listed.ModelTools;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * The smallest adapter, with a model that words each answer anew. A question is also its script:
 * "lookup refund" has two tool calls and then the final answer. "lookup+refund" is one answer with
 * both calls, and the tool "ask:refund" holds a conversation of its own.
 */
final class FakeChat {

  /** The history of each request that was sent. */
  final List<List<String>> requests = new CopyOnWriteArrayList<>();

  volatile Consumer<List<String>> beforeRequest = history -> {};
  volatile String padding = "";

  private final AtomicInteger wordings = new AtomicInteger();
  private final ModelTools tools;
  private final Shop shop;

  FakeChat(App app) {
    tools = app.get(ModelTools.class);
    shop = app.get(Shop.class);
  }

  List<String> ask(String question) {
    return ask(null, question, "");
  }

  /** Gives all that was said, and fails if an answer was given for another history. */
  List<String> ask(String name, String question, String setting) {
    Conversation conversation = Conversation.begin(tools, null);
    conversation.identify(name, question, setting);
    List<String> script =
        Stream.of(question.split(" ")).filter(word -> !word.startsWith("#")).toList();
    return conversation.block(
        () -> {
          List<String> history = new ArrayList<>();
          for (int round = 0; round <= script.size(); round++) {
            String calls = round < script.size() ? script.get(round) : "done";
            String answer = answer(conversation, history, calls, setting);
            assertThat(answer).contains(" after " + history.hashCode() + " ");
            history.add(answer);
            if (round < script.size()) {
              for (String tool : answer.split(" ", 2)[0].split("\\+", -1)) {
                history.add(call(conversation, tool, answer));
              }
            }
          }
          return history;
        });
  }

  private String answer(
      Conversation conversation, List<String> history, String calls, String setting) {
    Turn turn = conversation.isRecorded() ? await(conversation.nextTurn()) : null;
    if (turn != null && turn.recorded() != null) {
      return turn.recorded().json();
    }
    try {
      beforeRequest.accept(history);
    } catch (RuntimeException failure) {
      if (turn != null) {
        turn.failed(failure);
      }
      throw failure;
    }
    requests.add(List.copyOf(history));
    String answer =
        "%s after %d wording %d under %s%s"
            .formatted(calls, history.hashCode(), wordings.incrementAndGet(), setting, padding);
    return turn == null
        ? answer
        : await(turn.record(new RecordedAnswer("fake1", answer, "model", 100, 10))).json();
  }

  private String call(Conversation conversation, String tool, String words) {
    String input = StoredJson.write(Map.of("words", words));
    ToolReply<String> reply =
        conversation
            .callTool(
                new ModelToolCall<String>(tool, "{}", input) {
                  @Override
                  protected String invoke() {
                    return switch (tool) {
                      case "lookup" -> shop.lookup(words);
                      case "stock" -> shop.stock(words);
                      case "refund" -> shop.refund(words);
                      case "book" -> shop.book(words);
                      case "ship" -> shop.ship(words);
                      case "reveal" -> shop.reveal(words);
                      default -> String.valueOf(ask(tool.substring("ask:".length())));
                    };
                  }

                  @Override
                  protected String textOf(String result) {
                    return result;
                  }

                  @Override
                  protected String resultOf(String text) {
                    return text;
                  }
                })
            .join();
    if (reply.ending() != null) {
      throw reply.ending();
    }
    return reply.result() != null ? reply.result() : reply.message();
  }

  /** Has the model fail once, when its history has that many messages. */
  void failAt(int messages) {
    AtomicBoolean failed = new AtomicBoolean();
    beforeRequest =
        history -> {
          if (history.size() == messages && failed.compareAndSet(false, true)) {
            throw new TransientToolException("overloaded");
          }
        };
  }
}
