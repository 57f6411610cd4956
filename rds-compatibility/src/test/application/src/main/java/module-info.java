module application {
    requires io.rds4j;
    requires java.management;
}
