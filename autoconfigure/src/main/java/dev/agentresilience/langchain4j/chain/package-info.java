/** What each of LangChain4j's models in a chain is sent. */
@NullMarked
package dev.agentresilience.langchain4j.chain;

import org.jspecify.annotations.NullMarked;
