package dev.holdfast.jdbc.common;

import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Collectors;

/** SQL text and its bind parameters. User text occurs only in {@code values}. */
public record Query(String text, List<Object> values) {

    public static Query of(String text) {
        return new Query(text, List.of());
    }

    /** Concatenates {@code parts}, with the SQL fragment {@code separator} between them. */
    public static Query join(String separator, List<Query> parts) {
        return new Query(
                parts.stream().map(Query::text).collect(Collectors.joining(separator)),
                parts.stream().flatMap(part -> part.values().stream()).toList());
    }

    public PreparedStatement bindTo(PreparedStatement statement) throws SQLException {
        int index = 1;
        for (Object value : values) {
            if (value instanceof byte[] bytes) {
                statement.setBytes(index++, bytes);
            } else {
                statement.setObject(index++, value);
            }
        }
        return statement;
    }
}
