package io.rds4j.tools.internal;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.util.Map;
import java.util.Objects;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.IVersionProvider;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.UnmatchedArgumentException;

/** The entry point. The exit status is 0 for success, 1 for a failure and 2 for a wrong command line. */
@Command(
        name = "rds",
        description = "Looks inside rds4j nodes, and tests the paths between them.",
        versionProvider = Rds.Version.class,
        subcommands = {PingCommand.class, InfoCommand.class, StressCommand.class})
public final class Rds {
    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            scope = ScopeType.INHERIT,
            description = "Shows this help.")
    boolean help;

    @Option(names = "--version", versionHelp = true, description = "Shows the version.")
    boolean version;

    private Rds() {}

    public static void main(String[] args) {
        NodeOptions.logOneLineEach();
        System.exit(commandLine().execute(args));
    }

    static CommandLine commandLine() {
        return new CommandLine(new Rds())
                .setExpandAtFiles(false)
                .setParameterExceptionHandler(Rds::onWrongCommandLine)
                .setExecutionExceptionHandler(Rds::onFailure);
    }

    @Option(
            names = "-D",
            paramLabel = "NAME=VALUE",
            description = "Sets a system property, such as -Drds4j.busyPoll=true. It goes before the command.")
    void setProperties(Map<String, String> properties) {
        properties.forEach(System::setProperty);
    }

    private static int onWrongCommandLine(ParameterException error, String[] args) {
        CommandLine command = error.getCommandLine();
        PrintWriter err = command.getErr();
        String name = command.getCommandSpec().qualifiedName();
        err.println(name + ": " + error.getMessage());
        UnmatchedArgumentException.printSuggestions(error, err);
        err.println("See '" + name + " --help'.");
        return CommandLine.ExitCode.USAGE;
    }

    private static int onFailure(Exception error, CommandLine command, ParseResult parsed) throws Exception {
        if (!(error instanceof IOException
                || error instanceof UncheckedIOException
                || error instanceof IllegalArgumentException)) {
            throw error; // A mistake of ours, which deserves its stack trace.
        }
        command.getErr().println(command.getCommandSpec().qualifiedName() + ": " + error.getMessage());
        return CommandLine.ExitCode.SOFTWARE;
    }

    static final class Version implements IVersionProvider {
        @Override
        public String[] getVersion() {
            String version = Rds.class.getPackage().getImplementationVersion();
            return new String[] {"rds4j " + Objects.toString(version, "(not run from its jar)")};
        }
    }
}
