package dev.agentresilience.benchmark;

import dev.agentresilience.AgentRun;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.ModelProvider;
import dev.agentresilience.testing.ModelReply;
import dev.agentresilience.testing.PostgresServer;
import dev.agentresilience.testing.RedisServer;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;
import java.util.stream.Collectors;
import org.springframework.ai.chat.client.ChatClient;
import org.springframework.ai.model.anthropic.autoconfigure.AnthropicChatAutoConfiguration;
import org.springframework.ai.model.chat.client.autoconfigure.ChatClientAutoConfiguration;
import org.springframework.ai.model.tool.autoconfigure.ToolCallingAutoConfiguration;
import org.springframework.ai.tool.annotation.Tool;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.logging.LogLevel;
import org.springframework.boot.logging.LoggingSystem;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/**
 * What a conversation stores and how long it takes to resume, beside one of a tenth of its turns.
 * Arguments: turns, the bytes of each answer's text and of each result, timed resumes.
 */
public final class JournalGrowth {
  private static final String REDIS_RECORDS =
      """
      local sum = 0
      for _, key in ipairs(redis.call('KEYS', '*')) do
        local type = redis.call('TYPE', key).ok
        if type == 'string' then sum = sum + #key + redis.call('STRLEN', key) end
        if type == 'hash' then
          for _, part in ipairs(redis.call('HGETALL', key)) do sum = sum + #part end
        end
      end
      return sum
      """;

  private static final String REDIS_MEMORY =
      "local sum = 0 for _, key in ipairs(redis.call('KEYS', '*')) do"
          + " sum = sum + redis.call('MEMORY', 'USAGE', key, 'SAMPLES', '0') end return sum";

  /** As text, so that PostgreSQL's compression takes nothing off. */
  private static final String ROWS =
      "SELECT coalesce(sum(24 + octet_length(concat(key_prefix, kind, id, revision, content,"
          + " state, group_id))), 0) FROM agent_resilience_record";

  private static final String TABLE = "SELECT pg_total_relation_size('agent_resilience_record')";

  private final int size;
  private final int resumes;
  private final Random random = new Random(1);
  private volatile int turnsLeft;
  private volatile int requests;
  private volatile int toolCalls;
  private final AtomicLong said = new AtomicLong();

  private JournalGrowth(int size, int resumes) {
    this.size = size;
    this.resumes = resumes;
  }

  public static void main(String[] args) throws IOException {
    int turns = args.length > 0 ? Integer.parseInt(args[0]) : 1_000;
    int size = args.length > 1 ? Integer.parseInt(args[1]) : 500;
    int resumes = args.length > 2 ? Integer.parseInt(args[2]) : 15;
    LoggingSystem.get(JournalGrowth.class.getClassLoader()).setLogLevel(null, LogLevel.ERROR);
    JournalGrowth growth = new JournalGrowth(size, resumes);
    try (PostgresServer postgres = PostgresServer.start()) {
      growth.compare(
          "PostgreSQL",
          App.of(SpringAi.class)
              .settings(
                  "store.type=jdbc",
                  "store.jdbc.url=" + postgres.url(),
                  "store.jdbc.initialize-schema=always"),
          turns,
          () -> Long.parseLong(postgres.execute(ROWS)),
          () -> Long.parseLong(postgres.execute(TABLE)));
    }
    try (RedisServer redis = RedisServer.start()) {
      growth.compare(
          "Redis",
          App.of(SpringAi.class)
              .bean(RedisConnectionFactory.class, redis.connectionFactory())
              .settings("store.type=redis"),
          turns,
          () -> Long.parseLong(redis.command("EVAL", REDIS_RECORDS, "0")),
          () -> Long.parseLong(redis.command("EVAL", REDIS_MEMORY, "0")));
    }
    System.exit(0);
  }

  private void compare(
      String title, App store, int most, LongSupplier stored, LongSupplier occupied)
      throws IOException {
    try (ModelProvider model = new ModelProvider().always(request -> answer());
        App app =
            store
                .properties(model.properties())
                .properties(
                    "spring.ai.tools.limits.max-calls-per-tool-default=-1",
                    "spring.ai.tools.limits.max-total-tool-calls=-1")
                .settings("store.key-prefix=growth", "store.timeout=30s")
                .startConnected()) {
      ChatClient chat = app.get(ChatClient.Builder.class).build();
      List<Integer> lengths = List.of(most / 10, most);
      long[] bytes = new long[2];
      long[] room = new long[2];
      long[] content = new long[2];
      String[] lastAnswers = new String[2];
      for (int i = 0; i < 2; i++) {
        long before = stored.getAsLong();
        long roomBefore = occupied.getAsLong();
        said.set(0);
        turnsLeft = lengths.get(i);
        lastAnswers[i] = ask(app, chat, i);
        bytes[i] = stored.getAsLong() - before;
        room[i] = occupied.getAsLong() - roomBefore;
        content[i] = said.get();
      }
      int contacts = requests + toolCalls;
      // The first half only warms up.
      double[][] millis = new double[2][resumes];
      for (int round = -resumes; round < resumes; round++) {
        for (int i = 0; i < 2; i++) {
          long began = System.nanoTime();
          String answer = ask(app, chat, i);
          millis[i][Math.max(0, round)] = (System.nanoTime() - began) / 1e6;
          if (!answer.equals(lastAnswers[i]) || requests + toolCalls != contacts) {
            throw new IllegalStateException("A resume was no replay");
          }
        }
      }
      System.out.printf("%n%s%n", title);
      for (int i = 0; i < 2; i++) {
        Arrays.sort(millis[i]);
        int steps = 2 * lengths.get(i) - 1;
        long allowed = content[i] * 3 / 2 + 300L * steps;
        System.out.printf(
            Locale.ROOT,
            "  %,d turns: %,d bytes of answers and results, %,d stored (%d more a step), %,d allowed:"
                + " %s; %,d with the server's indexes and overhead; resumed in %.1f ms%n",
            lengths.get(i),
            content[i],
            bytes[i],
            (bytes[i] - content[i]) / steps,
            allowed,
            bytes[i] <= allowed ? "met" : "MISSED",
            room[i],
            millis[i][resumes / 2]);
      }
      System.out.printf(
          Locale.ROOT,
          "  ten times the turns: %.1f times the bytes, %.1f times the time%n",
          (double) bytes[1] / bytes[0],
          millis[1][resumes / 2] / millis[0][resumes / 2]);
    }
  }

  /** Each opening of the run reads it from the store, as another process would. */
  private String ask(App app, ChatClient chat, int run) {
    try (AgentRun ignored = app.resilience().openDurableRun("run-" + run)) {
      return chat.prompt("Read every page").tools(this).call().content();
    }
  }

  private synchronized ModelReply answer() {
    requests++;
    ModelReply reply = ModelReply.text(words());
    if (--turnsLeft <= 0) {
      return reply;
    }
    String arguments = "{\"page\":" + turnsLeft + "}";
    said.addAndGet("read".length() + arguments.length());
    return reply.andToolCall("read", arguments);
  }

  @Tool
  public synchronized String read(int page) {
    toolCalls++;
    return words();
  }

  private String words() {
    said.addAndGet(size);
    return random
        .ints(size, 'a', 'z' + 1)
        .mapToObj(Character::toString)
        .collect(Collectors.joining());
  }

  @ImportAutoConfiguration({
    AnthropicChatAutoConfiguration.class,
    ToolCallingAutoConfiguration.class,
    ChatClientAutoConfiguration.class
  })
  static class SpringAi {}
}
