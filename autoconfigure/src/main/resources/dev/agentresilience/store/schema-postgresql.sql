-- The record store of Agent Resilience, version 1. Times are epoch milliseconds.
CREATE TABLE IF NOT EXISTS agent_resilience_record (
  key_prefix VARCHAR(200) COLLATE "C" NOT NULL,
  kind       VARCHAR(32)  COLLATE "C" NOT NULL,
  id         VARCHAR(128) COLLATE "C" NOT NULL,
  revision   VARCHAR(64)  NOT NULL,
  content    TEXT         NOT NULL,
  created_at BIGINT       NOT NULL,
  state      VARCHAR(32)  COLLATE "C",
  group_id   VARCHAR(128) COLLATE "C",
  due_at     BIGINT,
  expires_at BIGINT,
  PRIMARY KEY (key_prefix, kind, id)
);

CREATE INDEX IF NOT EXISTS agent_resilience_record_by_state
  ON agent_resilience_record (state, key_prefix, kind, due_at, id)
  WHERE state IS NOT NULL;

CREATE INDEX IF NOT EXISTS agent_resilience_record_by_group
  ON agent_resilience_record (group_id, state, key_prefix, kind, due_at, id)
  WHERE group_id IS NOT NULL;

CREATE INDEX IF NOT EXISTS agent_resilience_record_by_expiry
  ON agent_resilience_record (expires_at)
  WHERE expires_at IS NOT NULL;
