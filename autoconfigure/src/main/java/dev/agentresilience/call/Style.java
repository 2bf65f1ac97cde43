package dev.agentresilience.call;

/** How a method delivers its result. */
public enum Style {
  BLOCKING,
  FUTURE,
  MONO,
  FLUX
}
