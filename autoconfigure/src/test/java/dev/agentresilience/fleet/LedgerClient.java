package dev.agentresilience.fleet;

import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.util.Optional;

/** The caller's side of the {@link Ledger}. It heeds neither a deadline nor an interrupt. */
record LedgerClient(int port) {

  String charge(String key) throws IOException {
    try (Dialogue ledger = open("charge", key)) {
      ledger.hear();
      ledger.say("apply");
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
