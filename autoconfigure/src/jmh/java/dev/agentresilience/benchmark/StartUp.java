package dev.agentresilience.benchmark;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import javax.tools.ToolProvider;
import org.springframework.util.FileSystemUtils;

/** The time to start an application of 200 tools in 50 domains, with the library on and off. */
public final class StartUp {
  private static final int DOMAINS = 50;
  private static final int TOOLS_A_DOMAIN = 4;
  private static final int ROUNDS = 7;
  private static final String STARTER =
      "classes$|spring-(boot|boot-autoconfigure|aop|beans|context|core|expression)-[0-9]|resilience4j-(core|retry|circuitbreaker|bulkhead|micrometer)|micrometer-|context-propagation|jackson-(core|databind|annotations)|jspecify|slf4j-api|logback|commons-logging|HdrHistogram|LatencyUtils|snakeyaml|jakarta.annotation";
  private static final String WEB =
      "|tomcat-embed|spring-web-|spring-webmvc|spring-boot-(actuator|health|jackson|http-converter|servlet|tomcat|web-server|webmvc|micrometer)";

  private StartUp() {}

  public static void main(String[] arguments) throws Exception {
    Path application = Files.createTempDirectory("start-up");
    try {
      generate(application);
      compare("with the web server and the actuator", application, STARTER + WEB);
      compare("with nothing but the starter", application, STARTER);
    } finally {
      FileSystemUtils.deleteRecursively(application);
    }
  }

  private static void generate(Path directory) throws IOException {
    StringBuilder source =
        new StringBuilder(
            """
        package shop;
        import dev.agentresilience.*;
        import org.springframework.boot.*;
        @org.springframework.boot.autoconfigure.SpringBootApplication
        public class Shop {
          public static void main(String[] arguments) {
            var context = SpringApplication.run(Shop.class, arguments);
            System.out.println(java.lang.management.ManagementFactory.getRuntimeMXBean().getUptime());
            context.close();
          }
        }
        """);
    StringBuilder settings =
        new StringBuilder(
            """
        spring.main.banner-mode=off
        logging.level.root=off
        server.address=127.0.0.1
        server.port=0
        agent.resilience.store.type=memory
        """);
    for (int domain = 0; domain < DOMAINS; domain++) {
      settings.append("agent.resilience.domains.d%d.retry.max-attempts=3%n".formatted(domain));
      source.append("@org.springframework.stereotype.Component class Tools%d {".formatted(domain));
      for (int tool = 0; tool < TOOLS_A_DOMAIN; tool++) {
        source.append(
            "@AgentTool(domain = \"d%d\", effect = Effect.%s) public String t%dx%d(String id) { return id; }"
                .formatted(domain, tool == 0 ? "ONCE, key = \"#id\"" : "NONE", domain, tool));
      }
      source.append("}");
    }
    Files.writeString(directory.resolve("application.properties"), settings);
    Path file = Files.writeString(directory.resolve("Shop.java"), source);
    assertThat(
            ToolProvider.getSystemJavaCompiler()
                .run(
                    null,
                    null,
                    null,
                    "-proc:none",
                    "-parameters",
                    "-d",
                    directory.toString(),
                    file.toString()))
        .isZero();
  }

  private static void compare(String title, Path application, String jars) throws Exception {
    String classPath =
        Arrays.stream(System.getProperty("java.class.path").split(File.pathSeparator, -1))
            .filter(entry -> Pattern.compile(jars).matcher(new File(entry).getName()).lookingAt())
            .collect(Collectors.joining(File.pathSeparator, application + File.pathSeparator, ""));
    long[] on = new long[ROUNDS];
    long[] off = new long[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
      on[round] = millisToStart(classPath, true);
      off[round] = millisToStart(classPath, false);
    }
    Arrays.sort(on);
    Arrays.sort(off);
    System.out.printf(
        Locale.ROOT,
        "Start-up %s, median of %d: %d ms on, %d ms off, %+.0f%%%n",
        title,
        ROUNDS,
        on[ROUNDS / 2],
        off[ROUNDS / 2],
        100.0 * on[ROUNDS / 2] / off[ROUNDS / 2] - 100);
  }

  private static long millisToStart(String classPath, boolean enabled) throws Exception {
    Process process =
        new ProcessBuilder(
                ProcessHandle.current().info().command().orElseThrow(),
                "-cp",
                classPath,
                "shop.Shop",
                "--agent.resilience.enabled=" + enabled)
            .redirectError(ProcessBuilder.Redirect.INHERIT)
            .start();
    String printed = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
    assertThat(process.waitFor()).as(printed).isZero();
    return Long.parseLong(printed.strip());
  }
}
