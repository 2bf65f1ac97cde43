package dev.agentresilience.actuate;

import static dev.agentresilience.testing.Rejected.assertRejected;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.awaitility.Awaitility.await;

import com.sun.net.httpserver.HttpServer;
import dev.agentresilience.AgentResilience;
import dev.agentresilience.AgentRun;
import dev.agentresilience.AgentTask;
import dev.agentresilience.AgentTasks;
import dev.agentresilience.AgentTool;
import dev.agentresilience.ApprovalRequiredException;
import dev.agentresilience.Approvals;
import dev.agentresilience.Effect;
import dev.agentresilience.RejectionReason;
import dev.agentresilience.TaskState;
import dev.agentresilience.testing.Browser;
import dev.agentresilience.testing.Script;
import dev.agentresilience.testing.Tools;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.openqa.selenium.By;
import org.openqa.selenium.Keys;
import org.openqa.selenium.WebDriverException;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriver;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.annotation.Bean;
import org.springframework.security.config.Customizer;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.config.annotation.web.configuration.EnableWebSecurity;
import org.springframework.security.core.userdetails.User;
import org.springframework.security.provisioning.InMemoryUserDetailsManager;
import org.springframework.security.web.SecurityFilterChain;

/**
 * The console in a real browser, behind Spring Security's login and its check for forged requests.
 */
@ExtendWith(OutputCaptureExtension.class)
class ConsoleTest {
  private static final String MARKUP =
      "<script>document.title='ran'</script><img src=x onerror=\"document.title='ran'\">";
  private static final ConditionFactory SOON =
      await()
          .atMost(Duration.ofSeconds(60))
          .pollInterval(Duration.ofMillis(50))
          .ignoreExceptionsInstanceOf(WebDriverException.class);

  private static ChromeDriver browser;
  private static WebApp secured;
  private static Shop shop;

  /** An agent's tools and its task. */
  public static class Shop {
    private final List<String> done = new CopyOnWriteArrayList<>();
    private volatile boolean broken = true;

    @AgentTool(
        domain = "orders",
        effect = Effect.ONCE,
        key = "#quote",
        approveWhen = "#cents > 100000")
    public String placeOrder(String quote, long cents, String note) {
      done.add(quote);
      return "PO-1";
    }

    @AgentTask(name = "restock")
    public void restock(String error) {
      if (broken) {
        throw new IllegalStateException(error);
      }
      done.add("restocked");
    }

    public void repair() {
      broken = false;
    }

    public List<String> done() {
      return done;
    }
  }

  @EnableWebSecurity
  static class Login {
    @Bean
    SecurityFilterChain rules(HttpSecurity http) {
      return http.authorizeHttpRequests(all -> all.anyRequest().authenticated())
          .formLogin(Customizer.withDefaults())
          .build();
    }

    @Bean
    InMemoryUserDetailsManager users() {
      return new InMemoryUserDetailsManager(
          User.withUsername("ada").password("{noop}secret").build());
    }
  }

  @BeforeAll
  static void start() {
    browser = Browser.start();
    secured =
        new WebApp(
            WebApp.NO_REDIS,
            "spring.main.sources=" + Shop.class.getName() + "," + Login.class.getName(),
            "management.endpoint.agentresilience.access=unrestricted",
            "agent.resilience.scheduler.poll-interval=100ms",
            "agent.resilience.tasks.restock.retry.max-attempts=1",
            "agent.resilience.domains.service.calls=orders",
            "agent.resilience.domains.orders.rate-limit.requests=50/m",
            "agent.resilience.domains.orders.inner-layers.gateway=unknown");
    shop = secured.bean(Shop.class);
    browser.get(secured.url("agentresilience/console"));
    browser.findElement(By.name("username")).sendKeys("ada");
    browser.findElement(By.name("password")).sendKeys("secret", Keys.ENTER);
    SOON.until(() -> text("operator").equals("ada"));
  }

  @BeforeEach
  void openConsole() {
    browser.get(secured.url("agentresilience/console"));
  }

  @AfterAll
  static void stop() {
    if (browser != null) {
      browser.quit();
    }
    if (secured != null) {
      secured.close();
    }
  }

  private static String text(String id) {
    return browser.findElement(By.id(id)).getText();
  }

  private static void press(String label, String within) {
    SOON.untilAsserted(
        () -> browser.findElement(By.xpath("//" + within + "//button[.='" + label + "']")).click());
  }

  private static void confirm() {
    press("Confirm", "dialog");
    SOON.until(() -> !browser.findElement(By.id("confirm")).isDisplayed());
  }

  @Test
  void anOperatorWorksThroughTheInbox(CapturedOutput output) {
    String approval =
        catchThrowableOfType(
                ApprovalRequiredException.class,
                () -> shop.placeOrder("Q-1", 9_007_199_254_740_993L, MARKUP))
            .approvalId();
    secured.loseReply("key " + MARKUP);
    AgentTasks tasks = secured.bean(AgentTasks.class);
    tasks.submit("restock", "night/1", "error " + MARKUP);
    SOON.untilAsserted(
        () ->
            assertThat(text("inbox"))
                .contains("key " + MARKUP, "error " + MARKUP, "\"<script>", "9007199254740993"));
    assertThat(browser.findElements(By.cssSelector("main script, main img"))).isEmpty();
    assertThat(browser.getTitle()).isEqualTo("Agent Resilience");
    browser.findElement(By.tagName("summary")).click();
    SOON.until(() -> text("inbox").contains("Attempt 1"));

    press("Approve", "main");
    confirm();
    assertThat(shop.placeOrder("Q-1", 9_007_199_254_740_993L, MARKUP)).isEqualTo("PO-1");
    assertThat(secured.bean(Approvals.class).find(approval).orElseThrow().decidedBy())
        .isEqualTo("ada");

    press("Applied", "main");
    browser.findElement(By.id("result")).sendKeys("{\"number\": \"R-7\"");
    press("Confirm", "dialog");
    SOON.until(() -> text("refusal").equals("The result must be JSON text"));
    browser.findElement(By.id("result")).sendKeys("}");
    confirm();
    SOON.untilAsserted(
        () ->
            assertThat(
                    secured
                        .bean(WebApp.Payments.class)
                        .charge("key " + MARKUP, Script.outage())
                        .number())
                .isEqualTo("R-7"));

    shop.repair();
    press("Pause", "article[@data-task='restock']");
    confirm();
    press("Replay", "main");
    confirm();
    press("Resume", "article[@data-task='restock']");
    assertThat(tasks.find("night/1").orElseThrow().state()).isEqualTo(TaskState.WAITING);
    confirm();
    SOON.until(() -> shop.done().contains("restocked"));
    SOON.until(() -> text("inbox").equals("Nothing waits for a person."));
    assertThat(output).contains("by=\"ada\" action=dead-letters/replay on=\"night/1\"");
  }

  @Test
  void itShowsDomainsTheEnvelopeAndRunsAndPausesADomain() throws Exception {
    Tools tools = secured.bean(Tools.class);
    try (AgentRun ignored = secured.bean(AgentResilience.class).openRun("run " + MARKUP)) {
      tools.blockingOrElse(Script.outage(), failure -> "cached", failure -> "");
    }
    SOON.untilAsserted(
        () ->
            assertThat(text("runs"))
                .contains("run " + MARKUP, "blockingOrElse")
                .doesNotContain("running"));
    assertThat(browser.findElements(By.cssSelector(".track .is-failure"))).hasSize(4);
    assertThat(browser.findElements(By.cssSelector(".track .is-fallback"))).hasSize(1);
    assertThat(text("domains")).contains("requests/1m", "/ 50");
    assertThat(browser.findElements(By.cssSelector(".node.unknown .name")))
        .extracting(WebElement::getText)
        .containsExactlyInAnyOrder("service", "orders");
    assertThat(browser.findElements(By.className("edge"))).hasSize(1);

    press("Pause", "article[@data-domain='service']");
    confirm();
    assertRejected(RejectionReason.PAUSED, () -> tools.blocking(() -> "ran"));
    SOON.until(() -> text("domains").contains("paused by ada"));
    press("Resume", "article[@data-domain='service']");
    confirm();
    assertThat(tools.blocking(() -> "ran")).isEqualTo("ran");
  }

  @Test
  void byDefaultNothingCanBeChanged() {
    try (WebApp app = new WebApp(WebApp.NO_REDIS)) {
      String id = app.loseReply("o-1");
      browser.get(app.url("agentresilience/console"));
      SOON.until(() -> text("inbox").contains("o-1"));
      assertThat(text("operator")).isEqualTo("read-only");
      assertThat(browser.findElements(By.cssSelector("main button"))).isEmpty();

      for (String route :
          List.of("outcomes/" + id + "/not-applied", "domains/pause", "dead-letters/replay")) {
        assertThat(app.post("agentresilience/" + route, Map.of("by", "eve", "name", "service")))
            .isIn(404, 405);
      }
    }
  }

  @Test
  void anotherSiteCanNeitherActNorFrameIt() throws IOException {
    HttpServer site =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    try (WebApp app =
        new WebApp(WebApp.NO_REDIS, "management.endpoint.agentresilience.access=unrestricted")) {
      byte[] page =
          ("<!doctype html><iframe src='" + app.url("agentresilience/console") + "'></iframe>")
              .getBytes(StandardCharsets.UTF_8);
      site.createContext(
          "/",
          exchange -> {
            exchange.sendResponseHeaders(200, page.length);
            exchange.getResponseBody().write(page);
            exchange.close();
          });
      site.start();
      String everyKindOfPost =
          """
          const [url, done] = arguments;
          const body = '{"name": "service"}';
          Promise.allSettled([
            {mode: 'no-cors'},
            {mode: 'no-cors', body},
            {mode: 'no-cors', body: new Blob([body])},
            {mode: 'no-cors', body: new URLSearchParams({name: 'service'})},
            {body, headers: {'Content-Type': 'application/json'}},
          ].map(options => fetch(url, {method: 'POST', ...options}))).then(() => done());
          """;
      String pause = app.url("agentresilience/domains/pause?name=service");
      browser.get("http://127.0.0.1:" + site.getAddress().getPort());
      browser.executeAsyncScript(everyKindOfPost, pause);
      assertThat(app.get("agentresilience").at("/paused/domains")).isEmpty();
      assertThat(browser.switchTo().frame(0).findElement(By.tagName("body")).getText())
          .isEqualTo("Open the console in a window of its own.");

      browser.get(app.url("agentresilience/console"));
      browser.executeAsyncScript(everyKindOfPost, pause);
      assertThat(app.get("agentresilience").at("/paused/domains"))
          .as("from its own site")
          .hasSize(1);
    } finally {
      site.stop(0);
    }
  }
}
