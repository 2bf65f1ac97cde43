/** Records in PostgreSQL or H2. */
@NullMarked
package dev.agentresilience.store.jdbc;

import org.jspecify.annotations.NullMarked;
