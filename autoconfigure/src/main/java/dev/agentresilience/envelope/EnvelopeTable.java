package dev.agentresilience.envelope;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.springframework.format.annotation.DurationFormat;
import org.springframework.format.datetime.standard.DurationFormatterUtils;

/** The envelope as text in columns. */
final class EnvelopeTable {

  private static final List<String> HEADINGS =
      List.of("domain", "owner", "worst case", "in outage", "time", "layers");

  private EnvelopeTable() {}

  static String of(List<DomainEnvelope> domains) {
    List<List<String>> rows = new ArrayList<>();
    rows.add(HEADINGS);
    for (DomainEnvelope entry : domains) {
      rows.add(
          List.of(
              entry.domain(),
              Objects.requireNonNullElse(entry.owner(), "-"),
              entry.worstCase().toString(),
              entry.inOutage().toString(),
              DurationFormatterUtils.print(entry.worstCaseTime(), DurationFormat.Style.COMPOSITE),
              layers(entry)));
    }
    String format =
        IntStream.range(0, HEADINGS.size() - 1)
            .map(column -> rows.stream().mapToInt(row -> row.get(column).length()).max().orElse(0))
            .mapToObj(width -> "%-" + (width + 2) + "s")
            .collect(Collectors.joining("", "", "%s"));
    return rows.stream()
        .map(row -> format.formatted(row.toArray()))
        .collect(Collectors.joining("\n"));
  }

  static String layers(DomainEnvelope entry) {
    String own =
        entry.layers().stream()
            .map(layer -> layer.name() + " " + layer.attempts())
            .collect(Collectors.joining(" x "));
    return entry.calls().isEmpty() ? own : own + " -> " + String.join(", ", entry.calls());
  }
}
