package dev.agentresilience.testing;

import com.icegreen.greenmail.util.GreenMail;
import com.icegreen.greenmail.util.ServerSetup;
import java.time.Duration;

/** Real SMTP servers on free loopback ports. */
public final class MailServers {
  private MailServers() {}

  /** By default it would give its own thread only two seconds to start. */
  public static GreenMail unstarted() {
    ServerSetup setup = new ServerSetup(0, "127.0.0.1", ServerSetup.PROTOCOL_SMTP).dynamicPort();
    setup.setServerStartupTimeout(Duration.ofSeconds(60).toMillis());
    return new GreenMail(setup);
  }
}
