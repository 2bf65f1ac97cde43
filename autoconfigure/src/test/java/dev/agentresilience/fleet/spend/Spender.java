package dev.agentresilience.fleet.spend;

import dev.agentresilience.AgentScope;
import dev.agentresilience.CallRejectedException;
import dev.agentresilience.RejectionReason;
import dev.agentresilience.Spending;
import dev.agentresilience.fleet.TaskApplication;
import dev.langchain4j.model.anthropic.AnthropicChatModel;
import dev.langchain4j.model.chat.ChatModel;
import dev.langchain4j.model.openai.OpenAiChatModel;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;

/**
 * An application on one store whose callers ask a {@link BillingProvider} until the money is gone.
 * Tenants whose names begin with "claude" use Anthropic's protocol, and the others OpenAI's. What
 * comes before a dash is the tenant's plan.
 */
public final class Spender implements AutoCloseable {

  public static final int CALLERS = 50;

  private static final ThreadLocal<String> TENANT = new ThreadLocal<>();

  private final ConfigurableApplicationContext context;
  private final String account;

  /** The account is the key prefix, and what the provider bills. */
  public Spender(String store, String account, List<String> properties) {
    this.account = account;
    Stream<String> own =
        Stream.concat(BillingProvider.PRICES.stream(), Stream.of("store.key-prefix=" + account))
            .map(setting -> "agent.resilience." + setting);
    context =
        TaskApplication.start(
            store, Stream.concat(own, properties.stream()).toArray(String[]::new), Models.class);
  }

  /**
   * A child JVM. Its arguments are the stores, joined by commas, and then properties. Each line of
   * its input names tenants for its callers, and is answered once all have been refused.
   */
  public static void main(String[] args) throws IOException {
    List<String> properties = Arrays.asList(args).subList(1, args.length);
    List<Spender> spenders =
        Stream.of(args[0].split(",", -1))
            .map(store -> new Spender(store, store, properties))
            .toList();
    System.out.println("ready");
    BufferedReader lines =
        new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line = lines.readLine(); line != null; line = lines.readLine()) {
      String[] tenants = line.split(" ", -1);
      spenders.stream()
          .map(each -> each.spendAll(CALLERS, caller -> tenants[caller % tenants.length]))
          .toList()
          .forEach(CompletableFuture::join);
      // Waits for this process's settlements.
      spenders.forEach(each -> each.spending().thisMonth(null));
      System.out.println("done");
    }
    System.exit(0);
  }

  public Spending spending() {
    return get(Spending.class);
  }

  public <T> T get(Class<T> type) {
    return context.getBean(type);
  }

  public void ask(String tenant) {
    TENANT.set(tenant);
    context
        .getBean(tenant.startsWith("claude") ? "claude" : "gpt", ChatModel.class)
        .chat(BillingProvider.prompt(account, tenant));
  }

  /** Ends when each caller has been told to wait for the next period. */
  public CompletableFuture<?> spendAll(int callers, IntFunction<String> tenantOf) {
    return CompletableFuture.allOf(
        IntStream.range(0, callers)
            .mapToObj(
                caller ->
                    CompletableFuture.runAsync(
                        () -> spend(tenantOf.apply(caller)), work -> new Thread(work).start()))
            .toArray(CompletableFuture<?>[]::new));
  }

  private void spend(String tenant) {
    while (true) {
      try {
        ask(tenant);
      } catch (CallRejectedException rejection) {
        Duration wait = rejection.retryAfter().orElse(Duration.ofSeconds(1));
        if (rejection.reason() != RejectionReason.SPEND_LIMIT) {
          System.err.println("Rejected: " + rejection);
        } else if (wait.toSeconds() > 1) {
          return;
        }
        LockSupport.parkNanos(wait.toNanos() / 4);
      }
    }
  }

  @Override
  public void close() {
    context.close();
  }

  static class Models {

    @Bean
    ChatModel claude(@Value("${provider.url}") String url) {
      return AnthropicChatModel.builder()
          .baseUrl(url + "/v1")
          .apiKey("test")
          .modelName("claude")
          .maxTokens(BillingProvider.MOST_OUTPUT)
          .build();
    }

    @Bean
    ChatModel gpt(@Value("${provider.url}") String url) {
      return OpenAiChatModel.builder()
          .baseUrl(url + "/v1")
          .modelName("gpt")
          .maxCompletionTokens(BillingProvider.MOST_OUTPUT)
          .build();
    }

    @Bean
    AgentScope tenants() {
      return new AgentScope() {
        @Override
        public String current() {
          return TENANT.get();
        }

        @Override
        public String planOf(String scope) {
          return scope.split("-", -1)[0];
        }
      };
    }
  }
}
