package dev.agentresilience.fleet.ticket;

import dev.agentresilience.fleet.Dialogue;
import dev.agentresilience.testing.ModelProvider;
import dev.agentresilience.testing.ModelReply;
import dev.agentresilience.testing.SocketServer;
import java.io.IOException;
import java.net.Socket;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.LongConsumer;
import tools.jackson.databind.JsonNode;

/** The far side of the tickets: the model, and the server behind its tools. */
final class TicketLedger implements AutoCloseable {
  private final ModelProvider model = new ModelProvider().always(this::answer);
  private final SocketServer server;
  private final Map<String, Ticket> tickets = new ConcurrentHashMap<>();
  private final Map<Long, Integer> warmApplications = new ConcurrentHashMap<>();
  private final Map<Long, CompletableFuture<Void>> needed = new ConcurrentHashMap<>();
  private volatile LongConsumer beforeReply = pid -> {};

  TicketLedger() throws IOException {
    server = new SocketServer(this::serve);
  }

  List<String> properties() {
    return List.of(
        "witness.port=" + server.port(),
        "spring.ai.anthropic.base-url=" + model.url(),
        "spring.ai.anthropic.chat.model=claude");
  }

  Ticket ticket(String store, String id) {
    return tickets.computeIfAbsent(store + " " + id, first -> new Ticket(id));
  }

  /** The listener gets the process whose request or tool call has been counted, and waits. */
  void beforeEachReply(LongConsumer listener) {
    beforeReply = listener;
  }

  int warmApplicationsOf(long pid) {
    return warmApplications.getOrDefault(pid, 0);
  }

  /** Lets a spare JVM begin to work. */
  void need(long pid) {
    neededOf(pid).complete(null);
  }

  private CompletableFuture<Void> neededOf(long pid) {
    return needed.computeIfAbsent(pid, first -> new CompletableFuture<>());
  }

  private ModelReply answer(ModelProvider.Request request) {
    JsonNode messages = request.json().path("messages");
    JsonNode question = messages.path(0).path("content");
    String id = (question.isString() ? question : question.findPath("text")).asString();
    if (id.equals(TicketApplication.WARM_UP)) {
      return ModelReply.text("Warm");
    }
    String[] asker = request.headers().get("x-api-key").split("@", -1);
    long pid = Long.parseLong(asker[1]);
    List<String> results =
        messages.findParents("tool_use_id").stream()
            .map(result -> result.path("content").toString())
            .toList();
    ModelReply reply =
        ticket(asker[0], id).answer(pid, messages.findValuesAsString("wording"), results);
    beforeReply.accept(pid);
    return reply;
  }

  private void serve(Socket socket) throws IOException {
    try (Dialogue worker = new Dialogue(socket)) {
      String[] words = worker.hear().split("[ /]", -1);
      long pid = Long.parseLong(words[words.length - 1]);
      if (words[0].equals("spare")) {
        warmApplications.merge(pid, 1, Integer::sum);
        neededOf(pid).join();
        worker.say("");
        return;
      }
      Ticket ticket = ticket(words[1], words[2]);
      String reply =
          switch (words[0]) {
            case "lookUp" -> ticket.lookUp(words[3]);
            case "find" -> ticket.find(words[3]);
            case "close" -> ticket.close(words[3]);
            default -> ticket.apply(words[0], words[3]);
          };
      beforeReply.accept(pid);
      worker.say(reply);
    }
  }

  @Override
  public void close() throws IOException {
    needed.keySet().forEach(this::need);
    model.close();
    server.close();
  }
}
