package dev.agentresilience.failure;

import java.sql.SQLException;
import java.util.List;
import java.util.stream.Stream;

/**
 * Knows whose exceptions stand for one try. Most SDKs retry by default and throw only the last
 * failure, so a library counts as retrying unless it is listed here, or its row in {@link
 * ClientTable} has evidence.
 */
public final class SingleTryClients implements ExceptionReader {
  private static final List<String> PACKAGES =
      List.of(
          "java",
          "javax",
          "jdk",
          "sun",
          "jakarta",
          "org.springframework",
          "reactor",
          "io.netty",
          "org.apache.hc",
          "org.apache.http",
          "org.eclipse.jetty",
          "org.eclipse.angus.mail",
          "org.hibernate",
          "dev.agentresilience");

  private final List<String> prefixes;

  /** The application's own exceptions only pass on what its client threw. */
  public SingleTryClients(List<String> applicationPackages) {
    prefixes =
        Stream.concat(PACKAGES.stream(), applicationPackages.stream())
            .map(name -> name + ".")
            .toList();
  }

  @Override
  public boolean isOfOneTry(Throwable link) {
    return link instanceof SQLException
        || (prefixes.stream().anyMatch(link.getClass().getName()::startsWith)
            && !ClientTable.comesFromRetryingCode(link));
  }
}
