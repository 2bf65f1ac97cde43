package dev.agentresilience.test.harness;

/** A bean of the test support that is reset before each test method. */
public interface Resettable {
  void reset();
}
