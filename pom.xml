<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>org.springframework.boot</groupId>
    <artifactId>spring-boot-dependencies</artifactId>
    <version>4.2.0</version>
    <relativePath/>
  </parent>

  <groupId>dev.agentresilience</groupId>
  <artifactId>agent-resilience-parent</artifactId>
  <version>0.1.0-SNAPSHOT</version>
  <packaging>pom</packaging>
  <name>Agent Resilience</name>
  <description>Retries, quotas and safe side effects for the tools that AI agents call.</description>

  <licenses>
    <license>
      <name>Apache-2.0</name>
      <url>https://www.apache.org/licenses/LICENSE-2.0</url>
    </license>
  </licenses>
  <developers>
    <developer>
      <name>The Agent Resilience contributors</name>
    </developer>
  </developers>
  <!-- Empty, so that Spring Boot's addresses are not inherited as ours. -->
  <url/>
  <scm>
    <url/>
  </scm>

  <modules>
    <module>autoconfigure</module>
    <module>starter</module>
    <module>client-tests</module>
    <module>manual-tests</module>
    <module>sample-app</module>
  </modules>

  <properties>
    <maven.compiler.release>17</maven.compiler.release>
    <maven.compiler.failOnWarning>true</maven.compiler.failOnWarning>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <!-- The time of every entry in a jar, so that one commit always gives the same bytes. -->
    <project.build.outputTimestamp>2026-01-01T00:00:00Z</project.build.outputTimestamp>
    <!-- Lets "-pl sample-app -am spring-boot:run" pass through the modules that have no main class. -->
    <spring-boot.run.skip>true</spring-boot.run.skip>

    <test.options/>

    <resilience4j.version>2.4.0</resilience4j.version>
    <langchain4j.version>1.24.0</langchain4j.version>
    <!-- The library is compiled against the older line, with the SDKs that this line brings. -->
    <spring-ai.version>2.0.2</spring-ai.version>
    <spring-ai-mcp.version>2.0.2</spring-ai-mcp.version>
    <anthropic.version>2.72.0</anthropic.version>
    <openai.version>4.80.0</openai.version>
    <awssdk.version>2.59.7</awssdk.version>
    <stripe.version>31.1.0</stripe.version>
    <archunit.version>1.5.1</archunit.version>
    <jqwik.version>1.9.3</jqwik.version>
    <jmh.version>1.37</jmh.version>

    <!-- FutureReturnValueIgnored fires on every callback that is attached to a CompletableFuture. -->
    <errorprone.options>-Xplugin:ErrorProne -XepExcludedPaths:.*/target/.* -Xep:FutureReturnValueIgnored:OFF</errorprone.options>
  </properties>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>io.github.resilience4j</groupId>
        <artifactId>resilience4j-bom</artifactId>
        <version>${resilience4j.version}</version>
        <type>pom</type>
        <scope>import</scope>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <build>
    <pluginManagement>
      <plugins>
        <plugin>
          <artifactId>maven-resources-plugin</artifactId>
          <executions>
            <execution>
              <id>license</id>
              <phase>process-resources</phase>
              <goals>
                <goal>copy-resources</goal>
              </goals>
              <configuration>
                <outputDirectory>${project.build.outputDirectory}/META-INF</outputDirectory>
                <resources>
                  <resource>
                    <directory>${project.basedir}/..</directory>
                    <includes>
                      <include>LICENSE</include>
                    </includes>
                  </resource>
                </resources>
              </configuration>
            </execution>
          </executions>
        </plugin>
        <plugin>
          <artifactId>maven-jar-plugin</artifactId>
          <configuration>
            <archive>
              <manifest>
                <addDefaultImplementationEntries>true</addDefaultImplementationEntries>
              </manifest>
            </archive>
          </configuration>
        </plugin>
      </plugins>
    </pluginManagement>
    <plugins>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <configuration>
          <parameters>true</parameters>
          <showWarnings>true</showWarnings>
          <compilerArgs>
            <arg>-XDcompilePolicy=simple</arg>
            <arg>--should-stop=ifError=FLOW</arg>
            <arg>-XDaddTypeAnnotationsToSymbol=true</arg>
            <arg>${errorprone.options} -Xep:NullAway:ERROR -XepOpt:NullAway:OnlyNullMarked=true -XepOpt:NullAway:JSpecifyMode=true</arg>
          </compilerArgs>
          <annotationProcessorPaths>
            <path>
              <groupId>com.google.errorprone</groupId>
              <artifactId>error_prone_core</artifactId>
              <version>2.42.0</version>
            </path>
            <path>
              <groupId>com.uber.nullaway</groupId>
              <artifactId>nullaway</artifactId>
              <version>0.13.2</version>
            </path>
          </annotationProcessorPaths>
        </configuration>
        <executions>
          <execution>
            <id>default-testCompile</id>
            <configuration>
              <compilerArgs combine.self="override">
                <arg>-XDcompilePolicy=simple</arg>
                <arg>--should-stop=ifError=FLOW</arg>
                <arg>-XDaddTypeAnnotationsToSymbol=true</arg>
                <arg>${errorprone.options} -Xep:NullAway:OFF -XepOpt:NullAway:OnlyNullMarked=true</arg>
              </compilerArgs>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <!-- The tests mostly start applications, where the second compiler costs more than it gives. -->
          <argLine>-XX:TieredStopAtLevel=1 -XX:+UseSerialGC ${test.options}</argLine>
          <forkCount>2</forkCount>
        </configuration>
      </plugin>
      <plugin>
        <groupId>org.springframework.boot</groupId>
        <artifactId>spring-boot-maven-plugin</artifactId>
      </plugin>
      <plugin>
        <groupId>com.diffplug.spotless</groupId>
        <artifactId>spotless-maven-plugin</artifactId>
        <version>3.11.0</version>
        <configuration>
          <java>
            <includes>
              <include>src/*/java/**/*.java</include>
            </includes>
            <googleJavaFormat>
              <version>1.28.0</version>
            </googleJavaFormat>
          </java>
        </configuration>
        <executions>
          <execution>
            <goals>
              <goal>check</goal>
            </goals>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <profile>
      <!-- MCP's two artifacts stay at the version that the library is built against. -->
      <id>spring-ai-2.1</id>
      <activation>
        <property>
          <name>spring-ai.version</name>
          <value>2.1.1</value>
        </property>
      </activation>
      <properties>
        <spring-ai.version>2.1.1</spring-ai.version>
        <anthropic.version>3.18.0</anthropic.version>
        <openai.version>4.101.0</openai.version>
      </properties>
    </profile>
    <profile>
      <!-- The version of the formatter that the project uses on JDK 17 does not run here. -->
      <id>newer-jdk</id>
      <activation>
        <jdk>[25,)</jdk>
      </activation>
      <properties>
        <spotless.check.skip>true</spotless.check.skip>
      </properties>
    </profile>
  </profiles>
</project>
