package io.rds4j.tools.internal;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.fixtures.Ports;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class CommandLineTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        ''                                          | 2 | See 'rds --help'
        pong                                        | 2 | rds ping
        ping 127.0.0.1                              | 2 | as HOST:PORT
        ping 127.0.0.1:70000                        | 2 | a port from 1 to 65535
        ping -i soon 127.0.0.1:PORT                 | 2 | such as 200ms
        ping -c -1 127.0.0.1:PORT                   | 2 | a number from 0 up
        ping -Q 256 127.0.0.1:PORT                  | 1 | from 0 to 255
        ping --transport pigeon 127.0.0.1:PORT      | 1 | use one of auto, tcp
        ping -c 1 -I 192.0.2.1 127.0.0.1:PORT       | 1 | give -I an address of this host
        ping -c 1 -W 200ms 127.0.0.1:PORT           | 1 | check that the peer has bound that port
        stress --local -q 62                        | 2 | use 63 to 16M
        stress --local -t 0                         | 2 | use 1 to 256
        stress --local -D 1G                        | 2 | lower -D
        stress --local -p 65535                     | 2 | lower -p
        stress --local -s 127.0.0.1                 | 2 | leave out -s or --local
        stress -s 127.0.0.1 -D 1K --transport linux-tcp | 2 | no remote memory
        stress -r 127.0.0.1 -t 2                    | 2 | add -s HOST or --local
        stress -s 127.0.0.1 -p PORT                 | 1 | there first
        """)
    void everyErrorHasARemedyAndAStatus(String commandLine, int status, String remedy) {
        Invocation run = Invocation.of(commandLine.replace("PORT", String.valueOf(Ports.free())));

        assertThat(run.err()).contains(remedy).doesNotContain("\tat ");
        assertThat(run.status()).isEqualTo(status);
    }

    @ParameterizedTest
    @ValueSource(strings = {"ping", "info", "stress"})
    void everyCommandHasHelp(String command) {
        Invocation run = Invocation.of(command + " --help");

        assertThat(run.status()).isZero();
        assertThat(run.out()).contains("Usage: rds " + command, "--json");
    }

    @ParameterizedTest
    @CsvSource({"2, 2000000", ".5, 500000", "1e-3, 1000", "10ms, 10000", "10msec, 10000", "7us, 7", "2.5usec, 2"})
    void anIntervalIsSpeltAsForLinuxsPing(String text, long micros) {
        assertThat(new Converters.Interval().convert(text).toNanos() / 1000).isEqualTo(micros);
    }

    @Test
    void jsonIsEscapedAndKeepsItsOrder() {
        assertThat(Output.toJson(Output.object("z", "a\"\\\né", "a", List.of(1L, 0.5, true))))
                .isEqualTo("{\"z\":\"a\\u0022\\u005c\\u000a\\u00e9\",\"a\":[1,0.50,true]}");
    }
}
