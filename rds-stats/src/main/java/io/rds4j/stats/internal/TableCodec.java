package io.rds4j.stats.internal;

import java.io.BufferedOutputStream;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;

/**
 * Tables as bytes: {@link DataOutputStream}'s encodings inside gzip, whose checksum also exposes a torn read.
 *
 * <pre>
 * tables (4) | each: name | columns (4) | their names | rows left out (4) | rows (4) | each cell: kind (1) | value
 * </pre>
 */
final class TableCodec {
    static final int MAX_BYTES = 256 * 1024;
    static final int MAX_ROWS = 8192;

    /** The default of 8 KiB would be half of a busy node's garbage. */
    private static final int BUFFER_BYTES = 512;

    private static final int MAX_CELL_CHARS = 500;
    private static final int MAX_PLAIN_BYTES = 64 * 1024 * 1024;
    private static final byte NUMBER = 'L';
    private static final byte FLAG = 'Z';
    private static final byte TEXT = 'S';

    private TableCodec() {}

    /** At most {@link #MAX_BYTES}: rows are left out until that holds. */
    static byte[] encode(List<Table> tables) throws IOException {
        for (int maxRows = MAX_ROWS; ; maxRows /= 2) {
            ByteArrayOutputStream bytes = new ByteArrayOutputStream();
            try (DataOutputStream out =
                    new DataOutputStream(new BufferedOutputStream(new GZIPOutputStream(bytes), BUFFER_BYTES))) {
                out.writeInt(tables.size());
                for (Table table : tables) {
                    write(table.limitedTo(maxRows), out);
                }
            }
            if (bytes.size() <= MAX_BYTES) {
                return bytes.toByteArray();
            }
        }
    }

    static List<Table> decode(byte[] bytes) throws IOException {
        DataInputStream in;
        // Unpacked to the end first, since that is where the checksum is.
        try (InputStream packed = new GZIPInputStream(new ByteArrayInputStream(bytes))) {
            in = new DataInputStream(new ByteArrayInputStream(packed.readNBytes(MAX_PLAIN_BYTES)));
        }
        List<Table> tables = new ArrayList<>();
        for (int left = in.readInt(); left > 0; left--) {
            tables.add(read(in));
        }
        return tables;
    }

    private static void write(Table table, DataOutputStream out) throws IOException {
        out.writeUTF(table.name());
        out.writeInt(table.columns().size());
        for (String column : table.columns()) {
            out.writeUTF(column);
        }
        out.writeInt(table.rowsLeftOut());
        out.writeInt(table.rows().size());
        for (List<Object> row : table.rows()) {
            for (Object cell : row) {
                writeCell(cell, out);
            }
        }
    }

    private static void writeCell(Object cell, DataOutputStream out) throws IOException {
        if (cell instanceof Number number) {
            out.writeByte(NUMBER);
            out.writeLong(number.longValue());
        } else if (cell instanceof Boolean flag) {
            out.writeByte(FLAG);
            out.writeBoolean(flag);
        } else {
            String text = cell.toString();
            out.writeByte(TEXT);
            out.writeUTF(text.length() <= MAX_CELL_CHARS ? text : text.substring(0, MAX_CELL_CHARS) + "...");
        }
    }

    private static Table read(DataInputStream in) throws IOException {
        String name = in.readUTF();
        List<String> columns = new ArrayList<>();
        for (int left = in.readInt(); left > 0; left--) {
            columns.add(in.readUTF());
        }
        int rowsLeftOut = in.readInt();
        List<List<Object>> rows = new ArrayList<>();
        for (int left = in.readInt(); left > 0 && !columns.isEmpty(); left--) {
            List<Object> row = new ArrayList<>();
            while (row.size() < columns.size()) {
                row.add(readCell(in));
            }
            rows.add(row);
        }
        return new Table(name, columns, rows, rowsLeftOut);
    }

    private static Object readCell(DataInputStream in) throws IOException {
        return switch (in.readByte()) {
            case NUMBER -> in.readLong();
            case FLAG -> in.readBoolean();
            case TEXT -> in.readUTF();
            default -> throw new IOException("a cell is of no known kind");
        };
    }
}
