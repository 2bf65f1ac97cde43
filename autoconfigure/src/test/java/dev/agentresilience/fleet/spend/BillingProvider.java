package dev.agentresilience.fleet.spend;

import dev.agentresilience.testing.ModelProvider;
import dev.agentresilience.testing.ModelReply;
import java.io.IOException;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A provider that bills each request as it arrives, whether or not its caller lives to read the
 * answer. It counts in billionths, with none of the library's arithmetic.
 */
public final class BillingProvider implements AutoCloseable {

  static final List<String> PRICES =
      List.of(
          "prices.claude.input=1",
          "prices.claude.output=5",
          "prices.claude.cache-read=0.10",
          "prices.claude.cache-write=1.25",
          "prices.gpt.input=1.1",
          "prices.gpt.output=4.4",
          "prices.gpt.cache-read=0.275");

  public static final int MOST_OUTPUT = 1_000;

  /** What the library estimates for a {@link #prompt}. */
  private static final int ESTIMATED_INPUT = 400;

  private static final int MOST_ERROR = 40;

  /** The most by which one request's input can cost more than its estimate. */
  public static final BigDecimal MOST_INPUT_ERROR = BigDecimal.valueOf(MOST_ERROR * 1_250L, 9);

  private static final Pattern PAYER = Pattern.compile("payer=([\\w-]+)/([\\w-]+) ");

  public final ModelProvider provider = new ModelProvider();
  private final Map<String, Long> billionths = new ConcurrentHashMap<>();
  private final Random random = new Random(15);

  /** Each answer takes as long as the function says for the account. */
  public BillingProvider(Function<String, Duration> latency) {
    provider.always(
        request -> {
          Matcher payer = PAYER.matcher(request.body());
          if (!payer.find()) {
            return ModelReply.error(400);
          }
          int prompt = ESTIMATED_INPUT - MOST_ERROR + random.nextInt(2 * MOST_ERROR + 1);
          int reads = random.nextInt(prompt / 2);
          int writes = request.isAnthropic() ? random.nextInt(prompt / 2) : 0;
          int fresh = prompt - reads - writes;
          int output = 400 + random.nextInt(MOST_OUTPUT - 399);
          long cost =
              request.isAnthropic()
                  ? fresh * 1_000L + reads * 100L + writes * 1_250L + output * 5_000L
                  : fresh * 1_100L + reads * 275L + output * 4_400L;
          billionths.merge(payer.group(1), cost, Long::sum);
          billionths.merge(payer.group(1) + "/" + payer.group(2), cost, Long::sum);
          LockSupport.parkNanos(latency.apply(payer.group(1)).toNanos());
          return ModelReply.text("Yes").usage(fresh, output).cache(reads, writes);
        });
  }

  public static String prompt(String account, String tenant) {
    String payer = "payer=" + account + "/" + tenant + " ";
    return payer + "x".repeat(4 * ESTIMATED_INPUT - payer.length());
  }

  /** Of an account, or of {@code account/tenant}. */
  public BigDecimal bill(String payer) {
    return BigDecimal.valueOf(billionths.getOrDefault(payer, 0L), 9);
  }

  @Override
  public void close() throws IOException {
    provider.close();
  }
}
