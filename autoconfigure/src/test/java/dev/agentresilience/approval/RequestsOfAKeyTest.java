package dev.agentresilience.approval;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.agentresilience.Approval;
import dev.agentresilience.Approval.State;
import dev.agentresilience.Approvals;
import dev.agentresilience.approval.ApprovalClaim.Answer;
import dev.agentresilience.store.RecordStore;
import dev.agentresilience.store.RecordStore.RecordKey;
import dev.agentresilience.store.RecordStore.Write;
import dev.agentresilience.store.Visibility;
import dev.agentresilience.store.backend.MemoryRecordStore;
import dev.agentresilience.testing.ManualTime;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.aopalliance.intercept.MethodInterceptor;
import org.junit.jupiter.api.Test;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.core.io.ClassPathResource;
import org.springframework.util.ReflectionUtils;
import tools.jackson.databind.json.JsonMapper;

/** The requests for one key under races, and the forms in which they are stored. */
class RequestsOfAKeyTest {
  private final ManualTime time = new ManualTime();
  private final RecordStore store = new MemoryRecordStore(time);
  private final ApprovalService service = serviceOn(store);
  private final Approvals approvals = service.approvals(Visibility.ALL);

  private static ApprovalService serviceOn(RecordStore store) {
    return new ApprovalService(store, Duration.ofHours(1), new SimpleMeterRegistry(), () -> {});
  }

  private static ApprovalRequest refund(int cents, String reason, String task, String follows) {
    String json = "{\"cents\":%d,\"reason\":\"%s\"}".formatted(cents, reason);
    return new ApprovalRequest(
        null,
        "refund",
        "order-1",
        task,
        cents + reason,
        Map.of("cents", cents, "reason", reason),
        task,
        task != null,
        new ModelInput(json, "{}", "compared" + cents, follows));
  }

  private Answer ask(ApprovalRequest request) {
    return service.newClaim(request).ask().join();
  }

  /** Each operation on the store waits in the list until the test carries it out. */
  private static RecordStore heldBack(RecordStore store, List<Runnable> held) {
    ProxyFactory proxy = new ProxyFactory();
    proxy.addInterface(RecordStore.class);
    proxy.addAdvice(
        (MethodInterceptor)
            call -> {
              CompletableFuture<Object> turn = new CompletableFuture<>();
              held.add(() -> turn.complete(true));
              return turn.thenCompose(
                  go ->
                      (CompletableFuture<?>)
                          ReflectionUtils.invokeMethod(
                              call.getMethod(), store, call.getArguments()));
            });
    return (RecordStore) proxy.getProxy();
  }

  @Test
  void noOrderOfStoreOperationsEverLeavesTwoPending() {
    for (int seed = 0; seed < 300; seed++) {
      Random random = new Random(seed);
      RecordStore shared = new MemoryRecordStore(time);
      Approvals people = serviceOn(shared).approvals(Visibility.ALL);
      List<Runnable> held = new ArrayList<>();
      ApprovalService callers = serviceOn(heldBack(shared, held));
      List<CompletableFuture<Answer>> answers = new ArrayList<>();
      for (int caller = 0; caller < 4; caller++) {
        String task = random.nextInt(3) == 0 ? "task" + caller : null;
        ApprovalRequest request = refund(random.nextInt(3), "r" + random.nextInt(2), task, null);
        answers.add(callers.newClaim(request).ask());
      }

      while (!held.isEmpty()) {
        held.remove(random.nextInt(held.size())).run();
        assertThat(people.pending()).as("seed %d", seed).hasSizeLessThan(2);
      }

      assertThat(answers).as("seed %d", seed).allMatch(one -> one.join().state() == State.PENDING);
      assertThat(people.pending()).as("seed %d", seed).hasSize(1);
    }
  }

  @Test
  void aRewordedCallMeetsItsDenialAlsoAfterAnotherRequest() {
    approvals.deny(ask(refund(600, "late", null, null)).id(), "bob", "Too much");
    ask(refund(400, "late", null, null));

    assertThat(ask(refund(600, "delayed", null, null)))
        .extracting(Answer::state, Answer::note)
        .containsExactly(State.DENIED, "Too much");
  }

  @Test
  void anEditedApprovalPassesOnlyWhatWasApproved() {
    service.editWith(
        (request, schema, json, edits) -> new ArgumentEditor.Edited("{}", Map.copyOf(edits)));
    String id = ask(refund(600, "late", null, null)).id();
    approvals.approve(id, "ada", Map.of("cents", 300));

    assertThat(ask(refund(301, "late", null, id)).state()).isEqualTo(State.PENDING);
    assertThat(ask(refund(300, "late", null, id)).state()).isEqualTo(State.USED);
  }

  @Test
  void anApprovalThatATaskHasUsedStaysItsOwnForThatEffectAlone() {
    ApprovalRequest request = refund(600, "late", "one", null);
    approvals.approve(ask(request).id(), "ada");
    Function<String, State> use =
        key -> service.newClaimForEffect(request, key).ask().join().state();

    assertThat(List.of(use.apply("first"), use.apply("first"), use.apply("after an undo")))
        .containsExactly(State.USED, State.USED, State.PENDING);
  }

  @Test
  void aTaskThatEndsLeavesARequestThatAChatHasMadeToo() {
    String id = ask(refund(600, "late", "one", null)).id();
    ask(refund(600, "delayed", null, null));

    service.withdrawUnused("one", id).join();

    assertThat(approvals.find(id).orElseThrow().state()).isEqualTo(State.PENDING);
  }

  private String store(String kind, String id, String fixture) throws IOException {
    String json = new ClassPathResource("formats/" + fixture).getContentAsString(UTF_8).strip();
    store.putIfAbsent(new RecordKey(kind, id), new Write("r1", json, null, null)).join();
    return JsonMapper.shared().readTree(json).path("id").asString("");
  }

  @Test
  void aRequestOfTheFirstFormatIsWithdrawnByTheTaskThatWaitsForIt() throws IOException {
    String id =
        store("approval", "rjr9ydC_sDz5iHa15xqTgtn-0Roc4wymJmRUK9O1ucg", "approval-v1.json");

    service.withdrawUnused("one", id).join();

    assertThat(approvals.find(id).orElseThrow().state()).isEqualTo(State.WITHDRAWN);
  }

  @Test
  void theFixturesOfAnEditedRequestAndItsListsOpen() throws IOException {
    String id =
        store("approval", "1stGgekwoIJPL822ghGF4lGi1BQjVRBreYX00Ktj2gw", "approval-v2.json");
    store("requests", "T12ybWjBGdTIiG-Fx7q3kWn_GPzLnDJtEtI_lOsOfgw", "requests-v1.json");
    store("requests", "suIUUcxlMy67Lw3PUWVRbEk5IcN5mzsPAHfMUyCoZsI", "requests-v1.json");

    assertThat(ask(refund(600, "delayed", null, null)).instead())
        .isEqualTo(new ApprovedInput(id, "{\"cents\":300,\"reason\":\"late\"}"));
    service.withdrawUnused("one", null).join();

    assertThat(approvals.find(id).orElseThrow())
        .extracting(Approval::state, Approval::edits)
        .containsExactly(State.WITHDRAWN, Map.of("cents", 300));
  }
}
