package dev.agentresilience.testing;

import java.io.File;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/**
 * The tests' class path without some of its jars. It is the context class loader of the thread that
 * has made it, until it is closed.
 */
public final class WithoutJars extends URLClassLoader {
  private final ClassLoader before = Thread.currentThread().getContextClassLoader();

  /** Leaves out each jar whose name begins with a match of the regular expression. */
  public WithoutJars(String absent) throws IOException {
    super(allBut(Pattern.compile(absent)), ClassLoader.getPlatformClassLoader());
    Thread.currentThread().setContextClassLoader(this);
  }

  private static URL[] allBut(Pattern absent) throws IOException {
    List<URL> kept = new ArrayList<>();
    for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
      File jar = new File(entry);
      if (!absent.matcher(jar.getName()).lookingAt()) {
        kept.add(jar.toURI().toURL());
      }
    }
    return kept.toArray(URL[]::new);
  }

  @Override
  public void close() throws IOException {
    Thread.currentThread().setContextClassLoader(before);
    super.close();
  }
}
