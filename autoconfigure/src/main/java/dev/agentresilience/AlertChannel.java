package dev.agentresilience;

/** A bean that carries alerts somewhere. Undelivered ones are stored under the bean's name. */
@FunctionalInterface
public interface AlertChannel {
  /**
   * Delivers one alert, on a thread that serves only this channel. It should end within a minute.
   * Alerts with one {@link Alert#key()} come in order, and after a crash one may come twice.
   *
   * @throws Exception to get the same alert again later
   */
  void send(Alert alert) throws Exception;

  /** The failures in a row at which this channel is told. What waits for a person comes at once. */
  default int after() {
    return 1;
  }
}
