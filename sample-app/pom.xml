<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.agentresilience</groupId>
    <artifactId>agent-resilience-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>agent-resilience-sample</artifactId>
  <name>Agent Resilience Sample</name>
  <description>An agent that checks a supplier's quote while its services fail.</description>

  <dependencies>
    <dependency>
      <groupId>dev.agentresilience</groupId>
      <artifactId>agent-resilience-spring-boot-starter</artifactId>
      <version>${project.version}</version>
    </dependency>
  </dependencies>
</project>
