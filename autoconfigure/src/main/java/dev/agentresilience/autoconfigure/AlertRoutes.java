package dev.agentresilience.autoconfigure;

import dev.agentresilience.AlertCause;
import dev.agentresilience.AlertChannel;
import dev.agentresilience.alert.ChannelRoute;
import dev.agentresilience.alert.MailChannel;
import dev.agentresilience.alert.PagerDutyChannel;
import dev.agentresilience.alert.SlackChannel;
import dev.agentresilience.settings.AlertSettings;
import dev.agentresilience.time.Timekeeper;
import dev.agentresilience.tool.Mistake;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Objects;
import org.springframework.context.ApplicationContext;
import org.springframework.mail.MailSender;
import org.springframework.util.ClassUtils;

/** Finds the channels: those in the settings, the application's beans, and its listeners. */
final class AlertRoutes {
  private static final String MAIL_SENDER = "org.springframework.mail.MailSender";
  private static final int ROUTING_KEY_LENGTH = 32;

  private final AlertSettings settings;
  private final ApplicationContext context;
  private final Timekeeper time;

  AlertRoutes(AlertSettings settings, ApplicationContext context, Timekeeper time) {
    this.settings = settings;
    this.context = context;
    this.time = time;
  }

  List<Mistake> mistakes() {
    List<Mistake> mistakes = new ArrayList<>(mailMistakes());
    AlertSettings.PagerDuty pager = settings.pagerduty();
    // Other services take the same events with keys of their own.
    if (pager.routingKey() != null
        && pager.routingKey().length() != ROUTING_KEY_LENGTH
        && String.valueOf(pager.url().getHost()).endsWith(".pagerduty.com")) {
      mistakes.add(
          new Mistake(
              "agent.resilience.alerts.pagerduty.routing-key",
              "It has %d characters, and an integration key has %d."
                  .formatted(pager.routingKey().length(), ROUTING_KEY_LENGTH),
              "Use the key of an Events API v2 integration, not one of the REST API."));
    }
    return mistakes;
  }

  private List<Mistake> mailMistakes() {
    return settings.mail().to().isEmpty()
            || (ClassUtils.isPresent(MAIL_SENDER, context.getClassLoader())
                && Mailing.hasSender(context))
        ? List.of()
        : List.of(
            new Mistake(
                "agent.resilience.alerts.mail.to",
                "The application has no MailSender bean to send with.",
                "Add spring-boot-starter-mail and set spring.mail.host."));
  }

  List<ChannelRoute> routes() {
    List<ChannelRoute> routes = new ArrayList<>();
    AlertSettings.Slack slack = settings.slack();
    if (slack.webhookUrl() != null) {
      routes.add(
          route(
              "slack", new SlackChannel(slack.webhookUrl(), time), slack.after(), slack.causes()));
    }
    AlertSettings.Mail mail = settings.mail();
    if (!mail.to().isEmpty()) {
      routes.add(route("mail", Mailing.channel(mail, context), mail.after(), mail.causes()));
    }
    AlertSettings.PagerDuty pager = settings.pagerduty();
    if (pager.routingKey() != null) {
      AlertChannel channel = new PagerDutyChannel(pager.url(), pager.routingKey(), time);
      routes.add(route("pagerduty", channel, pager.after(), pager.causes()));
    }
    context
        .getBeansOfType(AlertChannel.class)
        .forEach((name, channel) -> routes.add(ChannelRoute.of("bean:" + name, channel)));
    routes.add(ChannelRoute.toListeners(context));
    return routes;
  }

  private static ChannelRoute route(
      String name, AlertChannel channel, int after, List<AlertCause> causes) {
    return new ChannelRoute(
        name,
        channel,
        after,
        causes.isEmpty() ? EnumSet.allOf(AlertCause.class) : EnumSet.copyOf(causes));
  }

  /** Loaded only where Spring's mail support is present. */
  private static final class Mailing {
    static boolean hasSender(ApplicationContext context) {
      return context.getBeanNamesForType(MailSender.class, true, false).length > 0;
    }

    static AlertChannel channel(AlertSettings.Mail mail, ApplicationContext context) {
      String from = Objects.requireNonNullElse(mail.from(), mail.to().get(0));
      return new MailChannel(context.getBean(MailSender.class), from, mail.to());
    }
  }
}
