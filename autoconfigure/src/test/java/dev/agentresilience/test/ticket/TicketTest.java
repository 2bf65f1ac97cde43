package dev.agentresilience.test.ticket;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentresilience.AgentScope;
import dev.agentresilience.AgentTask;
import dev.agentresilience.AgentTool;
import dev.agentresilience.Alert;
import dev.agentresilience.AlertCause;
import dev.agentresilience.Effect;
import dev.agentresilience.Reconciliation;
import dev.agentresilience.TaskRun;
import dev.agentresilience.TaskState;
import dev.agentresilience.ToolRefusedException;
import dev.agentresilience.test.AgentTest;
import dev.agentresilience.test.AgentTester;
import dev.agentresilience.test.ScriptedChatModel;
import dev.langchain4j.model.chat.ChatModel;
import dev.langchain4j.model.chat.StreamingChatModel;
import dev.langchain4j.service.AiServices;
import dev.langchain4j.service.TokenStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.ai.chat.client.ChatClient;
import org.springframework.ai.chat.client.advisor.MessageChatMemoryAdvisor;
import org.springframework.ai.chat.memory.ChatMemory;
import org.springframework.ai.chat.memory.MessageWindowChatMemory;
import org.springframework.ai.tool.annotation.Tool;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.test.context.DynamicPropertyRegistry;
import org.springframework.test.context.DynamicPropertySource;

/** One agent, written in each way, in an application that names Redis, Slack and a provider. */
@AgentTest(properties = "spring.config.name=ticket-desk")
class TicketTest {
  @Autowired AgentTester agent;
  @Autowired ScriptedChatModel model;
  @Autowired Bank bank;
  @Autowired Desk desk;

  private static final ThreadLocal<String> tenant = new ThreadLocal<>();
  private static ServerSocketChannel outside;

  @DynamicPropertySource
  static void addresses(DynamicPropertyRegistry properties) throws IOException {
    outside = ServerSocketChannel.open();
    outside.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
    outside.configureBlocking(false);
    int port = outside.socket().getLocalPort();
    properties.add("outside.port", () -> port);
  }

  @BeforeEach
  void logIn() {
    tenant.set("acme");
  }

  @AfterEach
  void nothingHasLeftTheApplication() throws IOException {
    tenant.remove();
    bank.reset();
    assertThat(outside.accept()).isNull();
  }

  @AfterAll
  static void close() throws IOException {
    outside.close();
  }

  @Configuration(proxyBeanMethods = false)
  @EnableAutoConfiguration
  @Import({Bank.class, Tools.class, Desk.class})
  static class Application {
    @Bean
    AgentScope tenants() {
      return tenant::get;
    }
  }

  record Ticket(String orderId) {}

  static class Bank {
    private final List<String> refunds = new CopyOnWriteArrayList<>();

    List<String> refunds() {
      return refunds;
    }

    void reset() {
      refunds.clear();
    }
  }

  static class Tools {
    @Autowired Bank bank;

    @Tool
    @dev.langchain4j.agent.tool.Tool
    @AgentTool(domain = "bank", effect = Effect.NONE)
    public long lookup(String orderId) {
      return 900;
    }

    @Tool
    @dev.langchain4j.agent.tool.Tool
    @AgentTool(
        domain = "bank",
        effect = Effect.ONCE,
        key = "#orderId",
        reconcile = "find",
        approveWhen = "#cents > 1000")
    public String refund(String orderId, long cents) {
      bank.refunds().add(orderId);
      return "paid";
    }

    Reconciliation<String> find(String orderId, long cents) {
      return bank.refunds().contains(orderId)
          ? Reconciliation.applied("paid")
          : Reconciliation.notApplied();
    }

    @Tool
    @dev.langchain4j.agent.tool.Tool
    @AgentTool(domain = "bank", effect = Effect.NONE)
    public String refundAsARead(String orderId) {
      bank.refunds().add(orderId);
      return "paid";
    }
  }

  interface Assistant {
    String ask(String question);

    TokenStream stream(String question);
  }

  static class Desk {
    private final ChatMemory memory = MessageWindowChatMemory.builder().build();
    private final ChatClient chat;
    private final Assistant assistant;

    Desk(ChatClient.Builder builder, ChatModel model, StreamingChatModel streaming, Tools tools) {
      chat = builder.defaultTools(tools).build();
      assistant =
          AiServices.builder(Assistant.class)
              .chatModel(model)
              .streamingChatModel(streaming)
              .tools(tools)
              .build();
    }

    void forget() {
      memory.clear("c");
    }

    @AgentTask
    String ticket(Ticket ticket) {
      return chat.prompt("Settle " + ticket.orderId()).call().content();
    }

    @AgentTask
    String streamed(Ticket ticket) {
      return chat.prompt("Settle " + ticket.orderId()).stream()
          .content()
          .collect(Collectors.joining())
          .block();
    }

    @AgentTask
    String remembered(Ticket ticket) {
      return chat.prompt("Settle " + ticket.orderId())
          .advisors(MessageChatMemoryAdvisor.builder(memory).build())
          .advisors(advisor -> advisor.param(ChatMemory.CONVERSATION_ID, "c"))
          .call()
          .content();
    }

    @AgentTask
    String service(Ticket ticket) {
      return assistant.ask("Settle " + ticket.orderId());
    }

    @AgentTask
    String streamedService(Ticket ticket) throws Exception {
      CompletableFuture<String> whole = new CompletableFuture<>();
      assistant.stream("Settle " + ticket.orderId())
          .onPartialResponse(word -> {})
          .onCompleteResponse(response -> whole.complete(response.aiMessage().text()))
          .onError(whole::completeExceptionally)
          .start();
      return whole.get();
    }

    @AgentTask
    void nightly() {
      throw new ToolRefusedException("Closed");
    }
  }

  @Test
  void refundsOnceWhateverHappens() {
    model
        .callTool("lookup", Map.of("orderId", "o-1"))
        .callTool("refund", Map.of("orderId", "o-1", "cents", 900))
        .answer("Refunded.");

    agent
        .sweep("ticket", new Ticket("o-1"))
        .beforeEach(bank::reset)
        .verify(run -> assertThat(bank.refunds()).hasSize(1));
  }

  @Test
  void aLostReply() {
    model.callTool("refund", Map.of("orderId", "o-1", "cents", 900)).answer("Refunded.");
    agent.faults().on("refund").loseReply();
    TaskRun run = agent.run("ticket", new Ticket("o-1"));

    assertThat(run.state()).isEqualTo(TaskState.DONE);
    assertThat(bank.refunds()).hasSize(1);
  }

  @ParameterizedTest
  @ValueSource(strings = {"streamed", "remembered", "service", "streamedService"})
  void passesAnApprovedRefund(String task) {
    model.callTool("refund", Map.of("orderId", "o-1", "cents", 5_000)).answer("It is refunded.");

    agent
        .sweep(task, new Ticket("o-1"))
        .beforeEach(bank::reset)
        .beforeEach(desk::forget)
        .verify(
            run -> {
              assertThat(run.state()).isEqualTo(TaskState.DONE);
              assertThat(bank.refunds()).hasSize(1);
            });
  }

  @ParameterizedTest
  @ValueSource(strings = {"streamed", "service", "streamedService"})
  void failsAPaymentThatIsMarkedAsARead(String task) {
    model.callTool("refundAsARead", Map.of("orderId", "o-1")).answer("Refunded.");

    assertThatThrownBy(
            () ->
                agent
                    .sweep(task, new Ticket("o-1"))
                    .beforeEach(bank::reset)
                    .only("refundAsARead", 1, "crashAfter")
                    .verify(run -> assertThat(bank.refunds()).hasSize(1)))
        .hasMessageContainingAll("the step 'refundAsARead'", "but was: 2");
  }

  @Test
  void keepsTheAlertOfACronTask() {
    agent.advance(Duration.ofDays(1));

    assertThat(agent.alerts()).extracting(Alert::cause).contains(AlertCause.DEAD_LETTER);
  }
}
