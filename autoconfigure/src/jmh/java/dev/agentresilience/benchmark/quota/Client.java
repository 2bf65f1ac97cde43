package dev.agentresilience.benchmark.quota;

/** One way to call a limited server. */
interface Client extends AutoCloseable {

  void call(Cell cell, Request request) throws Exception;

  @Override
  default void close() {}
}
