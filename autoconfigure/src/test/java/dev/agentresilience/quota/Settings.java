package dev.agentresilience.quota;

import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/** Builds {@link QuotaSettings} from rates as they are written in YAML. */
public final class Settings {

  private List<Rate> requests = List.of();
  private List<Rate> input = List.of();
  private List<Rate> output = List.of();
  private List<Rate> tokens = List.of();
  private long outputReserve;
  private Duration maxWait = Duration.ofDays(30);
  private Duration maxCooldown = Duration.ofMinutes(5);

  public static Settings none() {
    return new Settings();
  }

  public static Settings requests(String... rates) {
    return none().andRequests(rates);
  }

  public static Settings tokens(String... rates) {
    Settings settings = none();
    settings.tokens = parse(rates);
    return settings;
  }

  public Settings andRequests(String... rates) {
    requests = parse(rates);
    return this;
  }

  Settings input(String... rates) {
    input = parse(rates);
    return this;
  }

  Settings output(String... rates) {
    output = parse(rates);
    return this;
  }

  Settings outputReserve(long reserve) {
    outputReserve = reserve;
    return this;
  }

  Settings maxWait(Duration longest) {
    maxWait = longest;
    return this;
  }

  Settings maxCooldown(Duration longest) {
    maxCooldown = longest;
    return this;
  }

  public QuotaSettings build() {
    return new QuotaSettings(requests, input, output, tokens, outputReserve, maxWait, maxCooldown);
  }

  private static List<Rate> parse(String... rates) {
    return Stream.of(rates)
        .map(rate -> rate.split("/", 2))
        .map(
            parts ->
                new Rate(
                    Long.parseLong(parts[0]),
                    org.springframework.boot.convert.DurationStyle.detectAndParse(
                        parts[1].length() == 1 ? "1" + parts[1] : parts[1])))
        .toList();
  }
}
