package dev.agentresilience.sample.agent;

import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;

/** A supplier's offer. Its id is the key of the order, so one quote is ordered once. */
public record Quote(String id, List<Line> lines) {
  private static final int MAX_LINES = 20;
  private static final long LARGE_ABOVE_CENTS = 250_000;
  private static final Pattern CODE = Pattern.compile("[A-Za-z0-9-]{1,40}");

  public Quote {
    requireCode("id", id);
    Assert.isTrue(
        lines != null && !lines.isEmpty() && lines.size() <= MAX_LINES,
        "A quote has 1 to " + MAX_LINES + " lines");
    Assert.noNullElements(lines, "A line must not be null");
    Assert.isTrue(
        lines.stream().map(Line::sku).distinct().count() == lines.size(),
        "Each sku may appear once");
    lines = List.copyOf(lines);
  }

  /** Whether a person must approve its order. The sum is a double so that it cannot overflow. */
  public boolean large() {
    return lines.stream().mapToDouble(line -> (double) line.quantity() * line.cents()).sum()
        > LARGE_ABOVE_CENTS;
  }

  /** One article, at a price in cents for each unit. */
  public record Line(String sku, int quantity, long cents) {
    public Line {
      requireCode("sku", sku);
      Assert.isTrue(quantity > 0, "The quantity must be above 0");
      Assert.isTrue(cents > 0, "The cents must be above 0");
    }
  }

  private static void requireCode(String field, @Nullable String code) {
    Assert.isTrue(
        code != null && CODE.matcher(code).matches(),
        "The " + field + " must be 1 to 40 letters, digits or dashes");
  }
}
