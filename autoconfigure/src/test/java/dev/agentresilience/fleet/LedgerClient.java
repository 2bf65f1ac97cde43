package dev.agentresilience.fleet;

import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.util.Optional;

/** The caller's side of the {@link Ledger}. It heeds neither a deadline nor an interrupt. */
record LedgerClient(int port) {
  static final String NO_KEY = "none";

  String charge(String key) throws IOException {
    return charge(key, NO_KEY);
  }

  String charge(String key, String idempotencyKey) throws IOException {
    try (Dialogue ledger = open("charge", key)) {
      ledger.hear();
      ledger.say(idempotencyKey);
      String receipt = ledger.hear();
      ledger.say("received");
      ledger.hear();
      return receipt;
    }
  }

  Optional<String> find(String key) throws IOException {
    try (Dialogue ledger = open("find", key)) {
      return Optional.of(ledger.hear()).filter(receipt -> !receipt.isEmpty());
    }
  }

  private Dialogue open(String verb, String key) throws IOException {
    Dialogue ledger = new Dialogue(new Socket(InetAddress.getLoopbackAddress(), port));
    ledger.say(verb + "\n" + key);
    return ledger;
  }
}
