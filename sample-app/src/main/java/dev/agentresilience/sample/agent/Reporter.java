package dev.agentresilience.sample.agent;

import dev.agentresilience.AgentTask;
import dev.agentresilience.AgentTasks;
import dev.agentresilience.Approvals;
import org.springframework.stereotype.Component;
import org.springframework.web.client.RestClient;

/** A scheduled task. Its cron expression and its retries are in {@code application.yml}. */
@Component
public class Reporter {
  /** How much waits for a person. */
  public record Report(int approvals, int deadLetters) {}

  private final RestClient reports;
  private final Approvals approvals;
  private final AgentTasks tasks;

  Reporter(RestClient.Builder http, ServiceUrls urls, Approvals approvals, AgentTasks tasks) {
    reports = http.baseUrl(urls.reports()).build();
    this.approvals = approvals;
    this.tasks = tasks;
  }

  /** A PUT is safe to repeat. A call that is not belongs in a tool with an effect. */
  @AgentTask
  void report() {
    Report report = new Report(approvals.pending().size(), tasks.deadLetters().size());
    reports.put().uri("/reports/latest").body(report).retrieve().toBodilessEntity();
  }
}
