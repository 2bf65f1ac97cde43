package dev.agentresilience.approval;

import static dev.agentresilience.approval.Shop.asked;
import static dev.agentresilience.testing.Rejected.assertRejected;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.agentresilience.AgentRun;
import dev.agentresilience.AgentScope;
import dev.agentresilience.Approvals;
import dev.agentresilience.RejectionReason;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.Apps;
import dev.agentresilience.testing.SkippingTime;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What a denial does to other calls with the same key. */
class DenialTest {
  @RegisterExtension final Apps apps = new Apps();

  private final SkippingTime time = new SkippingTime();
  private final AtomicReference<String> tenant = new AtomicReference<>("acme");
  private App app;
  private Shop shop;
  private Approvals approvals;

  @BeforeEach
  void start() {
    app =
        apps.of(Shop.class)
            .bean(AgentScope.class, tenant::get)
            .time(time)
            .settings("scheduler.enabled=false")
            .start();
    shop = app.get(Shop.class);
    approvals = app.get(Approvals.class);
  }

  @Test
  void aSmallerRefundAfterADeniedOneNeedsApproval() throws Exception {
    approvals.deny(asked(() -> shop.refund("a", 250)), "bob");

    approvals.deny(asked(() -> shop.refund("a", 100)), "bob");
    assertRejected(RejectionReason.DENIED, () -> shop.refund("a", 100));
    approvals.approve(asked(() -> shop.refund("a", 50)), "bob");
    assertThat(shop.ran()).isEmpty();

    shop.refund("a", 50);
    assertThat(shop.ran()).containsExactly("a:50");
  }

  @Test
  void itHoldsOneKeyOfOneTenantAndOnlyForItsTime() throws Exception {
    String id = asked(() -> shop.refund("a", 250));
    time.advance(Duration.ofHours(20));
    approvals.deny(id, "bob");

    shop.refund("b", 1);
    tenant.set("other");
    shop.refund("a", 2);
    tenant.set("acme");
    time.advance(Duration.ofHours(23));
    asked(() -> shop.refund("a", 3));
    time.advance(Duration.ofHours(1));
    shop.refund("a", 4);

    assertThat(shop.ran()).containsExactly("b:1", "a:2", "a:4");
  }

  @Test
  void withoutAKeyItHoldsTheToolInItsRun() throws Exception {
    try (AgentRun ignored = app.resilience().openRun("r-1")) {
      approvals.deny(asked(() -> shop.credit(250)), "bob");
    }
    try (AgentRun ignored = app.resilience().openRun("r-1")) {
      asked(() -> shop.credit(100));
    }
    try (AgentRun ignored = app.resilience().openRun("r-2")) {
      shop.credit(99);
    }

    assertThat(shop.ran()).containsExactly("credit:99");
  }

  @Test
  void aRunThatIsDeniedAReadCannotReadLess() throws Exception {
    try (AgentRun ignored = app.resilience().openRun("r-1")) {
      approvals.deny(asked(() -> shop.export(250)), "bob");

      asked(() -> shop.export(100));
    }
  }

  @Test
  void aDenialThatComesAfterAnApprovalHoldsNothing() throws Exception {
    String id = asked(() -> shop.refund("a", 250));
    approvals.approve(id, "ada");
    assertThatIllegalStateException().isThrownBy(() -> approvals.deny(id, "bob"));

    assertThat(shop.refund("a", 100)).isEqualTo("ok");
  }
}
