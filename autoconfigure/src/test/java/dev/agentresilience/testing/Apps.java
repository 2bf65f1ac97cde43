package dev.agentresilience.testing;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Closes the applications that a test has started, without waiting for what it left running. */
public final class Apps implements AfterEachCallback {
  private final List<App> started = new ArrayList<>();

  public App of(Class<?>... beans) {
    App app = App.of(beans).settings("shutdown.grace=0");
    started.add(app);
    return app;
  }

  @Override
  public void afterEach(ExtensionContext context) {
    Thread.interrupted();
    started.forEach(App::close);
    started.clear();
  }
}
