package dev.agentresilience.autoconfigure.store;

import dev.agentresilience.store.StoreSettings;
import dev.agentresilience.store.jdbc.Database;
import dev.agentresilience.tool.Mistake;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.springframework.boot.autoconfigure.AutoConfigurationPackages;
import org.springframework.context.ApplicationContext;
import org.springframework.util.ClassUtils;

/** Reports that the application keeps records and has no store, with the settings that it needs. */
record MissingStore(StoreSettings settings, ApplicationContext context) {
  private static final String KEYS = "agent.resilience.store.";
  private static final String MARGIN = System.lineSeparator() + " ".repeat(12);

  Mistake mistake() {
    List<String> choices = new ArrayList<>();
    DataSource dataSource = context.getBeanProvider(DataSource.class).getIfUnique();
    if (dataSource != null && mayKeepRecords(dataSource)) {
      choices.add(
          durable(
              "Your own DataSource, in which this creates the table agent_resilience_record",
              KEYS + "type=jdbc",
              KEYS + "jdbc.initialize-schema=always"));
    }
    choices.add(
        durable(
            "H2 in a file, for a single instance" + missingForH2(),
            KEYS + "type=jdbc",
            KEYS + "jdbc.url=jdbc:h2:file:./data/agent"));
    choices.add(
        durable(
            "Redis. Add org.springframework.boot:spring-boot-starter-data-redis",
            KEYS + "type=redis",
            "spring.data.redis.url=redis://localhost:6379"));
    choices.add(lines("Memory, if forgetting is what you want", Stream.of(KEYS + "type=memory")));
    return new Mistake(
        KEYS + "type",
        "The application has effects, approvals, tasks or limits on money, and no store for their records."
            + " A restart would forget its tasks and its spending, and could repeat an effect.",
        "Paste one of these into application.properties:" + String.join("", choices));
  }

  /** One that is down is assumed to keep them. */
  private static boolean mayKeepRecords(DataSource dataSource) {
    Database database = Database.behind(dataSource);
    return database == null || (database.isSupported() && !database.inMemory());
  }

  private String missingForH2() {
    List<String> missing = new ArrayList<>();
    if (!ClassUtils.isPresent("org.h2.Driver", context.getClassLoader())) {
      missing.add("com.h2database:h2");
    }
    if (!ClassUtils.isPresent("com.zaxxer.hikari.HikariDataSource", context.getClassLoader())) {
      missing.add("com.zaxxer:HikariCP");
    }
    return missing.isEmpty() ? "" : ". Add " + String.join(" and ", missing);
  }

  private String durable(String title, String... properties) {
    String prefix = settings.keyPrefix();
    return lines(
        title,
        Stream.concat(
            Stream.of(properties),
            prefix == null || prefix.isBlank()
                ? Stream.of(KEYS + "key-prefix=" + suggestedPrefix())
                : Stream.empty()));
  }

  /** The application's package, since two applications that paste one prefix share records. */
  private String suggestedPrefix() {
    List<String> packages =
        AutoConfigurationPackages.has(context) ? AutoConfigurationPackages.get(context) : List.of();
    return packages.stream().filter(name -> !name.isEmpty()).findFirst().orElse("my-application");
  }

  private static String lines(String title, Stream<String> properties) {
    return System.lineSeparator()
        + MARGIN
        + "# "
        + title
        + MARGIN
        + String.join(MARGIN, properties.toList());
  }
}
