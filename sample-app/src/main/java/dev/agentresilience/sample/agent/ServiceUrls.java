package dev.agentresilience.sample.agent;

import java.net.URI;

/** Where the agent's services are. A real application would bind this from its properties. */
public record ServiceUrls(URI catalog, URI stock, URI orders, URI reports) {}
