package dev.agentresilience.autoconfigure;

import dev.agentresilience.AlertCause;
import dev.agentresilience.Approvals;
import dev.agentresilience.alert.Alerts;
import dev.agentresilience.alert.Backlog;
import dev.agentresilience.approval.ApprovalService;
import dev.agentresilience.approval.PendingRequests;
import dev.agentresilience.domain.PolicyRegistry;
import dev.agentresilience.engine.Engine;
import dev.agentresilience.settings.ResilienceSettings;
import dev.agentresilience.store.Pages;
import dev.agentresilience.store.setup.Stores;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.temporal.ChronoUnit;
import java.util.List;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Approvals, and their alerts. */
@Configuration(proxyBeanMethods = false)
class ApprovalConfiguration {

  @Bean
  ApprovalService agentResilienceApprovalService(
      ResilienceSettings settings,
      Stores stores,
      PolicyRegistry policies,
      Alerts alerts,
      ObjectProvider<MeterRegistry> meters) {
    ApprovalService service =
        new ApprovalService(
            policies.pauses().recordsOnceRead(),
            settings.approvalValidFor(),
            EngineConfiguration.orNone(meters),
            () -> alerts.changed(AlertCause.APPROVAL_WAITING));
    PendingRequests pending = new PendingRequests(stores.records());
    alerts.watch(AlertCause.APPROVAL_WAITING, () -> backlog(pending));
    alerts.sample(service::sweep);
    return service;
  }

  @Bean
  Approvals agentResilienceApprovals(ApprovalService service, Engine engine) {
    return service.approvals(engine.callersVisibility());
  }

  /** The arguments stay out of alerts, which go to other companies' servers. */
  private static Backlog.Snapshot backlog(PendingRequests pending) {
    List<Backlog.Item> items =
        pending.first().stream()
            .map(
                request ->
                    new Backlog.Item(
                        request.tool(),
                        request.id(),
                        "Approve or deny it before "
                            + request.expiresAt().truncatedTo(ChronoUnit.SECONDS)
                            + ".",
                        request.requestedAt()))
            .toList();
    return new Backlog.Snapshot(items, items.size() < Pages.MOST);
  }
}
