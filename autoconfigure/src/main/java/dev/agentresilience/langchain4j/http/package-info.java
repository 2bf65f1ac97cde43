/** Follows the HTTP requests of LangChain4j's models, whose exceptions lack the headers. */
@NullMarked
package dev.agentresilience.langchain4j.http;

import org.jspecify.annotations.NullMarked;
