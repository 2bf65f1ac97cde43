package dev.agentresilience.store.jdbc;

/** MySQL's own driver, set to count only the rows that change, and to send text in Latin-1. */
class ConnectorJRecordStoreTest extends MySqlRecordStoreTest {

  @Override
  String url(String database) {
    return server.url("mysql", database) + "&useAffectedRows=true&characterEncoding=ISO-8859-1";
  }
}
