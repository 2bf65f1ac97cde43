package dev.agentresilience.fleet;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** One way to charge a key once. Every worker offers all of them, so a fault hits all alike. */
record Variant(Store store, Guard guard, Style style) {

  enum Store {
    REDIS,
    JDBC
  }

  enum Guard {
    ONCE,
    /** {@code ONCE} with a reconcile method. */
    RECONCILED,
    KEYED,
    /** No tool, but {@link Recipe}. */
    RECIPE
  }

  enum Style {
    BLOCKING,
    FUTURE,
    MONO
  }

  static final Variant RECIPE = new Variant(Store.REDIS, Guard.RECIPE, Style.BLOCKING);
  static final List<Variant> OURS = ours();
  static final List<Variant> ALL = Stream.concat(OURS.stream(), Stream.of(RECIPE)).toList();

  private static List<Variant> ours() {
    List<Variant> all = new ArrayList<>();
    for (Store store : Store.values()) {
      for (Guard guard : List.of(Guard.ONCE, Guard.RECONCILED, Guard.KEYED)) {
        Stream.of(Style.values()).forEach(style -> all.add(new Variant(store, guard, style)));
      }
    }
    return List.copyOf(all);
  }

  static List<Variant> on(SoakStores stores) {
    return ALL.stream()
        .filter(one -> stores.types().contains(one.store.name().toLowerCase(Locale.ROOT)))
        .toList();
  }

  static Variant named(String name) {
    return ALL.stream().filter(one -> one.toString().equals(name)).findFirst().orElseThrow();
  }

  /** Whether it can end the doubt about a lost reply without a person. */
  boolean endsDoubt() {
    return guard == Guard.RECONCILED || guard == Guard.KEYED;
  }

  /** Each variant has its own entries in the ledger. */
  String key(String operation) {
    return this + "/" + operation;
  }

  @Override
  public String toString() {
    return (store + "-" + guard + "-" + style).toLowerCase(Locale.ROOT);
  }
}
