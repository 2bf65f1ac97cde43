package dev.agentresilience.model;

/** What a model does. One that is called by another of its kind makes that one's request. */
public enum ModelKind {
  CHAT(ChatSettings.CHAT_DOMAIN),
  EMBEDDING(ChatSettings.EMBEDDING_DOMAIN);

  private final String domain;

  ModelKind(String domain) {
    this.domain = domain;
  }

  /** The domain that models of this kind have in common. */
  public String domain() {
    return domain;
  }
}
