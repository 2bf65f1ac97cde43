package dev.agentresilience.autoconfigure;

import dev.agentresilience.AlertCause;
import dev.agentresilience.AlertChannel;
import dev.agentresilience.alert.ChannelRoute;
import java.net.URI;
import java.net.http.HttpRequest;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The {@code alerts} keys. A channel that is not configured is null. */
record AlertSettings(@Nullable Slack slack, @Nullable Mail mail, @Nullable PagerDuty pagerDuty) {
  private static final Pattern ADDRESS =
      Pattern.compile("([^<>@,\\p{Cntrl}]*<)?[^\\s<>@,;]+@[^\\s<>@,;]+(?:>)?");

  /** When a channel is told. */
  record Filter(int after, Set<AlertCause> causes) {
    ChannelRoute route(String name, AlertChannel channel) {
      return new ChannelRoute(name, channel, after, causes);
    }
  }

  record Slack(URI webhookUrl, Filter filter) {
    @Override
    public String toString() {
      return "Slack[" + filter + "]";
    }
  }

  record Mail(String from, List<String> to, Filter filter) {}

  record PagerDuty(String routingKey, URI url, Filter filter) {
    @Override
    public String toString() {
      return "PagerDuty[" + filter + "]";
    }
  }

  static AlertSettings read(Section root, Keys keys) {
    return new AlertSettings(slack(root, keys), mail(keys), pagerDuty(root, keys));
  }

  /** What no log or endpoint may show. */
  List<String> secrets() {
    List<String> secrets = new ArrayList<>();
    if (slack != null) {
      secrets.add(slack.webhookUrl().toString());
    }
    if (pagerDuty != null) {
      secrets.add(pagerDuty.routingKey());
    }
    return secrets;
  }

  private static @Nullable Slack slack(Section root, Keys keys) {
    URI url = secret(root, "alerts.slack.webhook-url", AlertSettings::url);
    Filter filter = filter(keys, "slack", "1");
    return url == null ? null : new Slack(url, filter);
  }

  private static @Nullable Mail mail(Keys keys) {
    List<String> to = keys.list("alerts.mail.to", Pattern.compile("[,;]"), AlertSettings::address);
    String from = keys.optional("alerts.mail.from", AlertSettings::address);
    Filter filter = filter(keys, "mail", "3");
    return to.isEmpty() ? null : new Mail(from != null ? from : to.get(0), to, filter);
  }

  private static @Nullable PagerDuty pagerDuty(Section root, Keys keys) {
    String key = secret(root, "alerts.pagerduty.routing-key", Syntax.text());
    URI url = secret(root, "alerts.pagerduty.url", AlertSettings::url);
    Filter filter = filter(keys, "pagerduty", "5");
    return key == null
        ? null
        : new PagerDuty(
            key, url != null ? url : URI.create("https://events.pagerduty.com/v2/enqueue"), filter);
  }

  private static Filter filter(Keys keys, String channel, String after) {
    String prefix = "alerts." + channel;
    List<AlertCause> causes =
        keys.list(prefix + ".causes", Keys.COMMA, Syntax.oneOf(AlertCause.class));
    return new Filter(
        keys.get(prefix + ".after", Syntax.count(1, 1_000_000), after),
        causes.isEmpty() ? EnumSet.allOf(AlertCause.class) : EnumSet.copyOf(causes));
  }

  /** Left blank, as by {@code ${SLACK_WEBHOOK_URL:}}, it is unset. No message shows its value. */
  private static <T> @Nullable T secret(Section root, String key, Syntax<T> syntax) {
    Assignment assignment = root.single(key);
    Syntax<Optional<T>> unlessBlank =
        text -> text.isBlank() ? Optional.empty() : Optional.of(syntax.parse(text));
    Optional<T> value = assignment == null ? null : root.parse(key, assignment, unlessBlank, true);
    return value == null ? null : value.orElse(null);
  }

  private static URI url(String text) {
    try {
      URI url = URI.create(text.strip());
      HttpRequest.newBuilder(url);
      return url;
    } catch (IllegalArgumentException unusable) {
      throw new BadValue("is not an HTTP address", "Write the whole URL, beginning with https://.");
    }
  }

  private static String address(String text) {
    String address = text.strip();
    if (!ADDRESS.matcher(address).matches() || address.contains("<") != address.endsWith(">")) {
      throw new BadValue(
          "is not a mail address", "Write one such as ops@example.com or Ops <ops@example.com>.");
    }
    return address;
  }
}
