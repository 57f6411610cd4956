package io.rds4j.jgroups;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import org.jgroups.JChannel;
import org.jgroups.protocols.pbcast.GMS;

/** The ready stack, on loopback, as text that a test can change. */
final class Stacks {
    private Stacks() {}

    /** FD_ALL3 is left out, so that only the transport can find a member dead. */
    static String ready(int port, int firstMembersPort) throws IOException {
        String xml = replace(resource("rds.xml"), "site_local,loopback", "127.0.0.1");
        xml = replace(xml, "bind_port=\"[^\"]*\"", "bind_port=\"" + port + "\" port_range=\"0\"");
        xml = replace(
                xml, "<TCPPING[^>]*>", "<TCPPING port_range='0' initial_hosts='127.0.0.1[" + firstMembersPort + "]'/>");
        return replace(xml, "<FD_ALL3[^>]*>", "");
    }

    static String resource(String name) throws IOException {
        try (InputStream in = Stacks.class.getResourceAsStream("/" + name)) {
            return new String(in.readAllBytes(), UTF_8);
        }
    }

    static String replace(String xml, String pattern, String replacement) {
        assertThat(xml).containsPattern(pattern);
        return xml.replaceAll(pattern, replacement.replace('\'', '"')); // JGroups' parser knows only double quotes.
    }

    /** The first member waits out its search for others. A later one goes on as soon as it has an answer. */
    static JChannel open(String xml, String name, boolean isFirst) throws Exception {
        JChannel channel = new JChannel(new ByteArrayInputStream(xml.getBytes(UTF_8))).name(name);
        channel.stack().<GMS>findProtocol(GMS.class).printLocalAddress(false).setJoinTimeout(isFirst ? 1 : 60_000);
        return channel;
    }
}
