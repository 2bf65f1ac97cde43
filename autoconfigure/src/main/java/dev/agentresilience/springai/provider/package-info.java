/** What differs between providers and their SDKs: options, retries, errors and usage. */
@NullMarked
package dev.agentresilience.springai.provider;

import org.jspecify.annotations.NullMarked;
