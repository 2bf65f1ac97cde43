package dev.agentresilience.quota;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.sun.net.httpserver.HttpServer;
import dev.agentresilience.CallRejectedException;
import dev.agentresilience.store.RecordStore;
import dev.agentresilience.store.RecordStore.Listing;
import dev.agentresilience.store.RecordStore.RecordKey;
import dev.agentresilience.store.RecordStore.Write;
import dev.agentresilience.store.backend.MemoryRecordStore;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.Apps;
import dev.agentresilience.testing.PostgresServer;
import dev.agentresilience.testing.SwitchedStore;
import dev.agentresilience.testing.Tools;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.core.io.ClassPathResource;

class RatesOnJdbcTest extends QuotaFixture {
  @RegisterExtension final Apps apps = new Apps();
  private final RecordStore store = new MemoryRecordStore(time);

  private Quota process(RecordStore view, Settings settings) {
    return Quotas.dividedOn(view, time, () -> 0.5, meters).create("search", settings.build());
  }

  @Test
  void aProcessThatHasDiedLeavesItsShareAndAnOutageKeepsTheCount() throws Exception {
    SwitchedStore own = new SwitchedStore(store);
    String json =
        new ClassPathResource("formats/quota-process-v1.json")
            .getContentAsString(StandardCharsets.UTF_8);
    Listing live = new Listing("live", null, Duration.ZERO);
    store.putIfAbsent(
        new RecordKey("quota-process", "dead"),
        new Write("r1", json, live, Duration.ofSeconds(10)));
    Quota quota = process(own, Settings.requests("20/s"));
    assertThat(drain(quota)).isEqualTo(10);

    own.down(true);
    pass(20_000);
    assertThat(drain(quota)).isEqualTo(10);

    own.down(false);
    pass(5_000);
    assertThat(drain(quota)).isEqualTo(20);
  }

  @Test
  void aRateBelowTheNumberOfProcessesIsDividedInTime() {
    Quota first = process(store, Settings.requests("1/s"));
    Quota second = process(store, Settings.requests("1/s"));
    int admitted = 0;
    for (int round = 0; round < 10; round++) {
      pass(1_000);
      admitted += drain(first) + drain(second);
    }
    assertThat(admitted).isEqualTo(10);
  }

  @Test
  void anIdleProcessPollsSeldomKeepsItsShareAndCountsBeforeItsNextCall() {
    SwitchedStore own = new SwitchedStore(store);
    Quota idle = process(own, Settings.requests("20/s"));
    pass(120_000);
    int before = own.roundTrips();
    pass(60_000);
    assertThat(own.roundTrips() - before).isEqualTo(24);

    assertThat(drain(process(store, Settings.requests("20/s")))).isEqualTo(10);
    assertThat(drain(idle)).isEqualTo(10);
  }

  @Test
  void neitherAStartNorAStopFreesASecondPeriodsWorth() {
    Settings settings = Settings.requests("100/m");
    Quotas old = Quotas.dividedOn(store, time, () -> 0.5, meters);
    Quota first = old.create("search", settings.build());
    admit(first, 30);
    pass(20_000);
    admit(first, 50);
    pass(2_000);

    Quota second = process(store, settings);
    assertThat(drain(second)).isEqualTo(20);
    pass(5_000);
    assertThat(drain(first) + drain(second)).isZero();

    old.close();
    pass(5_000);
    assertThat(drain(second)).isZero();
    pass(30_000);
    assertThat(drain(second)).isEqualTo(30);
  }

  @Test
  void useOfVersion1CountsAfterARestartInEachDomain() throws Exception {
    String json =
        new ClassPathResource("formats/quota-use-v1.json")
            .getContentAsString(StandardCharsets.UTF_8)
            .replace("1700000000000", Long.toString(time.now().toEpochMilli()));
    store.putIfAbsent(
        new RecordKey("quota-use", "dead"),
        new Write("r1", json, new Listing("all", null, Duration.ZERO), Duration.ofDays(1)));
    SwitchedStore own = new SwitchedStore(store);
    Quotas restarted = Quotas.dividedOn(own, time, () -> 0.5, meters);
    restarted.create("other", Settings.requests("1/s").build());
    int ofOnePoll = own.roundTrips();

    assertThat(drain(restarted.create("search", Settings.requests("100/d").build()))).isEqualTo(30);
    assertThat(own.roundTrips()).isEqualTo(ofOnePoll);
  }

  @Test
  void aTenantsShareIsDividedToo() {
    process(store, Settings.requests("20/s"));
    Quotas second = Quotas.dividedOn(store, time, () -> 0.5, meters);

    assertThat(drain(second.createShare("search", "acme", Settings.requests("10/m").build())))
        .isEqualTo(5);
  }

  @Test
  void aProcessWithNoRateDoesNotPoll() {
    SwitchedStore own = new SwitchedStore(store);
    process(own, Settings.none());
    pass(60_000);
    assertThat(own.roundTrips()).isZero();
  }

  @Test
  void twoApplicationsOnPostgresSendOneRateTogether() throws Exception {
    AtomicInteger arrived = new AtomicInteger();
    HttpServer server =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext(
        "/",
        exchange -> {
          arrived.incrementAndGet();
          exchange.sendResponseHeaders(204, -1);
          exchange.close();
        });
    server.start();
    URI address = URI.create("http://127.0.0.1:" + server.getAddress().getPort());
    try (PostgresServer postgres = PostgresServer.start()) {
      App first = start(postgres);
      App second = start(postgres);
      // A process reports again only after it has counted.
      for (int poll = 0; poll < 2; poll++) {
        String since = postgres.execute("select max(due_at) from agent_resilience_record").trim();
        await().until(() -> reportsAfter(postgres, since).equals("2"));
      }

      sendUntilRefused(second, address);
      assertThat(arrived).hasValue(20);
      sendUntilRefused(first, address);
      assertThat(arrived).hasValue(40);

      second.close();
      await()
          .until(() -> first.domainNamed("service").quota().status().limits().get(0).used() == 40);
      assertThat(sendUntilRefused(first, address)).isZero();
      first.close();
    } finally {
      server.stop(0);
    }
  }

  private static String reportsAfter(PostgresServer postgres, String time) {
    return postgres
        .execute(
            "select count(*) from agent_resilience_record where kind = 'quota-process' and due_at > "
                + time)
        .trim();
  }

  private App start(PostgresServer postgres) {
    return apps.of(Tools.class)
        .bean(DataSource.class, postgres.dataSource())
        .settings("store.type=jdbc", "store.key-prefix=shop", "store.jdbc.initialize-schema=always")
        .domain("service", "rate-limit.requests=40/h")
        .startConnected();
  }

  private static int sendUntilRefused(App app, URI address) throws Exception {
    for (int sent = 0; sent < 100; sent++) {
      try {
        app.get(Tools.class)
            .blocking(
                () -> {
                  try (InputStream body = address.toURL().openStream()) {
                    return body.readAllBytes();
                  }
                });
      } catch (CallRejectedException full) {
        return sent;
      }
    }
    throw new AssertionError("No call was refused");
  }
}
