package dev.agentresilience.spend;

import static dev.agentresilience.store.StoreFailures.await;
import static java.util.Objects.requireNonNull;

import dev.agentresilience.Spending;
import dev.agentresilience.spend.SpendLimit.Period;
import dev.agentresilience.store.Content;
import dev.agentresilience.store.Pages;
import dev.agentresilience.store.RecordKind;
import dev.agentresilience.store.RecordStore;
import dev.agentresilience.store.RecordStore.Cursor;
import dev.agentresilience.store.RecordStore.Query;
import dev.agentresilience.store.RecordStore.StoredRecord;
import dev.agentresilience.store.Records;
import dev.agentresilience.store.Total;
import dev.agentresilience.store.Versioned;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads what has been spent. */
public final class StoredSpending implements Spending {

  /**
   * What one tenant has spent in a period.
   *
   * @param scope null for the calls that have no tenant, or where its name could not be stored
   */
  public record Spender(@Nullable String scope, BigDecimal spent) {}

  /** A total has only the hash of its tenant, whose name is encrypted where keys are set. */
  record Name(int v, String scope) implements Versioned {

    static final RecordKind<Name> KIND = RecordKind.of("spender", Name.class, 1);
  }

  private final RecordStore store;
  private final Records<Name> names;
  private final PeriodAccounts accounts;
  private final Reservations reservations;

  StoredSpending(RecordStore store, PeriodAccounts accounts, Reservations reservations) {
    this.store = store;
    this.accounts = accounts;
    this.reservations = reservations;
    names = new Records<>(store, Name.KIND);
  }

  @Override
  public BigDecimal today(@Nullable String scope) {
    return spent(Period.DAY, scope);
  }

  @Override
  public BigDecimal thisMonth(@Nullable String scope) {
    return spent(Period.MONTH, scope);
  }

  private BigDecimal spent(Period period, @Nullable String scope) {
    return Total.plain(await(reservations.read(accounts.toRead(period, scope).id())).spent());
  }

  /** Keeps a tenant's name for as long as its total of this month. */
  void noteName(String tenant) {
    Account month = accounts.toRead(Period.MONTH, tenant);
    names.putIfAbsent(
        month.id(),
        Content.of(new Name(1, tenant))
            .listed("names", null, Duration.ZERO)
            .expiringIn(requireNonNull(month.keptFor())));
  }

  /**
   * The tenants that have spent most in the current day or month, most first. It reads a page for
   * each 1,000 tenants that have spent anything then.
   */
  public List<Spender> top(Period period, int limit) {
    await(reservations.settled());
    String group = accounts.current(period);
    Comparator<StoredRecord> mostFirst =
        Comparator.comparing(total -> Total.of(total).spent(), Comparator.reverseOrder());
    List<StoredRecord> top = List.of();
    for (List<StoredRecord> page = page(group, null);
        !page.isEmpty();
        page = page(group, Cursor.after(page.get(page.size() - 1)))) {
      top = Stream.concat(top.stream(), page.stream()).sorted(mostFirst).limit(limit).toList();
    }
    String month = accounts.current(Period.MONTH);
    return top.stream()
        .map(
            total -> {
              Name name = await(names.get(month + total.id().substring(group.length()))).value();
              return new Spender(
                  name == null ? null : name.scope(), Total.plain(Total.of(total).spent()));
            })
        .toList();
  }

  private List<StoredRecord> page(String group, @Nullable Cursor after) {
    return await(store.list(new Query(Total.KIND, Total.LIST, group, false, after, Pages.MOST)));
  }
}
