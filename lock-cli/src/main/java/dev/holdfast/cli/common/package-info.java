/** What the commands share: store options, exit statuses, logging, terminal output and URL redaction. */
@NullMarked
package dev.holdfast.cli.common;

import org.jspecify.annotations.NullMarked;
