<!-- What a user of an adapter names: the adapter and the framework. AdaptersTest builds it outside the checkout. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>application</groupId>
  <artifactId>application</artifactId>
  <version>1</version>

  <dependencies>
    <dependency>
      <groupId>io.rds4j</groupId>
      <artifactId>${adapter}</artifactId>
      <version>${rds4j.version}</version>
    </dependency>
    <dependency>
      <groupId>${framework.group}</groupId>
      <artifactId>${framework.artifact}</artifactId>
      <version>${framework.version}</version>
    </dependency>
  </dependencies>
</project>
