package dev.agentresilience.actuate;

import static dev.agentresilience.testing.Rejected.assertRejected;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.assertj.core.api.Assertions.tuple;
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
import dev.agentresilience.Outcomes;
import dev.agentresilience.RejectionReason;
import dev.agentresilience.TaskState;
import dev.agentresilience.ToolRefusedException;
import dev.agentresilience.actuate.ActionHistory.Action;
import dev.agentresilience.store.setup.Stores;
import dev.agentresilience.testing.Browser;
import dev.agentresilience.testing.Script;
import dev.agentresilience.testing.SwitchedStore;
import dev.agentresilience.testing.Tools;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.openqa.selenium.By;
import org.openqa.selenium.Cookie;
import org.openqa.selenium.Keys;
import org.openqa.selenium.WebDriverException;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriver;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.annotation.Bean;
import org.springframework.core.annotation.Order;
import org.springframework.security.config.Customizer;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.config.annotation.web.configuration.EnableWebSecurity;
import org.springframework.security.config.annotation.web.configurers.CsrfConfigurer;
import org.springframework.security.config.annotation.web.reactive.EnableWebFluxSecurity;
import org.springframework.security.config.web.server.ServerHttpSecurity;
import org.springframework.security.core.userdetails.MapReactiveUserDetailsService;
import org.springframework.security.core.userdetails.User;
import org.springframework.security.core.userdetails.UserDetails;
import org.springframework.security.provisioning.InMemoryUserDetailsManager;
import org.springframework.security.web.SecurityFilterChain;
import org.springframework.security.web.server.SecurityWebFilterChain;
import org.springframework.test.util.ReflectionTestUtils;
import org.springframework.web.util.WebUtils;

/**
 * The console in a real browser, behind Spring Security's login and its check for forged requests.
 */
@ExtendWith(OutputCaptureExtension.class)
class ConsoleTest {
  private static final String CONSOLE = "/ops/manage/agent/console";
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
      if (error.equals("unfit")) {
        throw new ToolRefusedException("No such shelf");
      }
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
    /** For a browser that has the cookie "spa", as a single-page application is set up. */
    @Bean
    @Order(0)
    SecurityFilterChain singlePageRules(HttpSecurity http) {
      return rules(
          http.securityMatcher(request -> WebUtils.getCookie(request, "spa") != null)
              .csrf(CsrfConfigurer::spa));
    }

    @Bean
    SecurityFilterChain rules(HttpSecurity http) {
      return http.authorizeHttpRequests(all -> all.anyRequest().authenticated())
          .formLogin(Customizer.withDefaults())
          .build();
    }

    @Bean
    InMemoryUserDetailsManager users() {
      return new InMemoryUserDetailsManager(ada());
    }
  }

  @EnableWebFluxSecurity
  static class ReactiveLogin {
    @Bean
    SecurityWebFilterChain rules(ServerHttpSecurity http) {
      return http.authorizeExchange(all -> all.anyExchange().authenticated())
          .formLogin(Customizer.withDefaults())
          .build();
    }

    @Bean
    MapReactiveUserDetailsService users() {
      return new MapReactiveUserDetailsService(ada());
    }
  }

  /** Lets a test take the store away. */
  static class StoreSwitch implements BeanPostProcessor {
    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
      if (bean instanceof Stores stores) {
        ReflectionTestUtils.setField(bean, "records", new SwitchedStore(stores.records()));
      }
      return bean;
    }
  }

  private static UserDetails ada() {
    return User.withUsername("ada").password("{noop}secret").build();
  }

  /** With the endpoint on a port of its own, and with every part of its path changed. */
  private static WebApp elsewhere(String... more) {
    Stream<String> moved =
        Stream.of(
            WebApp.NO_REDIS,
            "spring.jackson.property-naming-strategy=SNAKE_CASE",
            "management.server.address=127.0.0.1",
            "management.server.port=0",
            "management.server.base-path=/ops",
            "management.endpoints.web.base-path=/manage",
            "management.endpoints.web.path-mapping.agentresilience=agent",
            "management.endpoint.agentresilience.access=unrestricted");
    return new WebApp(Stream.concat(moved, Stream.of(more)).toArray(String[]::new));
  }

  @BeforeAll
  static void start() {
    browser = Browser.start();
    secured =
        elsewhere(
            "spring.main.sources="
                + Shop.class.getName()
                + ","
                + Login.class.getName()
                + ","
                + StoreSwitch.class.getName(),
            "agent.resilience.defaults.breaker.enabled=false",
            "agent.resilience.scheduler.poll-interval=100ms",
            "agent.resilience.tasks.restock.retry.max-attempts=1",
            "agent.resilience.tasks.constructor.command=never-run",
            "agent.resilience.domains.service.calls=orders",
            "agent.resilience.domains.orders.rate-limit.requests=50/m",
            "agent.resilience.domains.orders.inner-layers.gateway=unknown");
    shop = secured.bean(Shop.class);
    logIn(secured.managementUrl(CONSOLE));
  }

  private static void logIn(String console) {
    browser.get(console);
    browser.findElement(By.name("username")).sendKeys("ada");
    browser.findElement(By.name("password")).sendKeys("secret", Keys.ENTER);
    SOON.until(() -> text("operator").equals("ada"));
  }

  @BeforeEach
  void openConsole() {
    browser.get(secured.managementUrl(CONSOLE));
    awaitEmptyInbox();
  }

  /** The inbox is drawn last, and moves what is below it from under a click. */
  private static void awaitEmptyInbox() {
    SOON.until(() -> text("inbox").equals("Nothing waits for a person."));
  }

  @AfterEach
  void emptyInbox() {
    Approvals approvals = secured.bean(Approvals.class);
    approvals.pending().forEach(each -> approvals.deny(each.id(), "test"));
    Outcomes outcomes = secured.bean(Outcomes.class);
    outcomes.unknown().forEach(each -> outcomes.markNotApplied(each.id(), "test"));
    AgentTasks tasks = secured.bean(AgentTasks.class);
    tasks.deadLetters().forEach(each -> tasks.discard(each.id()));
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

  /** Does now what the next poll would. */
  private static void refresh() {
    browser.executeAsyncScript("refreshProcess().then(refreshInbox).then(arguments[0])");
  }

  private static List<String> texts(String selector) {
    String inOneRoundTrip =
        "return [...document.querySelectorAll(arguments[0])].map(each => each.innerText)";
    return ((List<?>) browser.executeScript(inOneRoundTrip, selector))
        .stream().map(String::valueOf).toList();
  }

  private static String askForApproval(String quote, String note) {
    return catchThrowableOfType(
            ApprovalRequiredException.class, () -> shop.placeOrder(quote, 200_000, note))
        .approvalId();
  }

  private static void confirm() {
    press("Confirm", "dialog");
    SOON.until(() -> !browser.findElement(By.id("confirm")).isDisplayed());
  }

  /** A card leaves a moment after its dialog, and the next card moves into its place. */
  private static void awaitGone(String label) {
    SOON.until(() -> !texts("#inbox button").contains(label));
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
    SOON.until(() -> tasks.deadLetters().size() == 1);
    refresh();
    SOON.untilAsserted(
        () ->
            assertThat(text("inbox"))
                .contains("key " + MARKUP, "error " + MARKUP, "\"<script>", "9007199254740993"));
    assertThat(browser.findElements(By.cssSelector("main script, main img"))).isEmpty();
    assertThat(ConsolePage.HTML).contains("has not run");
    assertThat(texts("main").get(0)).doesNotContain("has not run");
    assertThat(browser.getTitle()).isEqualTo("Agent Resilience");
    browser.findElement(By.tagName("summary")).click();
    SOON.until(() -> text("inbox").contains("Attempt 1"));

    press("Approve", "main");
    assertThat(text("subject")).contains("\"cents\":9007199254740993,");
    confirm();
    awaitGone("Approve");
    assertThat(shop.placeOrder("Q-1", 9_007_199_254_740_993L, MARKUP)).isEqualTo("PO-1");
    assertThat(secured.bean(Approvals.class).find(approval).orElseThrow().decidedBy())
        .isEqualTo("ada");

    press("Applied", "main");
    browser.findElement(By.id("result")).sendKeys("{\"number\": \"R-7\"");
    press("Confirm", "dialog");
    SOON.until(() -> text("refusal").equals("The result must be JSON text"));
    browser.findElement(By.id("result")).sendKeys("}");
    confirm();
    awaitGone("Applied");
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
    SOON.until(() -> text("tasks").contains("paused by ada"));
    press("Replay", "main");
    confirm();
    awaitEmptyInbox();
    press("Resume", "article[@data-task='restock']");
    assertThat(tasks.find("night/1").orElseThrow().state()).isEqualTo(TaskState.WAITING);
    confirm();
    SOON.until(() -> shop.done().contains("restocked"));
    refresh();
    awaitEmptyInbox();
    assertThat(output).contains("by=\"ada\" action=dead-letters/replay on=\"night/1\"");
    assertThat(
            new ActionHistory(secured.bean(Stores.class).records())
                .page("night/1", Paging.FIRST)
                .actions())
        .extracting(Action::action, Action::by, Action::authenticated)
        .containsExactly(tuple("dead-letters/replay", "ada", true));
  }

  @Test
  void everyListOfTheInboxHasMorePagesThanItsFirst() {
    AgentTasks tasks = secured.bean(AgentTasks.class);
    for (int i = 0; i < 11; i++) {
      askForApproval("page-" + i, "");
      secured.loseReply("page-" + i);
      tasks.submit("restock", "page +&/" + i, "unfit");
    }
    SOON.until(() -> tasks.deadLetters().size() == 11);
    refresh();
    SOON.untilAsserted(() -> assertThat(texts("#inbox article")).hasSize(30));
    List<String> seen = new ArrayList<>(texts("#inbox article"));

    for (String list : List.of("approvals", "unknown outcomes", "dead letters")) {
      press("Next", "nav[@aria-label='" + list + "']");
      SOON.until(() -> text("inbox").contains("Page 2 of the " + list));
    }
    seen.addAll(texts("#inbox article"));
    assertThat(seen).hasSize(33).doesNotHaveDuplicates();

    press("Discard", "main");
    confirm();
    SOON.untilAsserted(
        () -> assertThat(texts("#inbox article")).as("back on the first page").hasSize(12));
  }

  @Test
  void newsLeavesTheFocusAndOpenDetailsAlone() throws Exception {
    AgentTasks tasks = secured.bean(AgentTasks.class);
    tasks.submit("restock", "x".repeat(1_024), "unfit");
    SOON.until(() -> tasks.deadLetters().size() == 1);
    refresh();
    SOON.untilAsserted(() -> browser.findElement(By.tagName("summary")).click());
    SOON.until(() -> text("inbox").contains("Attempt 1"));
    WebElement pause = browser.findElement(By.cssSelector("[data-domain=orders] button"));
    pause.sendKeys(Keys.ENTER);
    browser.switchTo().activeElement().sendKeys(Keys.ESCAPE);

    secured.bean(Approvals.class).approve(askForApproval("used", ""), "bob");
    shop.placeOrder("used", 200_000, "");
    askForApproval("news", "pay \u202e001\u200b");
    refresh();

    SOON.untilAsserted(
        () -> assertThat(text("inbox")).contains("pay \\u202e001\\u200b", "Attempt 1"));
    assertThat(browser.switchTo().activeElement()).isEqualTo(pause);
    assertThat(browser.executeScript("return document.documentElement.scrollWidth > innerWidth"))
        .as("a long id pushes its buttons out of sight")
        .isEqualTo(false);
    assertThat(text("tasks")).contains("constructor").doesNotContain("paused");
  }

  @Test
  void aSlowAnswerNeitherUndoesANewerOneNorLosesItsDialog() {
    String firstAnswersLast =
        """
        const [answers, shown] = [[], []];
        const refresh = refresher(() => new Promise(answer => answers.push(answer)), text => shown.push(text));
        Promise.all([refresh(), refresh()]).then(() => arguments[0](shown));
        answers[1]('new');
        answers[0]('old');
        """;
    assertThat(browser.executeAsyncScript(firstAnswersLast)).isEqualTo(List.of("new"));

    press("Pause", "main");
    browser.executeScript(
        "const lost = new Promise((_, fail) => window.lose = fail); fetch = () => lost");
    press("Confirm", "dialog");
    assertThat(browser.findElement(By.id("cancel")).isEnabled()).isFalse();
    browser.executeScript("lose()");
    SOON.until(
        () ->
            text("refusal")
                .startsWith("The application does not answer. Check whether it took effect"));
  }

  @Test
  void itSaysWhenTheStoreOrTheLoginIsGone() {
    SwitchedStore store = (SwitchedStore) secured.bean(Stores.class).records();
    store.down(true);
    try {
      browser.navigate().refresh();
      SOON.until(() -> text("inbox").equals("The store cannot be reached."));
      assertThat(text("domains")).contains("orders");
    } finally {
      store.down(false);
    }

    browser.manage().deleteAllCookies();
    try {
      refresh();
      SOON.until(
          () -> text("connection").equals("out of date Your login has ended. Reload the page."));
    } finally {
      logIn(secured.managementUrl(CONSOLE));
    }
  }

  @Test
  void itSendsTheTokenOfASinglePageApplication() {
    browser.manage().addCookie(new Cookie("spa", "on"));
    try {
      secured.loseReply("spa");
      refresh();
      press("Not applied", "main");
      confirm();
      assertThat(secured.bean(Outcomes.class).unknown()).isEmpty();
    } finally {
      browser.manage().deleteCookieNamed("spa");
      browser.manage().deleteCookieNamed("XSRF-TOKEN");
    }
  }

  @Test
  void itActsBehindALoginUnderWebFlux() {
    try (WebApp app =
        elsewhere(
            "spring.main.web-application-type=reactive",
            "spring.main.sources=" + ReactiveLogin.class.getName())) {
      app.loseReply("o-1");
      logIn(app.managementUrl(CONSOLE));
      press("Not applied", "main");
      confirm();

      assertThat(app.bean(Outcomes.class).unknown()).isEmpty();
      assertThat(
              new ActionHistory(app.bean(Stores.class).records())
                  .page(null, Paging.FIRST)
                  .actions())
          .extracting(Action::by)
          .containsExactly("ada");
    }
  }

  @Test
  void itShowsDomainsTheEnvelopeAndRunsAndPausesADomain() throws Exception {
    Tools tools = secured.bean(Tools.class);
    try (AgentRun ignored = secured.bean(AgentResilience.class).openRun("run " + MARKUP)) {
      tools.blockingOrElse(Script.outage(), failure -> "cached", failure -> "");
    }
    refresh();
    SOON.untilAsserted(
        () ->
            assertThat(text("runs"))
                .contains("run " + MARKUP, "blockingOrElse")
                .doesNotContain("running"));
    assertThat(browser.findElements(By.cssSelector(".track .is-failure"))).hasSize(4);
    assertThat(browser.findElements(By.cssSelector(".track .is-fallback"))).hasSize(1);
    String lateStepOfALongRun =
        """
        const spans = [{call: 0, tool: 't', kind: 'call', note: '', startMillis: 9000, millis: 10}];
        return timeline({id: 'r', omitted: 1, spans}).querySelector('.span').style.width;
        """;
    assertThat(browser.executeScript(lateStepOfALongRun)).isEqualTo("99%");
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
    // Under WebFlux, since EndpointTest shows the same for Spring MVC.
    try (WebApp app = new WebApp(WebApp.NO_REDIS, "spring.main.web-application-type=reactive")) {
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

  @ParameterizedTest
  @ValueSource(strings = {"servlet", "reactive"})
  void anotherSiteCanNeitherActNorFrameIt(String stack) throws IOException {
    HttpServer site =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    try (WebApp app =
        new WebApp(
            WebApp.NO_REDIS,
            "spring.main.web-application-type=" + stack,
            "management.endpoint.agentresilience.access=unrestricted")) {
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
      awaitEmptyInbox();
      browser.executeAsyncScript(everyKindOfPost, pause);
      assertThat(app.get("agentresilience").at("/paused/domains"))
          .as("from its own site")
          .hasSize(1);

      refresh();
      press("Resume", "main");
      browser.findElement(By.id("name")).sendKeys("bob", Keys.ENTER);
      SOON.untilAsserted(
          () ->
              assertThat(app.get("agentresilience/actions").findValuesAsString("by"))
                  .contains("bob"));
    } finally {
      site.stop(0);
    }
  }
}
