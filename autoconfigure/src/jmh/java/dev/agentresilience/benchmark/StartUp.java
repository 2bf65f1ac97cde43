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

/**
 * The time to start an application of 200 tools in 50 domains: with the library on, with it off,
 * and with it off but Spring's proxies around the tools, which any annotation of this kind needs.
 */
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
        import org.springframework.aop.support.DefaultPointcutAdvisor;
        import org.springframework.aop.support.annotation.AnnotationMatchingPointcut;
        import org.springframework.boot.*;
        import org.springframework.context.annotation.*;
        @org.springframework.boot.autoconfigure.SpringBootApplication
        public class Shop {
          public static void main(String[] arguments) {
            var context = SpringApplication.run(Shop.class, arguments);
            System.out.println(java.lang.management.ManagementFactory.getRuntimeMXBean().getUptime());
            context.close();
          }
          @Bean @Profile("proxies") @Role(org.springframework.beans.factory.config.BeanDefinition.ROLE_INFRASTRUCTURE)
          static DefaultPointcutAdvisor doesNothing() {
            return new DefaultPointcutAdvisor(
                new AnnotationMatchingPointcut(null, AgentTool.class, true),
                (org.aopalliance.intercept.MethodInterceptor) call -> call.proceed());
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
    long[][] millis = new long[3][ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
      millis[0][round] = millisToStart(classPath, false, "default");
      millis[1][round] = millisToStart(classPath, false, "proxies");
      millis[2][round] = millisToStart(classPath, true, "default");
    }
    Arrays.stream(millis).forEach(Arrays::sort);
    long off = millis[0][ROUNDS / 2];
    long proxies = millis[1][ROUNDS / 2];
    long on = millis[2][ROUNDS / 2];
    System.out.printf(
        Locale.ROOT,
        "Start-up %s, median of %d: %d ms off, %d ms with empty proxies (%+.0f%%), %d ms on (%+.0f%%)%n",
        title,
        ROUNDS,
        off,
        proxies,
        100.0 * proxies / off - 100,
        on,
        100.0 * on / off - 100);
  }

  private static long millisToStart(String classPath, boolean enabled, String profile)
      throws Exception {
    Process process =
        new ProcessBuilder(
                ProcessHandle.current().info().command().orElseThrow(),
                "-cp",
                classPath,
                "shop.Shop",
                "--agent.resilience.enabled=" + enabled,
                "--spring.profiles.active=" + profile)
            .redirectError(ProcessBuilder.Redirect.INHERIT)
            .start();
    String printed = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
    assertThat(process.waitFor()).as(printed).isZero();
    return Long.parseLong(printed.strip());
  }
}
