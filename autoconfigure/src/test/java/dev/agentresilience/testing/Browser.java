package dev.agentresilience.testing;

import java.util.List;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;

/** Debian's Chromium, headless, which can resolve no name and so reach nothing but loopback. */
public final class Browser {
  private Browser() {}

  public static ChromeDriver start() {
    ChromeDriverService driver =
        new ChromeDriverService.Builder()
            .usingDriverExecutable(
                Programs.require("chromedriver", "chromium-driver", List.of()).toFile())
            .build();
    ChromeOptions options =
        new ChromeOptions()
            .setBinary(Programs.require("chromium", "chromium", List.of()).toFile())
            .addArguments(
                "--headless",
                "--no-sandbox",
                "--disable-gpu",
                "--disable-dev-shm-usage",
                "--disable-quic",
                "--no-first-run",
                "--disable-background-networking",
                "--disable-component-update",
                "--disable-sync",
                "--no-proxy-server",
                "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
                "--window-size=1280,1300");
    return new ChromeDriver(driver, options);
  }
}
