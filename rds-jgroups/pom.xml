<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.rds4j</groupId>
    <artifactId>rds4j-parent</artifactId>
    <version>0.2.0</version>
  </parent>

  <artifactId>rds-jgroups</artifactId>
  <description>A JGroups transport over rds4j, in place of TCP.</description>

  <properties>
    <module.name>io.rds4j.jgroups</module.name>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.rds4j</groupId>
      <artifactId>rds-api</artifactId>
    </dependency>
    <!-- The application brings its own JGroups. -->
    <dependency>
      <groupId>org.jgroups</groupId>
      <artifactId>jgroups</artifactId>
      <version>${jgroups.version}</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>io.rds4j</groupId>
      <artifactId>src-test-fixtures</artifactId>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <!-- DNS_PING gets its answers from this file, and no name server is asked. -->
          <argLine>${test.jvm.flags} "-Djdk.net.hosts.file=${project.basedir}/src/test/resources/hosts"</argLine>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
