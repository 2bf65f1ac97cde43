package dev.agentresilience.approval;

import io.micrometer.core.instrument.MeterRegistry;
import java.util.Locale;
import java.util.concurrent.TimeUnit;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/** Counts, logs and reports each step of a request, in the process that stored it. */
final class ApprovalReporter {
  private static final Log log = LogFactory.getLog(ApprovalReporter.class);

  private final MeterRegistry meters;
  private final Runnable pendingChanged;

  ApprovalReporter(MeterRegistry meters, Runnable pendingChanged) {
    this.meters = meters;
    this.pendingChanged = pendingChanged;
  }

  void requested(ApprovalRecord record) {
    reached(record, "requested");
  }

  void ended(ApprovalRecord record) {
    if (record.decidedAt != null && !record.withdrawn) {
      meters
          .timer("agent.approvals.wait", "tool", record.tool)
          .record(record.decidedAt - record.requestedAt, TimeUnit.MILLISECONDS);
    }
    reached(record, record.decision().name().toLowerCase(Locale.ROOT));
  }

  private void reached(ApprovalRecord record, String event) {
    meters.counter("agent.approvals", "tool", record.tool, "event", event).increment();
    String by = record.decidedBy == null || record.withdrawn ? "" : " by " + record.decidedBy;
    log.info(
        ("Approval " + record.id + " of tool " + record.tool + ": " + event + by)
            .replaceAll("\\p{Cntrl}", " "));
    pendingChanged.run();
  }
}
