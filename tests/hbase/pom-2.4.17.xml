<!-- On Hadoop 2.10.0. The only version here with a shell, which serves the others too. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>hbload</groupId>
  <artifactId>test-hbase</artifactId>
  <version>2.4.17</version>
  <packaging>pom</packaging>
  <properties>
    <!-- The first stops the REST gateway; the second hides the metrics that HBase needs. -->
    <excludeArtifactIds>servlet-api</excludeArtifactIds>
    <excludeGroupIds>com.codahale.metrics</excludeGroupIds>
    <includeScope>runtime</includeScope>
  </properties>
  <dependencies>
    <dependency>
      <groupId>org.apache.hbase</groupId>
      <artifactId>hbase-server</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>org.apache.hbase</groupId>
      <artifactId>hbase-mapreduce</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>org.apache.hbase</groupId>
      <artifactId>hbase-rest</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>org.apache.hbase</groupId>
      <artifactId>hbase-shell</artifactId>
      <version>${project.version}</version>
    </dependency>
  </dependencies>
</project>
