package dev.agentresilience.fleet;

import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** The counts of a soak, for each variant. */
public final class Tally {

  /** Each operation has one of the first five; the rest count what befell its calls. */
  enum Row {
    APPLIED_ONCE,
    UNKNOWN_AND_APPLIED,
    UNKNOWN_AND_NOT_APPLIED,
    DUPLICATED,
    LOST,
    CALLS,
    CALLS_CUT_BY_A_KILL,
    CALLS_REJECTED_FOR_THE_STORE,
    CALLS_ENDED_OTHERWISE,
    HELD_FOR_A_FAULT,
    DROPPED_REPLIES,
    DROPPED_REQUESTS
  }

  private final List<Variant> variants;
  private final Map<Row, Map<Variant, Integer>> counts = new EnumMap<>(Row.class);
  private final Map<Fault.Kind, Integer> delivered = new EnumMap<>(Fault.Kind.class);
  private final Map<String, Integer> otherEndings = new TreeMap<>();
  private final List<String> breaches = new ArrayList<>();

  Tally(List<Variant> variants) {
    this.variants = variants;
  }

  synchronized void add(Row row, Variant variant) {
    counts.computeIfAbsent(row, first -> new HashMap<>()).merge(variant, 1, Integer::sum);
  }

  /** Keeps the reason too, so that no count is left to explain. */
  synchronized void addOtherEnding(Variant variant, Answer answer) {
    add(Row.CALLS_ENDED_OTHERWISE, variant);
    otherEndings.merge(variant + " " + answer.text().replaceAll("\\d+", "#"), 1, Integer::sum);
  }

  synchronized int get(Row row, Variant variant) {
    return counts.getOrDefault(row, Map.of()).getOrDefault(variant, 0);
  }

  synchronized void addDelivered(Fault.Kind kind) {
    delivered.merge(kind, 1, Integer::sum);
  }

  synchronized Map<Fault.Kind, Integer> delivered() {
    return Map.copyOf(delivered);
  }

  /**
   * Judges one operation.
   *
   * @param entries the receipts in the ledger
   * @param told every receipt that a caller was given
   * @param listed whether {@code Outcomes} lists it
   * @param last the answer to a call made after all faults
   */
  synchronized void judge(
      Variant variant,
      String key,
      List<String> entries,
      Set<String> told,
      boolean listed,
      Answer last) {
    Row verdict = verdict(entries, told, listed, last);
    add(verdict, variant);
    boolean allowed =
        verdict == Row.APPLIED_ONCE
            || (verdict != Row.DUPLICATED && verdict != Row.LOST && !variant.endsDoubt());
    if (!allowed && !variant.equals(Variant.RECIPE)) {
      breaches.add(
          "%s: %s, ledger %s, told %s, last %s".formatted(key, verdict, entries, told, last));
    }
  }

  private static Row verdict(List<String> entries, Set<String> told, boolean listed, Answer last) {
    if (entries.size() > 1) {
      return Row.DUPLICATED;
    }
    if (!entries.containsAll(told)) {
      return Row.LOST;
    }
    if (listed) {
      return entries.isEmpty() ? Row.UNKNOWN_AND_NOT_APPLIED : Row.UNKNOWN_AND_APPLIED;
    }
    return entries.size() == 1 && last.equals(Answer.result(entries.get(0)))
        ? Row.APPLIED_ONCE
        : Row.LOST;
  }

  /**
   * The library's operations that were duplicated, lost, or left unknown despite a reconcile or a
   * key.
   */
  public synchronized List<String> breaches() {
    return List.copyOf(breaches);
  }

  @Override
  public synchronized String toString() {
    StringBuilder table = new StringBuilder(" ".repeat(28));
    for (Row row : Row.values()) {
      table.append("  ").append(words(row));
    }
    for (Variant variant : variants) {
      table.append("%n%-28s".formatted(variant));
      for (Row row : Row.values()) {
        String count = Integer.toString(get(row, variant));
        table
            .append(" ".repeat(Math.max(1, 2 + words(row).length() - count.length())))
            .append(count);
      }
    }
    otherEndings.forEach(
        (ending, count) -> table.append("%n%d times: %s".formatted(count, ending)));
    delivered.forEach(
        (kind, count) -> table.append("%ndelivered: %s %d".formatted(words(kind), count)));
    return table.toString();
  }

  private static String words(Enum<?> name) {
    return name.name().toLowerCase(Locale.ROOT).replace('_', ' ');
  }
}
