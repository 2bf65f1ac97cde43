package dev.agentresilience.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.agentresilience.store.RecordStore.Added;
import dev.agentresilience.store.RecordStore.Addition;
import dev.agentresilience.store.RecordStore.Cursor;
import dev.agentresilience.store.RecordStore.Increment;
import dev.agentresilience.store.RecordStore.Listing;
import dev.agentresilience.store.RecordStore.Query;
import dev.agentresilience.store.RecordStore.RecordKey;
import dev.agentresilience.store.RecordStore.Reply;
import dev.agentresilience.store.RecordStore.StoredRecord;
import dev.agentresilience.store.RecordStore.Write;
import dev.agentresilience.store.backend.MemoryRecordStore;
import dev.agentresilience.store.setup.Stores;
import dev.agentresilience.time.SystemTimekeeper;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What every back end must do. Each test has a kind of its own, so that they can share a store. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
public abstract class RecordStoreContract {

  public static final Duration HOUR = Duration.ofHours(1);
  private static final Duration AN_INSTANT = Duration.ofMillis(1);

  protected final SystemTimekeeper time = new SystemTimekeeper();
  private final Deque<AutoCloseable> resources = new ArrayDeque<>();
  private int kinds;
  protected RecordStore store;
  protected String kind;

  /** Starts the servers, and returns a way to open a store on them under a key prefix. */
  protected abstract Function<String, Stores> start() throws Exception;

  private Function<String, Stores> opener;

  protected <T extends AutoCloseable> T closedAtEnd(T resource) {
    resources.push(resource);
    return resource;
  }

  protected RecordStore open(String prefix) {
    Stores stores = closedAtEnd(opener.apply(prefix));
    stores.watch();
    await()
        .pollDelay(Duration.ZERO)
        .atMost(Duration.ofSeconds(60))
        .until(() -> stores.status().reachable());
    return stores.records();
  }

  @BeforeAll
  void openStore() throws Exception {
    closedAtEnd(time);
    opener = start();
    store = open("app");
  }

  @BeforeEach
  void nextKind() {
    kind = "kind" + ++kinds;
  }

  @AfterAll
  void closeAll() throws Exception {
    for (AutoCloseable resource : resources) {
      resource.close();
    }
  }

  protected RecordKey key(String id) {
    return new RecordKey(kind, id);
  }

  public static Write plain(String revision) {
    return new Write(revision, "{\"by\":\"" + revision + "\"}", null, null);
  }

  public static Write listed(String revision, String state, String group, Duration dueIn) {
    return new Write(revision, "{}", new Listing(state, group, dueIn), null);
  }

  protected List<String> ids(String state, String group, boolean dueOnly) {
    Query query = new Query(kind, state, group, dueOnly, null, 1_000);
    List<Cursor> positions = store.positions(query).join();
    List<StoredRecord> page = store.list(query).join();
    assertThat(positions).isEqualTo(page.stream().map(Cursor::after).toList());
    return page.stream().map(StoredRecord::id).toList();
  }

  protected void waitUntilStoreTimePasses(long millis) {
    await().pollInterval(Duration.ofMillis(2)).until(() -> store.now().join() > millis);
  }

  @Test
  void theClockIsTheOneThatTimesTheRecords() {
    long before = store.get(key("timed")).join().now();
    long now = store.now().join();

    assertThat(now).isBetween(before, store.get(key("timed")).join().now());
  }

  @Test
  void theFirstPutWinsAndTheSecondGetsItsRecord() {
    assertThat(store.get(key("a")).join().current()).isNull();

    Reply first = store.putIfAbsent(key("a"), plain("r1")).join();
    Reply second = store.putIfAbsent(key("a"), plain("r2")).join();

    assertThat(first.written()).isTrue();
    assertThat(first.current())
        .isEqualTo(new StoredRecord("a", "r1", "{\"by\":\"r1\"}", first.now(), 0));
    assertThat(Instant.ofEpochMilli(first.now()))
        .isBetween(Instant.now().minusSeconds(600), Instant.now().plusSeconds(600));
    assertThat(second.written()).isFalse();
    assertThat(second.current()).isEqualTo(first.current());
    Reply read = store.get(key("a")).join();
    assertThat(read.written()).isFalse();
    assertThat(read.current()).isEqualTo(first.current());
  }

  @Test
  void onlyTheExpectedRevisionReplacesOrRemovesARecord() {
    assertThat(store.compareAndSet(key("a"), "r0", plain("r1")).join())
        .extracting(Reply::written, Reply::current)
        .containsExactly(false, null);
    assertThat(store.compareAndDelete(key("a"), "r0").join().written()).isFalse();
    Reply created = store.putIfAbsent(key("a"), plain("r1")).join();
    waitUntilStoreTimePasses(created.now());

    Reply replaced = store.compareAndSet(key("a"), "r1", listed("r2", "open", null, HOUR)).join();

    StoredRecord expected =
        new StoredRecord("a", "r2", "{}", created.now(), replaced.now() + HOUR.toMillis());
    assertThat(replaced).extracting(Reply::written, Reply::current).containsExactly(true, expected);
    assertThat(store.compareAndSet(key("a"), "r1", plain("r3")).join())
        .extracting(Reply::written, Reply::current)
        .containsExactly(false, expected);
    assertThat(store.compareAndDelete(key("a"), "r1").join())
        .extracting(Reply::written, Reply::current)
        .containsExactly(false, expected);
    assertThat(store.compareAndDelete(key("a"), "r2").join())
        .extracting(Reply::written, Reply::current)
        .containsExactly(true, null);
    assertThat(store.get(key("a")).join().current()).isNull();
    assertThat(ids("open", null, false)).isEmpty();
  }

  @Test
  void aWriteDeliveredTwiceIsWrittenAndChangesNothing() {
    Write claim = listed("r1", "open", "g", HOUR);
    Reply put = store.putIfAbsent(key("a"), claim).join();
    waitUntilStoreTimePasses(put.now());
    assertThat(store.putIfAbsent(key("a"), claim).join())
        .extracting(Reply::written, Reply::current)
        .containsExactly(true, put.current());

    Write renewal = listed("r2", "open", "g", HOUR);
    Reply set = store.compareAndSet(key("a"), "r1", renewal).join();
    waitUntilStoreTimePasses(set.now());
    for (String expected : List.of("r1", "r2")) {
      assertThat(store.compareAndSet(key("a"), expected, renewal).join())
          .extracting(Reply::written, Reply::current)
          .containsExactly(true, set.current());
    }
    assertThat(ids("open", "g", false)).containsExactly("a");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void anExpiredRecordDoesNotExist(boolean isListed) {
    Listing listing = isListed ? new Listing("open", "g", Duration.ZERO) : null;
    long last = 0;
    for (String id : List.of("read", "set", "deleted", "put", "listed")) {
      last = store.putIfAbsent(key(id), new Write("r1", "{}", listing, AN_INSTANT)).join().now();
    }
    store.putIfAbsent(key("kept"), new Write("r1", "{}", listing, HOUR)).join();
    waitUntilStoreTimePasses(last + 2);

    assertThat(store.get(key("read")).join().current()).isNull();
    assertThat(store.compareAndSet(key("set"), "r1", plain("r2")).join())
        .extracting(Reply::written, Reply::current)
        .containsExactly(false, null);
    assertThat(store.compareAndDelete(key("deleted"), "r1").join().written()).isFalse();
    Reply again = store.putIfAbsent(key("put"), plain("r2")).join();
    assertThat(again.written()).isTrue();
    assertThat(store.get(key("put")).join().current().createdAt()).isEqualTo(again.now());
    assertThat(store.get(key("kept")).join().current()).isNotNull();
    assertThat(ids("open", null, false)).isEqualTo(isListed ? List.of("kept") : List.of());
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aWriteWithoutExpiryEndsTheEarlierOne(boolean isListed) {
    Listing listing = isListed ? new Listing("open", null, Duration.ZERO) : null;
    // On a loaded machine the first write can expire before the second arrives.
    for (long life = 50; ; life *= 4) {
      RecordKey key = key("a" + life);
      Reply brief =
          store.putIfAbsent(key, new Write("r1", "{}", listing, Duration.ofMillis(life))).join();
      if (store.compareAndSet(key, "r1", new Write("r2", "{}", listing, null)).join().written()) {
        waitUntilStoreTimePasses(brief.now() + life + 1);
        assertThat(ids("open", null, false)).hasSize(isListed ? 1 : 0);
        assertThat(store.get(key).join().current().revision()).isEqualTo("r2");
        return;
      }
      assertThat(life).isLessThan(3_000);
    }
  }

  @Test
  void listsFollowStateGroupAndDueTime() {
    store.putIfAbsent(key("later"), listed("r", "open", "a", HOUR)).join();
    store.putIfAbsent(key("past"), listed("r", "open", "ab", HOUR.negated())).join();
    store.putIfAbsent(key("now"), listed("r", "open", null, Duration.ZERO)).join();
    store.putIfAbsent(key("other"), listed("r", "opened", "a", Duration.ZERO)).join();
    store.putIfAbsent(key("unlisted"), plain("r")).join();

    assertThat(ids("open", null, false)).containsExactly("past", "now", "later");
    assertThat(ids("open", null, true)).containsExactly("past", "now");
    assertThat(ids("open", "a", false)).containsExactly("later");
    assertThat(ids("open", "a", true)).isEmpty();

    store.compareAndSet(key("later"), "r", listed("r2", "opened", "ab", HOUR)).join();
    store.compareAndSet(key("past"), "r", plain("r2")).join();

    assertThat(ids("open", null, false)).containsExactly("now");
    assertThat(ids("open", "a", false)).isEmpty();
    assertThat(ids("open", "ab", false)).isEmpty();
    assertThat(ids("opened", "ab", false)).containsExactly("later");
  }

  @ParameterizedTest
  @ValueSource(ints = {7, 150})
  void pagesCoverAListOnceAndInOrder(int limit) {
    // Written at once, so that many share a due time and their ids decide.
    List<CompletableFuture<Reply>> puts =
        IntStream.range(0, 150)
            .mapToObj(
                n ->
                    store.putIfAbsent(
                        key("aB_-9zZ".charAt(n % 7) + "" + n),
                        listed("r", "open", "g", Duration.ofMillis(-n / 20))))
            .toList();
    List<StoredRecord> expected =
        puts.stream()
            .map(put -> put.join().current())
            .sorted(Comparator.comparingLong(StoredRecord::dueAt).thenComparing(StoredRecord::id))
            .toList();

    for (String group : Arrays.asList(null, "g")) {
      Cursor after = null;
      for (int start = 0; start < expected.size(); start += limit) {
        List<StoredRecord> page =
            store.list(new Query(kind, "open", group, false, after, limit)).join();
        assertThat(page)
            .isEqualTo(expected.subList(start, Math.min(start + limit, expected.size())));
        StoredRecord last = page.get(page.size() - 1);
        after = new Cursor(last.dueAt(), last.id());
      }
      assertThat(store.list(new Query(kind, "open", group, false, after, limit)).join()).isEmpty();
    }
  }

  @Test
  void extremeTimesKeepTheirOrder() {
    Duration forever = Duration.ofSeconds(Long.MAX_VALUE);
    store
        .putIfAbsent(key("a"), new Write("r", "{}", new Listing("open", null, forever), forever))
        .join();
    store.putIfAbsent(key("b"), listed("r", "open", null, forever.negated())).join();

    assertThat(ids("open", null, false)).containsExactly("b", "a");
    assertThat(
            store
                .list(new Query(kind, "open", null, false, new Cursor(Long.MIN_VALUE, ""), 9))
                .join())
        .hasSize(2);
    assertThat(
            store
                .list(new Query(kind, "open", null, false, new Cursor(Long.MAX_VALUE, "z"), 9))
                .join())
        .isEmpty();
  }

  @Test
  void ofManyRacingThreadsOneWinsAndTheOthersSeeItsRecord() throws Exception {
    ExecutorService threads = Executors.newFixedThreadPool(16);
    try {
      for (int round = 0; round < 15; round++) {
        RecordKey key = key("race" + round);
        String claimed =
            soleWinner(
                    threads,
                    racer -> store.putIfAbsent(key, listed("put" + racer, "open", null, HOUR)))
                .revision();
        String replaced =
            soleWinner(threads, racer -> store.compareAndSet(key, claimed, plain("set" + racer)))
                .revision();
        assertThat(soleWinner(threads, racer -> store.compareAndDelete(key, replaced))).isNull();
      }
    } finally {
      threads.shutdown();
    }
    assertThat(ids("open", null, false)).isEmpty();
  }

  private static StoredRecord soleWinner(
      ExecutorService threads, IntFunction<CompletableFuture<Reply>> move) throws Exception {
    CyclicBarrier start = new CyclicBarrier(16);
    List<Callable<Reply>> racers =
        IntStream.range(0, 16)
            .<Callable<Reply>>mapToObj(
                racer ->
                    () -> {
                      start.await();
                      return move.apply(racer).join();
                    })
            .toList();
    List<Reply> replies = new ArrayList<>();
    for (Future<Reply> reply : threads.invokeAll(racers)) {
      replies.add(reply.get());
    }
    assertThat(replies).filteredOn(Reply::written).hasSize(1);
    assertThat(replies).extracting(Reply::current).containsOnly(replies.get(0).current());
    return replies.get(0).current();
  }

  @Test
  void jsonComesBackAsItWentIn() {
    String json = "{ \"text\" :\n\"|a|'; -- %s é😀\\u0000" + "x".repeat(300_000) + "\"}";
    RecordKey key = key("Z".repeat(128));

    store
        .putIfAbsent(
            key, new Write("r.".repeat(32), json, new Listing("open", "-".repeat(128), HOUR), null))
        .join();

    assertThat(store.get(key).join().current().json()).isEqualTo(json);
    assertThat(
            store
                .list(new Query(kind, "open", "-".repeat(128), false, null, 1))
                .join()
                .get(0)
                .json())
        .isEqualTo(json);
  }

  @Test
  void prefixesKindsAndIdsNeverCollide() {
    RecordStore neighbour = open("app:{a}'* é");
    store.putIfAbsent(key("a"), listed("mine", "open", null, HOUR)).join();

    assertThat(neighbour.list(new Query(kind, "open", null, false, null, 9)).join()).isEmpty();
    assertThat(neighbour.putIfAbsent(key("a"), plain("r")).join().written()).isTrue();
    assertThat(store.putIfAbsent(new RecordKey(kind + "x", "a"), plain("r")).join().written())
        .isTrue();
    assertThat(store.putIfAbsent(key("A"), plain("r")).join().written()).isTrue();
    assertThat(store.get(key("a")).join().current().revision()).isEqualTo("mine");
  }

  @Test
  void malformedInputFailsTheFutureAndIsNotRepeatedInTheMessage() {
    List<CompletableFuture<?>> refused =
        List.of(
            store.get(key("secret}")),
            store.get(new RecordKey("secret:", "a")),
            store.putIfAbsent(key("a"), plain("secret|")),
            store.putIfAbsent(key("a"), listed("r", "open", "", HOUR)),
            store.compareAndSet(key("a"), "", plain("r")),
            store.compareAndDelete(key("a".repeat(129)), "r"),
            store.list(new Query(kind, "secret|", null, false, null, 1)),
            store.list(new Query(kind, "open", null, false, null, 0)),
            store.list(new Query(kind, "open", null, false, null, 1_001)));

    assertThat(refused)
        .allSatisfy(
            call ->
                assertThatThrownBy(call::join)
                    .hasCauseInstanceOf(IllegalArgumentException.class)
                    .hasMessageNotContaining("secret"));
  }

  @Test
  void randomOperationsAgreeWithAMap() {
    Random random = new Random(7);
    Map<String, Write> model = new HashMap<>();
    for (int step = 0; step < 200; step++) {
      String id = "id" + random.nextInt(6);
      Write old = model.get(id);
      Listing listing =
          random.nextInt(3) == 0
              ? null
              : new Listing(
                  "s" + random.nextInt(2), random.nextBoolean() ? "g" : null, Duration.ZERO);
      Write next =
          new Write("r" + step, "[" + step + "]", listing, random.nextBoolean() ? HOUR : null);
      boolean upToDate = old != null && random.nextInt(4) > 0;
      String expected = upToDate ? old.revision() : "stale";
      int operation = random.nextInt(4);
      Reply reply =
          switch (operation) {
            case 0 -> store.putIfAbsent(key(id), next).join();
            case 1 -> store.compareAndDelete(key(id), expected).join();
            default -> store.compareAndSet(key(id), expected, next).join();
          };
      assertThat(reply.written())
          .as("step %d", step)
          .isEqualTo(operation == 0 ? old == null : upToDate);
      if (reply.written()) {
        model.compute(id, (same, before) -> operation == 1 ? null : next);
      }
      assertThat(Optional.ofNullable(reply.current()).map(StoredRecord::json))
          .isEqualTo(Optional.ofNullable(model.get(id)).map(Write::json));
      if (step % 5 == 0) {
        String group = random.nextBoolean() ? "g" : null;
        assertThat(ids("s0", group, false))
            .containsExactlyInAnyOrderElementsOf(
                model.keySet().stream()
                    .filter(
                        each -> {
                          Listing place = model.get(each).listing();
                          return place != null
                              && place.state().equals("s0")
                              && (group == null || group.equals(place.group()));
                        })
                    .toList());
      }
    }
  }

  private Increment increment(String total, String spent, String reserved, String limit) {
    return new Increment(
        kind + total,
        total(spent, reserved),
        limit == null ? null : new BigDecimal(limit),
        kind,
        HOUR);
  }

  private static Total total(String spent, String reserved) {
    return new Total(new BigDecimal(spent), new BigDecimal(reserved));
  }

  private Added add(String id, String expected, Write write, Increment... increments) {
    return store.add(new Addition(kind + id, expected, write, List.of(increments))).join();
  }

  private Total total(String id) {
    return Total.of(store.get(Total.key(kind + id)).join().current());
  }

  @Test
  void anAdditionThatIsDeliveredTwiceCountsOnce() {
    Increment reserve = increment("t", "0", "0.75", "1");
    Increment settle = increment("t", "0.1", "-0.75", null);
    for (int delivery = 0; delivery < 2; delivery++) {
      Added added = add("r", null, listed("one", "open", null, HOUR), reserve);
      assertThat(added.reply().written()).isTrue();
      assertThat(added.totals()).containsExactly(total("0", "0.75"));
    }
    assertThat(add("r", "one", plain("two"), settle).reply().written()).isTrue();
    assertThat(add("r", "one", plain("two"), settle).reply().written()).isTrue();
    assertThat(add("r", "one", null, settle).reply().current().revision()).isEqualTo("two");
    assertThat(add("r", "two", null, increment("t", "1", "0", null)).reply().written()).isTrue();
    assertThat(add("r", "two", null, increment("t", "1", "0", null)).reply().written()).isFalse();
    assertThat(total("t")).isEqualTo(total("1.1", "0"));
  }

  @Test
  void anAdditionThatPassesOneLimitChangesNothing() {
    add("a", null, plain("one"), increment("z", "0.5", "0.5", "1"));

    Added refused =
        add(
            "b",
            null,
            plain("two"),
            increment("z", "0", "0.000000000001", "1"),
            increment("y", "0", "1", null));

    assertThat(refused.reply().written()).isFalse();
    assertThat(refused.totals()).containsExactly(total("0.5", "0.5"), Total.ZERO);
    assertThat(store.get(new RecordKey(Addition.KIND, kind + "b")).join().current()).isNull();
    assertThat(store.list(new Query(Total.KIND, Total.LIST, kind, false, null, 9)).join())
        .extracting(StoredRecord::json)
        .containsExactly("{\"v\":1,\"spent\":0.500000000000,\"reserved\":0.500000000000}");
  }

  @Test
  void totalsAreExactFarBeyondADouble() {
    Random random = new Random(15);
    Total expected = Total.ZERO;
    for (int round = 0; round < 40; round++) {
      Total change =
          new Total(
              BigDecimal.valueOf(random.nextLong(), 5 + random.nextInt(15)),
              BigDecimal.valueOf(random.nextLong(), 5 + random.nextInt(15)));
      expected = expected.plus(change);
      add("r" + round, null, plain("one"), new Increment(kind + "t", change, null, null, null));
      assertThat(total("t")).isEqualTo(expected);
    }
  }

  @Test
  void racingFirstAdditionsFillALimitExactly() {
    List<RecordStore> processes = List.of(store, open("app"));
    boolean isShared = !(store instanceof MemoryRecordStore);
    Increment own = increment("own", "0", "1", null);
    Increment limited = increment("limited", "0", "1", "25");
    List<CompletableFuture<Added>> racing =
        IntStream.range(0, 60)
            .parallel()
            .mapToObj(
                each ->
                    processes
                        .get(isShared ? each % 2 : 0)
                        .add(
                            new Addition(
                                kind + "r" + each,
                                null,
                                plain("one"),
                                each % 3 == 0 ? List.of(own, limited) : List.of(limited, own))))
            .toList();

    assertThat(racing).filteredOn(added -> added.join().reply().written()).hasSize(25);
    assertThat(List.of(total("own"), total("limited"))).containsOnly(total("0", "25"));
  }

  @Test
  void anExpiredTotalStartsFromZero() {
    add(
        "a",
        null,
        plain("one"),
        new Increment(kind + "t", total("5", "0"), null, null, AN_INSTANT));
    await().until(() -> total("t").equals(Total.ZERO));

    add("b", null, plain("one"), increment("t", "1", "0", "1"));

    assertThat(total("t")).isEqualTo(total("1", "0"));
  }

  @Test
  void aTotalOfANewerVersionIsLeftUntouched() {
    String newer = "{\"v\":2,\"spent\":7}";
    RecordKey key = Total.key(kind + "t");
    Listing listing = new Listing(Total.LIST, null, Duration.ZERO);
    store.putIfAbsent(key, new Write(Total.REVISION, newer, listing, null)).join();

    assertThatThrownBy(() -> add("r", null, plain("one"), increment("t", "1", "0", null)))
        .hasStackTraceContaining("of a newer version");

    assertThat(store.get(key).join().current().json()).isEqualTo(newer);
    assertThat(store.get(new RecordKey(Addition.KIND, kind + "r")).join().current()).isNull();
  }
}
