package dev.holdfast.jdbc.internal.mysql;

import dev.holdfast.jdbc.common.Query;
import dev.holdfast.jdbc.common.SqlTemplates;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** This module's {@code .sql} resources. */
public final class SqlFiles {
    static final String MYSQL_DIRECTORY = "dev/holdfast/jdbc/mysql";

    private SqlFiles() {}

    /** Loads one of the MySQL files. */
    public static SqlTemplates load(String file) {
        return load(MYSQL_DIRECTORY, file);
    }

    /** Loads a file, whose statements may include the common ones. */
    public static SqlTemplates load(String resourceDirectory, String file) {
        return SqlTemplates.parse(
                readResource(resourceDirectory, "common") + "\n" + readResource(resourceDirectory, file));
    }

    /** Returns the statement of {@code schema.sql} that creates a table. */
    static Query getTableDefinition(String table) {
        Matcher definition = Pattern.compile("CREATE TABLE IF NOT EXISTS " + table + " [^;]*")
                .matcher(SqlTemplates.stripComments(readResource(MYSQL_DIRECTORY, "schema")));
        return Query.of(definition.results().findFirst().orElseThrow().group());
    }

    private static String readResource(String resourceDirectory, String file) {
        return SqlTemplates.read(SqlFiles.class.getResourceAsStream("/" + resourceDirectory + "/" + file + ".sql"));
    }
}
