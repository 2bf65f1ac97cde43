package dev.agentresilience.scope;

import dev.agentresilience.domain.PermitQueue;
import dev.agentresilience.quota.Quota;
import org.jspecify.annotations.Nullable;

/**
 * What one call passes before the limits that it has in common with other tenants.
 *
 * @param rates null where its tenant's plan has none
 * @param account null where it uses the application's credentials
 */
public record Share(PermitQueue permits, @Nullable Quota rates, @Nullable Account account) {}
