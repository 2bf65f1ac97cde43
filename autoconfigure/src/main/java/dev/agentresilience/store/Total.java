package dev.agentresilience.store;

import dev.agentresilience.store.RecordStore.RecordKey;
import dev.agentresilience.store.RecordStore.StoredRecord;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Money that is spent, and money that is reserved. Its record is changed by the store itself, in
 * {@link RecordStore#add}, so its text has a fixed form and is never encrypted.
 */
public record Total(BigDecimal spent, BigDecimal reserved) {

  public static final String KIND = "total";

  /** The list that holds every total. */
  public static final String LIST = "totals";

  /** That of every total, whatever has been added to it. */
  public static final String REVISION = "total";

  /** Holds one token at a price for a million that has six decimals. */
  public static final int DECIMALS = 12;

  /** The stored text, as a regular expression that Java and PostgreSQL read alike. */
  public static final String FORM =
      "^[{]\"v\":1,\"spent\":([0-9]+[.][0-9]{12}),\"reserved\":([0-9]+[.][0-9]{12})[}]$";

  public static final Total ZERO = new Total(BigDecimal.ZERO, BigDecimal.ZERO);

  private static final Pattern STORED = Pattern.compile(FORM);

  public Total {
    spent = rounded(spent);
    reserved = rounded(reserved);
  }

  public static BigDecimal rounded(BigDecimal amount) {
    return amount.setScale(DECIMALS, RoundingMode.HALF_UP);
  }

  /** An amount as a person would write it: 20 and 2.5, with no padding and no exponent. */
  public static BigDecimal plain(BigDecimal amount) {
    BigDecimal stripped = amount.stripTrailingZeros();
    return stripped.setScale(Math.max(0, stripped.scale()));
  }

  public static RecordKey key(String id) {
    return new RecordKey(KIND, id);
  }

  public static Total of(@Nullable StoredRecord record) {
    return parse(record == null ? null : record.json());
  }

  /**
   * Zero for null.
   *
   * @throws IllegalStateException if it is damaged or of a newer version
   */
  public static Total parse(@Nullable String json) {
    if (json == null) {
      return ZERO;
    }
    Matcher amounts = STORED.matcher(json);
    if (!amounts.matches()) {
      throw new IllegalStateException(
          "The total record is damaged, or of a newer version. Use a process of that version.");
    }
    return new Total(new BigDecimal(amounts.group(1)), new BigDecimal(amounts.group(2)));
  }

  public String json() {
    return "{\"v\":1,\"spent\":%s,\"reserved\":%s}"
        .formatted(spent.toPlainString(), reserved.toPlainString());
  }

  /** Neither part goes below zero, as it would where a total has expired before a settlement. */
  public Total plus(Total change) {
    return new Total(
        spent.add(change.spent).max(BigDecimal.ZERO),
        reserved.add(change.reserved).max(BigDecimal.ZERO));
  }

  public BigDecimal sum() {
    return spent.add(reserved);
  }
}
