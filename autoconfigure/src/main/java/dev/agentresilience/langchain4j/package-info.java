/** Adapters to LangChain4j. */
@NullMarked
package dev.agentresilience.langchain4j;

import org.jspecify.annotations.NullMarked;
