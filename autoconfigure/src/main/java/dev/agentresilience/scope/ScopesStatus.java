package dev.agentresilience.scope;

import java.util.List;

/**
 * A domain's tenants in this process, as last counted.
 *
 * @param held tenants and keys that have state in memory
 * @param openBreakers how many of their own breakers are open
 * @param openFor the first few of those, of which a key shows as a digest
 * @param mostAreOpen whether so many are open that the service is the likely cause
 */
public record ScopesStatus(int held, int openBreakers, List<String> openFor, boolean mostAreOpen) {
  static final ScopesStatus NONE = new ScopesStatus(0, 0, List.of(), false);
}
