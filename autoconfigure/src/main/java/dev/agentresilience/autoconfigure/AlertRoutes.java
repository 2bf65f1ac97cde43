package dev.agentresilience.autoconfigure;

import dev.agentresilience.AlertChannel;
import dev.agentresilience.alert.ChannelRoute;
import dev.agentresilience.alert.MailChannel;
import dev.agentresilience.alert.PagerDutyChannel;
import dev.agentresilience.alert.SlackChannel;
import dev.agentresilience.time.Timekeeper;
import dev.agentresilience.tool.Mistake;
import java.util.ArrayList;
import java.util.List;
import org.springframework.context.ApplicationContext;
import org.springframework.mail.MailSender;
import org.springframework.util.ClassUtils;

/** Finds the channels: those in the settings, the application's beans, and its listeners. */
final class AlertRoutes {
  private static final String MAIL_SENDER = "org.springframework.mail.MailSender";

  private final AlertSettings settings;
  private final ApplicationContext context;
  private final Timekeeper time;

  AlertRoutes(AlertSettings settings, ApplicationContext context, Timekeeper time) {
    this.settings = settings;
    this.context = context;
    this.time = time;
  }

  List<Mistake> mistakes() {
    return settings.mail() == null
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
    if (slack != null) {
      routes.add(slack.filter().route("slack", new SlackChannel(slack.webhookUrl(), time)));
    }
    AlertSettings.Mail mail = settings.mail();
    if (mail != null) {
      routes.add(mail.filter().route("mail", Mailing.channel(mail, context)));
    }
    AlertSettings.PagerDuty pager = settings.pagerDuty();
    if (pager != null) {
      AlertChannel channel = new PagerDutyChannel(pager.url(), pager.routingKey(), time);
      routes.add(pager.filter().route("pagerduty", channel));
    }
    context
        .getBeansOfType(AlertChannel.class)
        .forEach((name, channel) -> routes.add(ChannelRoute.of("bean:" + name, channel)));
    routes.add(ChannelRoute.toListeners(context));
    return routes;
  }

  /** Loaded only where Spring's mail support is present. */
  private static final class Mailing {
    static boolean hasSender(ApplicationContext context) {
      return context.getBeanNamesForType(MailSender.class, true, false).length > 0;
    }

    static AlertChannel channel(AlertSettings.Mail mail, ApplicationContext context) {
      return new MailChannel(context.getBean(MailSender.class), mail.from(), mail.to());
    }
  }
}
