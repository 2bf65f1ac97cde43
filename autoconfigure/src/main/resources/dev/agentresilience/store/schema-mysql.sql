-- The record store of Agent Resilience, version 1, for MySQL and MariaDB. Times are epoch milliseconds.
-- Text is kept as bytes of UTF-8, so that no collation takes two keys for one and nothing is cut short.
CREATE TABLE IF NOT EXISTS agent_resilience_record (
  key_prefix VARBINARY(600) NOT NULL,
  kind       VARBINARY(32)  NOT NULL,
  id         VARBINARY(128) NOT NULL,
  revision   VARBINARY(64)  NOT NULL,
  content    LONGBLOB       NOT NULL,
  created_at BIGINT         NOT NULL,
  state      VARBINARY(32),
  group_id   VARBINARY(128),
  due_at     BIGINT,
  expires_at BIGINT,
  PRIMARY KEY (key_prefix, kind, id),
  INDEX agent_resilience_record_by_state (state, key_prefix, kind, due_at, id),
  INDEX agent_resilience_record_by_group (group_id, state, key_prefix, kind, due_at, id),
  INDEX agent_resilience_record_by_expiry (expires_at)
) ENGINE = InnoDB;
