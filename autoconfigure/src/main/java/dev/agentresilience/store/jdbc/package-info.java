/** Records in PostgreSQL, MySQL, MariaDB or H2. */
@NullMarked
package dev.agentresilience.store.jdbc;

import org.jspecify.annotations.NullMarked;
