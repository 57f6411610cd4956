<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.rds4j</groupId>
    <artifactId>rds4j-parent</artifactId>
    <version>0.2.0</version>
  </parent>

  <artifactId>rds-api</artifactId>
  <description>Reliable, ordered datagrams behind java.net.DatagramSocket.</description>

  <properties>
    <module.name>io.rds4j</module.name>
    <excludePackageNames>io.rds4j.internal:io.rds4j.internal.*</excludePackageNames>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.rds4j</groupId>
      <artifactId>rds-transport</artifactId>
    </dependency>
    <!-- rds-transport needs it, and is folded into this jar. -->
    <dependency>
      <groupId>org.jctools</groupId>
      <artifactId>jctools-core-jdk11</artifactId>
    </dependency>
    <!-- Reads PEM files. -->
    <dependency>
      <groupId>org.bouncycastle</groupId>
      <artifactId>bcpkix-jdk18on</artifactId>
      <optional>true</optional>
    </dependency>
    <dependency>
      <groupId>io.micrometer</groupId>
      <artifactId>micrometer-core</artifactId>
      <optional>true</optional>
    </dependency>
    <dependency>
      <groupId>io.rds4j</groupId>
      <artifactId>src-test-fixtures</artifactId>
    </dependency>
    <dependency>
      <groupId>com.tngtech.archunit</groupId>
      <artifactId>archunit</artifactId>
    </dependency>
    <dependency>
      <groupId>com.ibm.disni</groupId>
      <artifactId>disni</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-nop</artifactId>
    </dependency>
    <dependency>
      <groupId>io.micrometer</groupId>
      <artifactId>micrometer-registry-prometheus</artifactId>
      <version>${micrometer.version}</version>
      <scope>test</scope>
    </dependency>
    <!-- A TLS provider that differs from the JDK's wherever SSLEngine allows it to. -->
    <dependency>
      <groupId>org.conscrypt</groupId>
      <artifactId>conscrypt-openjdk-uber</artifactId>
      <version>2.6.3</version>
      <scope>test</scope>
    </dependency>
    <!-- Unmodified UDP libraries, which the drop-in tests run on our socket. -->
    <dependency>
      <groupId>commons-net</groupId>
      <artifactId>commons-net</artifactId>
      <version>3.11.1</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.bouncycastle</groupId>
      <artifactId>bctls-jdk18on</artifactId>
      <version>${bouncycastle.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.jgroups</groupId>
      <artifactId>jgroups</artifactId>
      <version>5.3.13.Final</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <!--
        The jar holds the whole library, with what it uses of Agrona under another name. So jlink takes it, although
        Agrona has no module descriptor, and an application may bring any Agrona of its own.
      -->
      <plugin>
        <artifactId>maven-shade-plugin</artifactId>
        <executions>
          <execution>
            <goals>
              <goal>shade</goal>
            </goals>
            <configuration>
              <artifactSet>
                <includes>io.rds4j:*,org.agrona:agrona</includes>
              </artifactSet>
              <relocations>
                <relocation>
                  <pattern>org.agrona</pattern>
                  <shadedPattern>io.rds4j.internal.agrona</shadedPattern>
                </relocation>
              </relocations>
              <minimizeJar>true</minimizeJar>
              <filters>
                <!-- All of it, because the rds command uses classes that the library does not. -->
                <filter>
                  <artifact>io.rds4j:*</artifact>
                  <includes>**</includes>
                </filter>
                <filter>
                  <artifact>*:*</artifact>
                  <excludes>META-INF/MANIFEST.MF,module-info.class</excludes>
                </filter>
              </filters>
              <transformers>
                <transformer implementation="org.apache.maven.plugins.shade.resource.ManifestResourceTransformer"/>
              </transformers>
              <createSourcesJar>${with.sources}</createSourcesJar>
              <shadeSourcesContent>true</shadeSourcesContent>
              <dependencyReducedPomLocation>${project.build.directory}/published-pom.xml</dependencyReducedPomLocation>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <groupId>org.moditect</groupId>
        <artifactId>moditect-maven-plugin</artifactId>
        <configuration>
          <module combine.self="override">
            <moduleInfoFile>${project.basedir}/src/main/module/module-info.java</moduleInfoFile>
          </module>
        </configuration>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <profile>
      <id>lab</id>
      <properties>
        <failIfNoTests>true</failIfNoTests>
      </properties>
    </profile>
  </profiles>
</project>
