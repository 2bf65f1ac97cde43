package dev.agentresilience.actuate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.agentresilience.testing.Browser;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.awaitility.core.ConditionFactory;
import org.openqa.selenium.By;
import org.openqa.selenium.Keys;
import org.openqa.selenium.WebDriverException;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriver;

/** The console in one browser, as an operator uses it. */
final class ConsoleTab implements AutoCloseable {
  static final ConditionFactory SOON =
      await()
          .atMost(Duration.ofSeconds(60))
          .pollInSameThread()
          .pollDelay(Duration.ZERO)
          .pollInterval(Duration.ofMillis(50))
          .ignoreExceptionsInstanceOf(WebDriverException.class);

  final ChromeDriver browser = Browser.start();

  void logIn(String console, String user) {
    browser.get(console);
    find("[name=username]").sendKeys(user);
    find("[name=password]").sendKeys("secret", Keys.ENTER);
    SOON.until(() -> text("#operator").equals(user));
  }

  /** Goes to a view such as {@code runs?task=restock}, and waits until that has been read. */
  void open(String view) {
    browser.executeAsyncScript(
        "history.pushState(null, '', '#' + arguments[0]); refreshProcess().then(openView).then(arguments[1])",
        view);
  }

  WebElement find(String selector) {
    return browser.findElement(By.cssSelector(selector));
  }

  /** Of those that are shown, with all white space as single blanks, and in one round trip. */
  List<String> texts(String selector) {
    String script =
        "return [...document.querySelectorAll(arguments[0])].filter(each => each.checkVisibility()).map(each => each.innerText ?? each.textContent)";
    return ((List<?>) browser.executeScript(script, selector))
        .stream().map(text -> text.toString().replaceAll("\\s+", " ").strip()).toList();
  }

  String text(String selector) {
    return String.join(" ", texts(selector));
  }

  /** Does now what the next poll would. */
  void refresh() {
    browser.executeAsyncScript("refreshAll().then(() => arguments[0]())");
  }

  /** Gives the text that has them all. */
  String awaitText(String selector, String... parts) {
    SOON.untilAsserted(
        () -> {
          if (!Stream.of(parts).allMatch(text(selector)::contains)) {
            refresh();
            assertThat(text(selector)).contains(parts);
          }
        });
    return text(selector);
  }

  /** By the keyboard, which no shift of the page can make miss. */
  void press(String label, String within) {
    By control = By.xpath("//%s//*[self::button or self::a][.='%s']".formatted(within, label));
    SOON.untilAsserted(
        () -> {
          if (browser.findElements(control).isEmpty()) {
            refresh();
          }
          browser.findElement(control).sendKeys(Keys.ENTER);
        });
  }

  void press(String label) {
    press(label, "main");
  }

  /** Does what changes the address, and waits until the view that it leads to has been read. */
  void follow(Runnable step) {
    browser.executeScript(
        "window.moved = new Promise(done => addEventListener('hashchange', done))");
    step.run();
    browser.executeAsyncScript("moved.then(refreshAll).then(() => arguments[0]())");
  }

  /** Confirms the dialog, and gives the notice that follows once the view is fresh. */
  String confirm() {
    find("#go").click();
    SOON.untilAsserted(() -> assertThat(texts("dialog")).isEmpty());
    refresh();
    return text("#notice");
  }

  String confirmInVain() {
    find("#go").click();
    SOON.until(() -> !text("#refusal").isEmpty());
    return text("#refusal");
  }

  void type(String selector, String text) {
    find(selector).sendKeys(Keys.chord(Keys.CONTROL, "a"), text);
  }

  /** With 0, the window's own width again. */
  void resize(int width) {
    browser.executeCdpCommand(
        "Emulation.setDeviceMetricsOverride",
        Map.of("width", width, "height", 0, "deviceScaleFactor", 0, "mobile", false));
  }

  @Override
  public void close() {
    browser.quit();
  }
}
