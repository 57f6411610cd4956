package io.rds4j.installed;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.fixtures.Ports;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Follows docs/tutorial.md. Every file and command comes from the page; only the port is another. */
class TutorialTest {
    private String page;
    private Project project;

    @BeforeEach
    void writeTheProject(@TempDir Path folder) throws IOException {
        page = Files.readString(Path.of("../docs/tutorial.md")).replace("4000", Integer.toString(Ports.free()));
        project = new Project(folder);
        save("pom.xml");
        save("src/main/java/demo/Receiver.java");
        save("src/main/java/demo/Sender.java");
        assertThat(page).contains("<version>" + Project.VERSION + "</version>");
    }

    @Test
    void onTheClassPath() throws Exception {
        project.build(command("mvn .*"));

        restartBothEnds(command("java -cp .*Sender"), command("java -cp .*Receiver"));

        try (Program sender = project.start(command("java -Drds4j.deliveryTimeout.*"))) {
            send(sender, "five");
            sender.awaitLine("undelivered: five, TIMED_OUT");
            assertThat(sender.endInput()).isZero();
            assertThat(sender.errors()).isEmpty();
        }
    }

    @Test
    void onTheModulePathAndFromAnImage() throws Exception {
        save("src/main/java/module-info.java");
        project.build(command("mvn .*"));
        project.build(command("jlink .*"));

        restartBothEnds(command("java -p .*Sender"), command("java -p .*Receiver"));
        restartBothEnds(command("java -p .*Sender"), command("target/image/.*"));
    }

    private void restartBothEnds(String startSender, String startReceiver) throws Exception {
        try (Program sender = project.start(startSender)) {
            send(sender, "one");
            try (Program receiver = project.start(startReceiver)) {
                receiver.awaitLine("received: one");
                stopAfter(receiver, "received: one");
            }

            send(sender, "two");
            send(sender, "three");
            try (Program receiver = project.start(startReceiver)) {
                receiver.awaitLine("received: three");
                assertThat(sender.endInput()).isZero();
                assertThat(sender.output().lines()).containsExactly("sent: one", "sent: two", "sent: three");
                assertThat(sender.errors()).isEmpty();

                assertThat(project.run(startSender + " <<END\nfour\nEND")).isEqualTo("sent: four\n");
                receiver.awaitLine("received: four");
                stopAfter(receiver, "received: two", "received: three", "received: four");
            }
        }
    }

    private static void send(Program sender, String line) throws IOException {
        sender.type(line);
        sender.awaitLine("sent: " + line);
    }

    private static void stopAfter(Program receiver, String... lines) throws InterruptedException {
        receiver.stop();
        assertThat(receiver.output().lines().skip(1)).containsExactlyElementsOf(List.of(lines));
        assertThat(receiver.errors()).isEmpty();
    }

    private void save(String path) throws IOException {
        project.save(path, find("(?s)ave this as `" + Pattern.quote(path) + "`:\n\n```\\w+\n(.*?)```"));
    }

    private String command(String pattern) {
        return find("(?m)^(" + pattern + ")$");
    }

    private String find(String pattern) {
        Matcher matcher = Pattern.compile(pattern).matcher(page);
        assertThat(matcher.find()).as("the page has %s", pattern).isTrue();
        return matcher.group(1);
    }
}
