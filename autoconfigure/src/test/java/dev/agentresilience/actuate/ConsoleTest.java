package dev.agentresilience.actuate;

import static dev.agentresilience.actuate.ConsoleTab.SOON;
import static dev.agentresilience.testing.Rejected.assertRejected;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpServer;
import dev.agentresilience.AgentResilience;
import dev.agentresilience.AgentRun;
import dev.agentresilience.AgentTasks;
import dev.agentresilience.Approval;
import dev.agentresilience.ApprovalRequiredException;
import dev.agentresilience.Approvals;
import dev.agentresilience.Outcomes;
import dev.agentresilience.RejectionReason;
import dev.agentresilience.TaskState;
import dev.agentresilience.testing.ChildJvm;
import dev.agentresilience.testing.RedisServer;
import dev.agentresilience.testing.Script;
import dev.agentresilience.testing.Tools;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.openqa.selenium.By;
import org.openqa.selenium.Cookie;
import org.openqa.selenium.Keys;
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
import org.springframework.web.util.WebUtils;

/**
 * The console in a real browser, on a real Redis, behind Spring Security's login and its check for
 * forged requests.
 */
@ExtendWith(OutputCaptureExtension.class)
class ConsoleTest {
  private static final String CONSOLE = "/ops/manage/agent/console";
  private static final String SERVING = "The console is at ";
  private static final String EMPTY = "Nothing waits for a person.";
  private static final String MARKUP =
      "<script>document.title='ran'</script><img src=x onerror=\"document.title='ran'\">";

  private static RedisServer redis;
  private static ConsoleTab tab;
  private static WebApp first;
  private static AgentTasks tasks;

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
      return new InMemoryUserDetailsManager(user("ada"));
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
      return new MapReactiveUserDetailsService(user("bob"));
    }
  }

  private static UserDetails user(String name) {
    return User.withUsername(name).password("{noop}secret").build();
  }

  /** With the endpoint on a port of its own, and with every part of its path changed. */
  private static String[] shopSettings(Class<?> login, String... more) {
    String[] moved = {
      "spring.main.sources=" + Shop.class.getName() + "," + login.getName(),
      "spring.jackson.property-naming-strategy=SNAKE_CASE",
      "management.server.address=127.0.0.1",
      "agent.resilience.store.timeout=3s",
      "management.server.port=0",
      "management.server.base-path=/ops",
      "management.endpoints.web.base-path=/manage",
      "management.endpoints.web.path-mapping.agentresilience=agent",
      "management.endpoint.agentresilience.access=unrestricted"
    };
    return Stream.of(moved, redis.properties(), Shop.SETTINGS, more)
        .flatMap(Stream::of)
        .toArray(String[]::new);
  }

  /** Serves under WebFlux until its input ends, and then says what it has ordered. */
  static final class SecondProcess {
    private SecondProcess() {}

    public static void main(String[] properties) throws IOException {
      try (WebApp app = new WebApp(properties)) {
        System.out.println(SERVING + app.managementUrl(CONSOLE + "/"));
        System.in.transferTo(OutputStream.nullOutputStream());
      }
      System.out.println("Ordered: " + Shop.Orders.arrived);
      System.exit(0);
    }
  }

  @BeforeAll
  static void start() {
    redis = RedisServer.start();
    tab = new ConsoleTab();
    first =
        new WebApp(
            shopSettings(
                Login.class,
                "agent.resilience.tasks.constructor.command=never-run",
                "agent.resilience.domains.service.calls=orders",
                "agent.resilience.domains.orders.inner-layers.gateway=unknown"));
    tasks = first.bean(AgentTasks.class);
    tab.logIn(first.managementUrl(CONSOLE + "/"), "ada");
  }

  @BeforeEach
  void openConsole() {
    tab.browser.get(first.managementUrl(CONSOLE));
    tab.awaitText("#view", EMPTY);
  }

  /** For all tenants, so that one test's failure is not the next one's too. */
  @AfterEach
  void emptyInbox() {
    Shop.as(
        "",
        () -> {
          Approvals approvals = first.bean(Approvals.class);
          approvals.pending().stream()
              .map(Approval::runId)
              .filter(Objects::nonNull)
              .forEach(run -> tasks.cancel(run, "test"));
          approvals.pending().forEach(each -> approvals.deny(each.id(), "test"));
          Outcomes outcomes = first.bean(Outcomes.class);
          outcomes.unknown().forEach(each -> outcomes.markNotApplied(each.id(), "test"));
          tasks.deadLetters().forEach(each -> tasks.discard(each.id()));
        });
    Shop.Orders.arrived.clear();
  }

  @AfterAll
  static void stop() throws Exception {
    for (AutoCloseable each : new AutoCloseable[] {tab, first, redis}) {
      if (each != null) {
        each.close();
      }
    }
  }

  private static void negotiate(String id, long cents, String note) {
    tasks.submit(
        "negotiate",
        id,
        Map.of("quote", id, "line", Map.of("sku", "BOLT-M8", "cents", cents), "note", note));
  }

  private static void askForApproval(String quote, String note) {
    assertThatThrownBy(
            () ->
                first
                    .bean(Shop.Orders.class)
                    .placeOrder(quote, new Shop.Line("NUT", 200_000), note))
        .isInstanceOf(ApprovalRequiredException.class);
  }

  private static void awaitState(String id, TaskState state) {
    SOON.untilAsserted(
        () ->
            assertThat(tasks.find(id).orElseThrow().state())
                .as("%s", tasks.find(id).orElseThrow().lastError())
                .isEqualTo(state));
  }

  @Test
  void anOrderIsEditedAndApprovedAndItsRunIsLaterUndone(CapturedOutput output) {
    negotiate("Q-1", 9_007_199_254_740_993L, MARKUP);
    tab.awaitText("#view", "needs approval", "line.cents 9007199254740993", "note " + MARKUP);
    assertThat(ConsolePage.HTML).contains("has not run");
    assertThat(tab.text("main")).doesNotContain("has not run");

    tab.press("Edit");
    tab.type("[aria-label='line.cents']", "a lot");
    assertThat(tab.confirmInVain()).startsWith("line.cents takes a number");
    tab.type("[aria-label='line.cents']", "1.5");
    assertThat(tab.confirmInVain()).startsWith("The edit of line does not fit");
    tab.type("[aria-label='line.cents']", "9007199254740991");
    assertThat(tab.confirm()).contains("ada approved placeOrder at ", "Run Q-1, tenant acme");
    assertThat(tab.browser.switchTo().activeElement()).isEqualTo(tab.find("#notice"));
    awaitState("Q-1", TaskState.DONE);
    assertThat(Shop.Orders.arrived).containsExactly("Q-1 9007199254740991");

    tab.follow(() -> tab.press("Q-1", "div[@id='notice']"));
    tab.awaitText(
        "#view",
        "Q-1 done",
        "Tokens 2,000 in, 200 out",
        "Cost 0.30",
        "Approved by ada at",
        "with edits",
        "9007199254740991 was 9007199254740993",
        "note " + MARKUP);
    assertThat(tab.texts(".steps [data-column=Step]"))
        .containsExactly("clerk model", "placeOrder effect", "clerk model");
    assertThat(tab.texts("main script, main img")).isEmpty();
    assertThat(tab.browser.getTitle()).isEqualTo("Agent Resilience");

    tab.press("Undo");
    assertThat(tab.confirm()).contains("ada asked for the undo");
    tab.awaitText("#view", "Q-1 undone", "ada approved placeOrder", "ada asked for the run");
    assertThat(Shop.Orders.arrived).endsWith("Q-1 cancelled");
    assertThat(output).contains("by=\"ada\" action=runs/undo on=\"Q-1\"");
  }

  @Test
  void aDenialTakesANoteAndIsShownAsNoFailure() {
    negotiate("Q-2", 200_000, "");
    tab.press("Deny");
    tab.type("#note", "Too dear " + MARKUP);
    assertThat(tab.confirm()).contains("ada denied placeOrder", "Run Q-2");
    awaitState("Q-2", TaskState.DONE);
    assertThat(tasks.result("Q-2", String.class).orElseThrow()).contains("Too dear");
    tab.open("run?id=Q-2&scope=acme");
    tab.awaitText(".steps", "placeOrder effect denied", "Denied by ada", "Too dear " + MARKUP);

    tasks.submit("reorder", "R-2", "");
    tab.open("inbox");
    tab.awaitText("#view", "run R-2");
    assertThat(tab.texts("#view button"))
        .as("a call of the code")
        .containsExactly("Approve", "Deny");
    Approvals approvals = first.bean(Approvals.class);
    approvals.deny(approvals.pending().get(0).id(), "eve, from code");
    assertThat(tab.awaitText("#view", "denied reorder"))
        .doesNotContain("Exception", "Replay", "dead letter");
    tab.follow(() -> tab.press("R-2", "div[@id='view']"));
    tab.awaitText("#view", "R-2 denied", "Denied by eve, from code");
    assertThat(tab.texts("#view button")).containsExactly("Discard");
    assertThat(tab.texts("#timelines .call > :nth-child(2)"))
        .containsExactly("denied", "needs approval");
    assertThat(tab.texts("#view .bad, #timelines .bad")).isEmpty();
    assertThat(Shop.Orders.arrived).isEmpty();
  }

  @Test
  void anAppliedOutcomeNeedsAResultOfTheRightShape() throws Exception {
    first.loseReply("key " + MARKUP);
    tab.press("Applied");
    assertThat(tab.text("dialog")).contains("key " + MARKUP, "{ \"number\" : \"text\" }");
    assertThat(tab.confirmInVain()).startsWith("Give the result that later calls will get");
    tab.type("#result", "{\"nummer\": \"R-7\"}");
    assertThat(tab.confirmInVain()).endsWith("it lacks the field number");
    tab.type("#result", "{\"number\": \"R-7\"}");
    assertThat(tab.confirm()).contains("ada marked charge as applied");
    assertThat(first.bean(WebApp.Payments.class).charge("key " + MARKUP, Script.outage()).number())
        .isEqualTo("R-7");
  }

  @Test
  void anOutcomeThatWasNotAppliedLeadsToTheReplayOfItsRun() {
    tasks.submit("reorder", "R-3", "lose the reply");
    tab.press("Approve");
    tab.confirm();
    awaitState("R-3", TaskState.DEAD);

    tab.press("Not applied");
    assertThat(tab.confirm())
        .contains("Run R-3", "Nothing has been sent yet", "Replay the run to make the call");
    tab.press("Replay the run");
    tab.confirm();
    awaitState("R-3", TaskState.DONE);
    assertThat(Shop.Orders.arrived).containsExactly("R-3 200000", "R-3 200000");
    tab.open("run?id=R-3&scope=acme");
    assertThat(tab.texts(".deeds [data-column=What]"))
        .containsExactly(
            "approved placeOrder", "marked placeOrder as not applied", "replayed the run");
    assertThat(tab.texts(".decision")).hasSize(1);
  }

  @Test
  void aProcessThatStartsLaterUnderWebFluxFindsAndCancelsTheRunsOfAnother(@TempDir Path folder)
      throws Exception {
    Shop.as(
        "globex",
        () -> {
          negotiate("Q-4", 100, "");
          awaitState("Q-4", TaskState.DONE);
          for (int i = 0; i < 30; i++) {
            tasks.submit("restock", "shelf +&/" + i, "");
          }
          negotiate("Q-5", 200_000, "");
          awaitState("Q-5", TaskState.NEEDS_APPROVAL);
        });

    Path log = folder.resolve("log");
    Process second =
        ChildJvm.of(
                SecondProcess.class,
                shopSettings(ReactiveLogin.class, "spring.main.web-application-type=reactive"))
            .redirectErrorStream(true)
            .redirectOutput(log.toFile())
            .start();
    try {
      Pattern serving = Pattern.compile(SERVING + "(.+)\\R");
      SOON.until(() -> !second.isAlive() || serving.matcher(Files.readString(log)).find());
      Matcher console = serving.matcher(Files.readString(log));
      assertThat(console.find()).as(Files.readString(log)).isTrue();
      tab.logIn(console.group(1), "bob");
      tab.follow(() -> tab.press("Runs", "header"));
      tab.follow(() -> tab.find("#search [name=scope]").sendKeys("globex", Keys.ENTER));
      assertThat(tab.texts("[data-column=Tenant]")).hasSize(25).containsOnly("globex");
      assertThat(tab.texts("[data-column=Run]")).startsWith("Q-5").doesNotContain("Q-4");
      tab.press("Next");
      tab.awaitText("#view", "Page 2", "Q-4");
      tab.follow(() -> tab.press("Q-4"));
      tab.awaitText("#view", "Q-4 done", "Cost 0.30", "placeOrder effect succeeded");

      tab.open("spending");
      tab.awaitText("#view", "Today", "globex 0.45");
      tab.open("runs?task=negotiate&state=NEEDS_APPROVAL");
      assertThat(tab.texts("[data-column=Run]")).containsExactly("Q-5");
      tab.follow(() -> tab.press("Q-5"));
      tab.press("Cancel run");
      assertThat(tab.confirm()).contains("bob cancelled a run of negotiate");
      tab.awaitText("#view", "Q-5 cancelled", "Cancelled by bob", "Its request is withdrawn");
      second.getOutputStream().close();
      SOON.until(() -> !second.isAlive());
      assertThat(Files.readString(log)).contains("Ordered: []");
    } finally {
      second.destroyForcibly().waitFor();
    }

    tab.browser.get(first.managementUrl(CONSOLE + "#activity"));
    tab.awaitText("#view tbody tr:first-child", "bob cancelled the run Q-5 globex");
    assertThat(Shop.Orders.arrived).containsExactly("Q-4 100");
  }

  @Test
  void everyListOfTheInboxHasMorePagesThanItsFirst() {
    for (int i = 0; i < 11; i++) {
      askForApproval("page-" + i, "");
      first.loseReply("page-" + i);
      tasks.submit("restock", "page +&/" + i, "error " + MARKUP);
    }
    SOON.until(() -> tasks.deadLetters().size() == 11);
    tab.awaitText("#view", "Page 1 of the dead letters", "IllegalStateException: error " + MARKUP);
    List<String> seen = new ArrayList<>(tab.texts("#view article"));

    for (String list : List.of("approvals", "unknown outcomes", "dead letters")) {
      tab.press("Next", "nav[@aria-label='" + list + "']");
      tab.awaitText("#view", "Page 2 of the " + list);
    }
    seen.addAll(tab.texts("#view article"));
    assertThat(seen).hasSize(33).doesNotHaveDuplicates();

    tab.press("Discard");
    tab.confirm();
    SOON.untilAsserted(
        () -> assertThat(tab.texts("#view article")).as("back on the first page").hasSize(12));
  }

  @Test
  void newsLeavesTheFocusAloneAndAPhoneHasRoomForEverything() {
    tasks.submit("restock", "x".repeat(1_024), "No shelf");
    tab.press("Replay");
    tab.browser.switchTo().activeElement().sendKeys(Keys.ESCAPE);
    askForApproval("news", "pay \u202e001\u200b");
    tab.awaitText("#view", "pay \\u202e001\\u200b");
    assertThat(tab.browser.switchTo().activeElement().getText()).isEqualTo("Replay");

    tab.resize(375);
    try {
      for (String view :
          List.of("inbox", "runs", "run?scope=acme&id=" + "x".repeat(1_024), "domains")) {
        tab.open(view);
        assertThat(
                tab.browser.executeScript(
                    "return document.documentElement.scrollWidth <= innerWidth"))
            .as(view)
            .isEqualTo(true);
        assertThat(
                tab.browser.executeScript(
                    "return Math.min(...[...document.querySelectorAll('button')].map(each => each.offsetHeight || 99))"))
            .isEqualTo(44L);
      }
    } finally {
      tab.resize(0);
    }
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
    assertThat(tab.browser.executeAsyncScript(firstAnswersLast)).isEqualTo(List.of("new"));

    tab.open("domains");
    tab.press("Pause");
    tab.browser.executeScript(
        "const lost = new Promise((_, fail) => window.lose = fail); fetch = () => lost");
    tab.find("#go").click();
    assertThat(tab.find("#cancel").isEnabled()).isFalse();
    tab.browser.executeScript("lose()");
    tab.awaitText("#refusal", "The application does not answer. Check whether it took effect");
  }

  @Test
  void whileTheStoreIsUnreachableItSaysSoAndDecidesNothing() {
    askForApproval("outage", "");
    tab.press("Approve");
    redis.freeze();
    try {
      assertThat(tab.confirmInVain()).startsWith("The store cannot be reached.");
      tab.press("Back", "dialog");
      tab.awaitText("#view", "The store cannot be reached.");
      tab.open("domains");
      tab.awaitText("#domains", "orders");
    } finally {
      redis.thaw();
    }
    tab.open("inbox");
    tab.awaitText("#view", "needs approval placeOrder");
  }

  @Test
  void anActionNeedsTheTokenAndALoginThatHasNotEnded() {
    String withoutToken =
        "send('/domains/pause', {method: 'POST', body: '{\"name\": \"orders\"}'}, {'Content-Type': 'application/json'}).then(reply => arguments[0](reply.status))";
    assertThat(tab.browser.executeAsyncScript(withoutToken)).isEqualTo(403L);

    first.loseReply("ended");
    tab.press("Not applied");
    tab.browser.manage().deleteAllCookies();
    try {
      assertThat(tab.confirmInVain()).containsIgnoringCase("your login has ended");
      tab.awaitText("#connection", "out of date Your login has ended. Reload the page.");
      assertThat(first.bean(Outcomes.class).unknown()).hasSize(1);
    } finally {
      tab.logIn(first.managementUrl(CONSOLE), "ada");
    }

    tab.browser.manage().addCookie(new Cookie("spa", "on"));
    try {
      tab.press("Not applied");
      tab.confirm();
      assertThat(first.bean(Outcomes.class).unknown())
          .as("with the token of a single-page application")
          .isEmpty();
    } finally {
      tab.browser.manage().deleteCookieNamed("spa");
      tab.browser.manage().deleteCookieNamed("XSRF-TOKEN");
    }
  }

  @Test
  void aDomainShowsAFailureAtOnceAndCanBePaused() throws Exception {
    Tools tools = first.bean(Tools.class);
    try (AgentRun ignored = first.bean(AgentResilience.class).openRun("run " + MARKUP)) {
      tools.blockingOrElse(Script.outage(), failure -> "cached", failure -> "");
      tab.refresh();
      assertThat(tab.text("#troubles")).contains("service is failing", "in blockingOrElse at");
      tab.open("domains");
      assertThat(tab.text("[data-domain=service]"))
          .contains("service failing", "calls 4 failures 4", "Last failure: ");
      assertThat(tab.text("[data-domain=orders]")).contains("requests/1m", "/ 500");
      assertThat(tab.text("#tasks")).contains("constructor").doesNotContain("Paused");
      assertThat(tab.texts(".node.unknown .name")).contains("service", "orders");

      tab.press("Pause", "article[@data-domain='service']");
      assertThat(tab.confirm()).contains("ada paused service");
      assertRejected(RejectionReason.PAUSED, () -> tools.blocking(() -> "ran"));
      tab.awaitText("#domains", "Paused by ada");
      tab.press("Resume", "article[@data-domain='service']");
      tab.confirm();
      assertThat(tools.blocking(() -> "ran")).isEqualTo("ran");
      tab.awaitText("[data-domain=service]", "service answering", "calls 5 failures 4");
    }

    tab.open("runs");
    assertThat(tab.text("#timelines article:first-of-type"))
        .contains("run " + MARKUP, "blockingOrElse fallback", "× 4", "blocking paused");
    assertThat(tab.texts("article:first-of-type .track .is-failure")).hasSize(4);
    String lateStepOfALongRun =
        """
        const spans = [{call: 0, tool: 't', kind: 'call', note: '', startMillis: 9000, millis: 10}];
        return timeline({id: 'r', omitted: 1, spans}).querySelector('.span').style.width;
        """;
    assertThat(tab.browser.executeScript(lateStepOfALongRun)).isEqualTo("99%");
  }

  @Test
  void theRunsOfAPausedTaskAreShownAsPaused() {
    tab.open("domains");
    tab.press("Pause", "article[@data-task='restock']");
    tab.confirm();
    tasks.submit("restock", "held", "");
    tab.open("runs?id=held");
    assertThat(tab.texts("[data-column=State]")).containsExactly("paused");
    tab.open("domains");
    tab.press("Resume", "article[@data-task='restock']");
    tab.confirm();
    awaitState("held", TaskState.DONE);
  }

  @Test
  void byDefaultNothingCanBeChangedAndThePageSaysWhy() {
    // Under WebFlux, since EndpointTest shows the same for Spring MVC.
    try (WebApp app = new WebApp(WebApp.NO_REDIS, "spring.main.web-application-type=reactive")) {
      String id = app.loseReply("o-1");
      tab.browser.get(app.url("agentresilience/console"));
      tab.awaitText(
          "main",
          "o-1",
          "read-only, because",
          "management.endpoint.agentresilience.access=unrestricted");
      assertThat(tab.texts("main button")).isEmpty();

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
      tab.browser.get("http://127.0.0.1:" + site.getAddress().getPort());
      tab.browser.executeAsyncScript(everyKindOfPost, pause);
      assertThat(app.get("agentresilience").at("/paused/domains")).isEmpty();
      assertThat(tab.browser.switchTo().frame(0).findElement(By.tagName("body")).getText())
          .isEqualTo("Open the console in a window of its own.");

      tab.browser.get(app.url("agentresilience/console"));
      tab.awaitText("#view", EMPTY);
      tab.browser.executeAsyncScript(everyKindOfPost, pause);
      assertThat(app.get("agentresilience").at("/paused/domains"))
          .as("from its own site")
          .hasSize(1);

      tab.open("domains");
      tab.press("Resume");
      tab.browser.findElement(By.id("name")).sendKeys("bob", Keys.ENTER);
      SOON.untilAsserted(
          () ->
              assertThat(app.get("agentresilience/actions").findValuesAsString("by"))
                  .contains("bob"));
    } finally {
      site.stop(0);
    }
  }
}
