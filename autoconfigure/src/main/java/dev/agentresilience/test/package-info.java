/** Support for the tests of an application's own tools. */
@NullMarked
package dev.agentresilience.test;

import org.jspecify.annotations.NullMarked;
