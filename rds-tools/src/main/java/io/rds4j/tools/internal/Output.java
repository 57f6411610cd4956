package io.rds4j.tools.internal;

import java.io.PrintWriter;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** Where a command's results go: as text for people, or with {@code --json} as one object a line. */
@SuppressWarnings("NullAway.Init") // Picocli sets the fields.
final class Output {
    @Spec(Spec.Target.MIXEE)
    CommandSpec command;

    @Option(names = "--json", description = "Prints one JSON object a line.")
    boolean json;

    /** An object whose members keep their order. */
    static Map<String, Object> object(Object... namesAndValues) {
        Map<String, Object> members = new LinkedHashMap<>();
        for (int i = 0; i < namesAndValues.length; i += 2) {
            members.put(namesAndValues[i].toString(), namesAndValues[i + 1]);
        }
        return members;
    }

    /** A transport as {@code --transport} spells it. */
    static String spell(Enum<?> transport) {
        return transport.name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    /** Keeps words that came from a peer or a file from steering the terminal. */
    static String printable(Object text) {
        return text.toString().replaceAll("[\\p{Cc}\\p{Cf}\\p{Zl}\\p{Zp}]", "?");
    }

    static String toJson(Object value) {
        if (value instanceof Map<?, ?> members) {
            return members.entrySet().stream()
                    .map(member -> toJson(member.getKey().toString()) + ":" + toJson(member.getValue()))
                    .collect(Collectors.joining(",", "{", "}"));
        } else if (value instanceof Collection<?> elements) {
            return elements.stream().map(Output::toJson).collect(Collectors.joining(",", "[", "]"));
        } else if (value instanceof Double fraction) {
            return String.format(Locale.ROOT, "%.2f", fraction);
        } else if (value instanceof Number || value instanceof Boolean) {
            return value.toString();
        }
        StringBuilder quoted = new StringBuilder("\"");
        value.toString().chars().forEach(c -> {
            boolean plain = c >= ' ' && c <= '~' && c != '"' && c != '\\';
            quoted.append(plain ? Character.toString(c) : String.format(Locale.ROOT, "\\u%04x", c));
        });
        return quoted.append('"').toString();
    }

    /** A line that only the text form has. */
    @SuppressWarnings("AnnotateFormatMethod")
    void text(String format, Object... values) {
        if (!json) {
            print(String.format(Locale.ROOT, format, values));
        }
    }

    /** A line that only the JSON form has. */
    void json(Map<String, Object> object) {
        if (json) {
            print(toJson(object));
        }
    }

    /** Whether nobody reads any more, as after {@code | head}. */
    boolean isClosed() {
        return command.commandLine().getOut().checkError();
    }

    /** A line for standard error. */
    void warn(String message) {
        command.commandLine().getErr().println(command.qualifiedName() + ": " + printable(message));
    }

    private void print(String line) {
        PrintWriter out = command.commandLine().getOut();
        out.println(line);
        out.flush();
    }
}
