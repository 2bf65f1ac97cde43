-- The record store of Agent Resilience, version 1. Times are epoch milliseconds.
CREATE TABLE IF NOT EXISTS agent_resilience_record (
  key_prefix VARCHAR_CASESENSITIVE(200) NOT NULL,
  kind       VARCHAR_CASESENSITIVE(32)  NOT NULL,
  id         VARCHAR_CASESENSITIVE(128) NOT NULL,
  revision   VARCHAR_CASESENSITIVE(64)  NOT NULL,
  content    VARCHAR                    NOT NULL,
  created_at BIGINT                     NOT NULL,
  state      VARCHAR_CASESENSITIVE(32),
  group_id   VARCHAR_CASESENSITIVE(128),
  due_at     BIGINT,
  expires_at BIGINT,
  PRIMARY KEY (key_prefix, kind, id)
);

CREATE INDEX IF NOT EXISTS agent_resilience_record_by_state
  ON agent_resilience_record (state, key_prefix, kind, due_at, id);

CREATE INDEX IF NOT EXISTS agent_resilience_record_by_group
  ON agent_resilience_record (group_id, state, key_prefix, kind, due_at, id);

CREATE INDEX IF NOT EXISTS agent_resilience_record_by_expiry
  ON agent_resilience_record (expires_at);
