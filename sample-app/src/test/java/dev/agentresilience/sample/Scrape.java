package dev.agentresilience.sample;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The series in Prometheus's text format, and what a PromQL query would not find among them. */
final class Scrape {
  private static final Pattern SERIES = Pattern.compile("(?m)^(\\w+)(?:\\{(.*)})? ");
  private static final Pattern LABEL = Pattern.compile("(\\w+)(=~|!=|!~|=)\"([^\"]*)\"");
  private static final Pattern GROUPING = Pattern.compile("\\w+ by \\(([^)]*)\\)");
  private static final Pattern KEYWORD = Pattern.compile("\\b(?:and|or|unless|offset)\\b");

  /** A name that no bracket follows, as one would a function's. */
  private static final Pattern SELECTOR =
      Pattern.compile("(?<![\\w$])([a-zA-Z_]\\w*+)(?!\\()(?:\\{([^}]*)})?");

  /** Prometheus adds this one itself. */
  private static final String JOB = "job";

  private final Map<String, List<Map<String, String>>> labelsByMetric = new HashMap<>();

  Scrape(String text) {
    for (MatchResult series : all(SERIES, text)) {
      Map<String, String> labels = new HashMap<>(Map.of(JOB, "sample"));
      all(LABEL, series.group(2)).forEach(label -> labels.put(label.group(1), label.group(3)));
      labelsByMetric.computeIfAbsent(series.group(1), name -> new ArrayList<>()).add(labels);
    }
  }

  Stream<String> missingFor(String query) {
    List<String> groupedBy =
        all(GROUPING, query).stream().flatMap(by -> Stream.of(by.group(1).split(", *"))).toList();
    String selectors = KEYWORD.matcher(GROUPING.matcher(query).replaceAll("")).replaceAll("");
    return all(SELECTOR, selectors).stream()
        .flatMap(selector -> missingOf(selector.group(1), selector.group(2), groupedBy));
  }

  private Stream<String> missingOf(String metric, String matchers, List<String> groupedBy) {
    List<Map<String, String>> series = labelsByMetric.get(metric);
    if (series == null) {
      return Stream.of(metric);
    }
    List<Map.Entry<String, String>> wanted = new ArrayList<>();
    groupedBy.forEach(label -> wanted.add(Map.entry(label, ".+")));
    for (MatchResult matcher : all(LABEL, matchers)) {
      for (String value : matcher.group(3).split("\\|", -1)) {
        wanted.add(Map.entry(matcher.group(1), value.replaceAll("\\$\\w+", ".+")));
      }
    }
    return wanted.stream()
        .filter(
            label ->
                series.stream()
                    .noneMatch(
                        has -> has.getOrDefault(label.getKey(), "").matches(label.getValue())))
        .map(label -> metric + "{" + label + "}");
  }

  private static List<MatchResult> all(Pattern pattern, String text) {
    return text == null ? List.of() : pattern.matcher(text).results().toList();
  }
}
