package dev.agentresilience.clients;

import static dev.agentresilience.clients.Client.AWS;
import static dev.agentresilience.clients.Client.HTTPCLIENT5;
import static dev.agentresilience.clients.Client.JSOUP;
import static dev.agentresilience.clients.Client.RETROFIT;
import static dev.agentresilience.clients.Client.SLACK;
import static dev.agentresilience.clients.Client.STRIPE;
import static dev.agentresilience.clients.Client.TWILIO;
import static dev.agentresilience.clients.GuardedCalls.MAX_ATTEMPTS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.agentresilience.clients.GuardedCalls.Ending;
import java.io.IOException;
import java.time.Duration;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/** What holds for every client in the manual's table. Requests are counted at the server. */
class ClientContractTest {
  private static final Set<Client> DROP_THE_WAIT = Set.of(TWILIO, HTTPCLIENT5, JSOUP);
  private static final Set<Client> SHOW_ONE_TRY = Set.of(AWS, RETROFIT, SLACK, STRIPE);
  private static final Set<Client> COUNT_TRIES = Set.of(AWS, STRIPE);

  @AutoClose private static final GuardedCalls calls = new GuardedCalls();

  @AutoClose
  private static final GuardedCalls declared = new GuardedCalls("retry.client-sends-once=true");

  static Stream<Arguments> withRetriesOffAndOn() {
    return Stream.of(Client.values())
        .flatMap(client -> Stream.of(Arguments.of(client, false), Arguments.of(client, true)));
  }

  @ParameterizedTest
  @MethodSource("withRetriesOffAndOn")
  void anOutageIsRetried(Client client, boolean retries) throws IOException {
    try (Service service = Service.answering(client.error(503))) {
      Ending ending = calls.read(() -> client.post(service.url(), retries));

      assertThat(ending.attempts()).as("%s", ending).isEqualTo(MAX_ATTEMPTS);
      if (!retries) {
        assertThat(service.requests()).isEqualTo(MAX_ATTEMPTS);
      }
    }
  }

  @ParameterizedTest
  @EnumSource
  void aThrottleIsRetriedAfterItsWait(Client client) throws IOException {
    try (Service service = Service.answering(client.throttle(7), client.error(400))) {
      Ending ending = calls.read(() -> client.post(service.url(), false));

      assertThat(service.requests()).as("%s", ending).isEqualTo(2);
      assertThat(ending.attempts()).isEqualTo(2);
      Duration waited = ending.waits().stream().reduce(Duration.ZERO, Duration::plus);
      if (DROP_THE_WAIT.contains(client)) {
        assertThat(waited).isLessThan(Duration.ofSeconds(7));
      } else {
        assertThat(waited).isBetween(Duration.ofSeconds(7), Duration.ofSeconds(10));
      }
    }
  }

  @ParameterizedTest
  @EnumSource
  void aRefusalIsNotRetried(Client client) throws IOException {
    for (int status : new int[] {401, 404, 422}) {
      try (Service service = Service.answering(client.error(status))) {
        Ending ending = calls.read(() -> client.post(service.url(), true));

        assertThat(ending.result()).isInstanceOf(Exception.class);
        assertThat(ending.attempts()).as("%s", ending).isOne();
        assertThat(service.requests()).isOne();
      }
    }
  }

  @ParameterizedTest
  @MethodSource("withRetriesOffAndOn")
  void aRefusalIsProofOnlyWithEvidenceOfOneTry(Client client, boolean retries) throws IOException {
    try (Service service = Service.answering(client.error(400))) {
      Ending ending = calls.once(() -> client.post(service.url(), retries));

      assertThat(service.requests()).isOne();
      assertThat(ending.isUnknown())
          .as("%s", ending)
          .isEqualTo(!(retries ? COUNT_TRIES : SHOW_ONE_TRY).contains(client));
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"AWS", "RETROFIT", "SLACK"})
  void aThrottledEffectOfOneTryIsSentAgain(Client client) throws IOException {
    try (Service service = Service.answering(client.throttle(7), client.error(400))) {
      Ending ending = calls.once(() -> client.post(service.url(), false));

      assertThat(ending.isUnknown()).as("%s", ending).isFalse();
      assertThat(service.requests()).isEqualTo(2);
    }
  }

  @ParameterizedTest
  @EnumSource
  void aRefusalIsProofWhereTheDomainSaysThatItsClientSendsOnce(Client client) throws IOException {
    try (Service service = Service.answering(client.error(400))) {
      Ending ending = declared.once(() -> client.post(service.url(), false));

      assertThat(service.requests()).isOne();
      assertThat(ending.isUnknown()).as("%s", ending).isEqualTo(client == Client.GITHUB);
    }
  }

  /** So the manual's line for each client makes that word true. */
  @ParameterizedTest
  @EnumSource
  void thatWordRepeatsNoEffectWhoseFirstTryArrived(Client client) throws IOException {
    for (Reply first : new Reply[] {Reply.DROP, client.error(503)}) {
      try (Service service = Service.answering(first, client.error(429), client.error(400))) {
        Ending ending = declared.once(() -> client.post(service.url(), false));

        assertThat(ending.isUnknown()).as("%s", ending).isTrue();
        assertThat(ending.attempts()).isOne();
      }
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"AWS", "GOOGLE_HTTP", "RETROFIT", "SLACK", "STRIPE"})
  void aClientThatShowsItsRetriesOverrulesThatWord(Client client) throws IOException {
    Reply first = client == RETROFIT || client == SLACK ? Reply.DROP : client.error(503);
    try (Service service = Service.answering(first, client.error(400))) {
      Ending ending = declared.once(() -> client.post(service.url(), true));

      assertThat(service.requests()).isEqualTo(2);
      assertThat(ending.isUnknown()).as("%s", ending).isTrue();
    }
  }

  /** Whatever the client tries next is throttled, or cannot connect. */
  @ParameterizedTest
  @MethodSource("withRetriesOffAndOn")
  void anEffectWhoseFirstTryArrivedIsNotRunAgain(Client client, boolean retries)
      throws IOException {
    for (Reply first : new Reply[] {Reply.DROP, client.error(503)}) {
      try (Service throttling = Service.answering(first, client.error(429), client.error(400));
          Service down = Service.goingDownAfter(first)) {
        for (Service service : new Service[] {throttling, down}) {
          Ending ending = calls.once(() -> client.post(service.url(), retries));

          String name = first + (service.equals(down) ? ", down: " : ", throttled: ") + ending;
          assertThat(ending.isUnknown()).as(name).isTrue();
          assertThat(ending.attempts()).as(name).isOne();
          // A client that is told not to retry does not, but for the JDK under Stripe's.
          assertThat(service.requests()).as(name).isBetween(1, retries || client == STRIPE ? 3 : 1);
        }
      }
    }
  }
}
