package dev.agentresilience.fleet.ticket;

import dev.agentresilience.AgentTask;
import dev.agentresilience.AgentTool;
import dev.agentresilience.Effect;
import dev.agentresilience.Reconciliation;
import dev.agentresilience.fleet.TaskApplication;
import dev.agentresilience.fleet.TaskApplication.Witness;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.concurrent.Semaphore;
import java.util.stream.Stream;
import org.springframework.ai.chat.client.ChatClient;
import org.springframework.ai.model.anthropic.autoconfigure.AnthropicChatAutoConfiguration;
import org.springframework.ai.model.chat.client.autoconfigure.ChatClientAutoConfiguration;
import org.springframework.ai.model.tool.autoconfigure.ToolCallingAutoConfiguration;
import org.springframework.ai.tool.annotation.Tool;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.context.SmartLifecycle;

/**
 * A child JVM that settles tickets, with one application for each store. Its arguments are the
 * stores, joined by commas, and then properties. It ends when its standard input closes.
 */
final class TicketApplication {
  static final String WARM_UP = "warm-up";

  private static final Semaphore WARM = new Semaphore(0);

  private TicketApplication() {}

  public static void main(String[] args) throws IOException {
    // The tests' own properties leave the model out. The arguments point this one at loopback.
    System.setProperty("spring.ai.model.chat", "anthropic");
    System.setProperty("spring.ai.chat.client.enabled", "true");
    for (String store : args[0].split(",", -1)) {
      // The key tells the model's side which process asks.
      String key = "spring.ai.anthropic.api-key=" + store + "@" + ProcessHandle.current().pid();
      String[] properties =
          Stream.concat(Stream.of(args).skip(1), Stream.of(key)).toArray(String[]::new);
      new Thread(() -> start(store, properties)).start();
      WARM.acquireUninterruptibly();
    }
    System.in.transferTo(OutputStream.nullOutputStream());
    System.exit(0);
  }

  private static void start(String store, String[] properties) {
    try {
      TaskApplication.start(
          store,
          properties,
          SpringAi.class,
          Witness.class,
          Tools.class,
          Tickets.class,
          Spare.class);
    } catch (RuntimeException | LinkageError failure) {
      failure.printStackTrace(System.err);
      System.exit(1);
    }
  }

  /** A reservation's key holds the model's wording, so only the journal keeps it from repeating. */
  static class Tools {
    private final Witness witness;

    Tools(Witness witness) {
      this.witness = witness;
    }

    @Tool
    public String lookUp(String ticket, String wording) throws IOException {
      return witness.tell("lookUp", ticket + "/" + wording);
    }

    @Tool
    @AgentTool(
        domain = "shop",
        effect = Effect.ONCE,
        key = "#ticket + #wording",
        reconcile = "findReservation")
    public String reserve(String ticket, String wording) throws IOException {
      return witness.tell("reserve", ticket + "/" + wording);
    }

    @Tool
    @AgentTool(
        domain = "shop",
        effect = Effect.ONCE,
        key = "#ticket",
        ignoreArguments = "wording",
        reconcile = "findRefund",
        approveWhen = "true")
    public String refund(String ticket, String wording) throws IOException {
      return witness.tell("refund", ticket + "/" + wording);
    }

    Reconciliation<String> findReservation(String ticket, String wording) throws IOException {
      return find(ticket, wording);
    }

    Reconciliation<String> findRefund(String ticket, String wording) throws IOException {
      return find(ticket, wording);
    }

    private Reconciliation<String> find(String ticket, String wording) throws IOException {
      String receipt = witness.tell("find", ticket + "/" + wording);
      return receipt.isEmpty() ? Reconciliation.notApplied() : Reconciliation.applied(receipt);
    }
  }

  static class Tickets {
    private final ChatClient chat;
    private final Tools tools;
    private final Witness witness;

    Tickets(ChatClient.Builder chat, Tools tools, Witness witness) {
      this.chat = chat.build();
      this.tools = tools;
      this.witness = witness;
    }

    @AgentTask
    public void ticket(String id) throws IOException {
      witness.tell("close", id + "/" + ask(id));
    }

    public String ask(String question) {
      return chat.prompt(question).tools(tools).call().content();
    }
  }

  /** Loads the SDK, and keeps the scheduler from starting until this JVM is needed. */
  static class Spare implements SmartLifecycle {
    private final Tickets tickets;
    private final Witness witness;

    Spare(Tickets tickets, Witness witness) {
      this.tickets = tickets;
      this.witness = witness;
    }

    @Override
    public int getPhase() {
      return DEFAULT_PHASE - 4_096;
    }

    @Override
    public void start() {
      tickets.ask(WARM_UP);
      WARM.release();
      try {
        witness.tell("spare", "-");
      } catch (IOException failure) {
        throw new UncheckedIOException(failure);
      }
    }

    @Override
    public void stop() {}

    @Override
    public boolean isRunning() {
      return false;
    }
  }

  @ImportAutoConfiguration({
    AnthropicChatAutoConfiguration.class,
    ToolCallingAutoConfiguration.class,
    ChatClientAutoConfiguration.class
  })
  static class SpringAi {}
}
