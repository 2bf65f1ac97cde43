package dev.agentresilience.autoconfigure;

import dev.agentresilience.model.ChatSettings;
import dev.agentresilience.model.ChatSettings.Entry;
import dev.agentresilience.store.DomainNames;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads the keys under {@code chat}. */
final class ChatReader {
  private static final String MODELS = "chat.models";

  private final Section root;
  private final List<String> domains;

  ChatReader(Section root, Collection<String> configuredDomains) {
    this.root = root;
    domains =
        Stream.concat(configuredDomains.stream(), Stream.of(ChatSettings.CHAT_DOMAIN)).toList();
  }

  ChatSettings read() {
    List<Entry> entries = new ArrayList<>();
    for (Section item : root.sections(MODELS)) {
      Entry entry = entry(item);
      if (entry != null && entries.stream().map(Entry::name).anyMatch(entry.name()::equals)) {
        item.report(
            "bean",
            Section.quote(entry.name()) + " is in the list already.",
            "Remove this entry, or give it another model.");
      } else if (entry != null) {
        entries.add(entry);
      }
    }
    return new ChatSettings(
        List.copyOf(entries), new Keys(List.of(root)).get("chat.max-wait", DomainKeys.WAIT, "5s"));
  }

  private @Nullable Entry entry(Section item) {
    Keys keys = new Keys(List.of(item));
    String bean = keys.text("bean");
    String domain = domain(item, keys.text("domain"));
    String model = keys.text("model");
    item.reportUnknownKeys(List.of());
    if (bean == null) {
      item.report(
          "bean", "It is missing.", "Name the bean of a chat model, such as anthropicChatModel.");
      return null;
    }
    return new Entry(bean, domain, model);
  }

  private String domain(Section item, @Nullable String typed) {
    if (typed == null) {
      item.report(
          "domain",
          "It is missing.",
          "Name a domain for this model, and give that the preset model.");
      return ChatSettings.CHAT_DOMAIN;
    }
    for (String name : domains) {
      if (DomainNames.canonical(name).equals(DomainNames.canonical(typed))) {
        return name;
      }
    }
    item.report(
        "domain",
        Section.quote(typed) + " is not a configured domain.",
        Spelling.meant(typed, domains)
            .map(name -> "Did you mean " + name + "?")
            .orElse("Add " + root.nameOf("domains." + typed + ".preset") + "=model."));
    return ChatSettings.CHAT_DOMAIN;
  }
}
