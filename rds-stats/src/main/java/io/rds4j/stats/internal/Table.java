package io.rds4j.stats.internal;

import java.util.List;

/**
 * Rows under named columns. A table describes itself, so that a reader can show columns that it has never heard of.
 *
 * @param rows each cell is a {@link Long}, a {@link Boolean} or a {@link String}
 * @param rowsLeftOut how many more there were than a file has room for
 */
public record Table(String name, List<String> columns, List<List<Object>> rows, int rowsLeftOut) {
    public static final String NODE = "node";
    public static final String SETTINGS = "settings";
    public static final String SOCKETS = "sockets";
    public static final String CONNECTIONS = "connections";
    public static final String RECEIVE_QUEUES = "receiveQueues";
    public static final String SEND_QUEUES = "sendQueues";
    public static final String RETRANSMIT_QUEUES = "retransmitQueues";
    public static final String DESTINATIONS = "destinations";

    public Table {
        for (List<Object> row : rows) {
            if (row.size() != columns.size()) {
                throw new IllegalArgumentException("The row " + row + " does not fit the columns " + columns);
            }
        }
    }

    public Table(String name, List<String> columns, List<List<Object>> rows) {
        this(name, columns, rows, 0);
    }

    Table limitedTo(int maxRows) {
        int kept = Math.min(maxRows, rows.size());
        return new Table(name, columns, rows.subList(0, kept), rowsLeftOut + rows.size() - kept);
    }
}
