package dev.holdfast.cli.move;

import dev.holdfast.cli.common.UrlRedactor;
import dev.holdfast.spi.StoreUrl;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Renders the output of {@code holdfast move plan} from a template resource with {@code {name}} placeholders. */
record PlanFormatter(long tokenOffset, String toUrl, String namespace) {
    private static final Pattern PLACEHOLDER = Pattern.compile("\\{(\\w+)}");

    String formatMove(String fromUrl) {
        return renderTemplate("move-plan.txt", "from", formatUrl(fromUrl));
    }

    String formatRepair(long token) {
        return renderTemplate("repair-plan.txt", "token", Long.toString(token));
    }

    /**
     * Redacts {@code url} and adds the namespace, so that the setting also works for a process that has no other
     * source for it.
     */
    private String formatUrl(String url) {
        String masked = UrlRedactor.redact(url);
        if (namespace.isEmpty() || StoreUrl.parse(url).option("namespace").isPresent()) {
            return masked;
        }
        return masked + (masked.contains("?") ? "&" : "?") + "namespace="
                + URLEncoder.encode(namespace, StandardCharsets.UTF_8).replace("+", "%20");
    }

    private String renderTemplate(String resource, String name, String value) {
        Map<String, String> values = new HashMap<>(Map.of(name, value));
        values.put("n", Long.toString(tokenOffset));
        values.put("to", formatUrl(toUrl));
        String text = PLACEHOLDER
                .matcher(readResource(resource))
                .replaceAll(found -> Matcher.quoteReplacement(Objects.requireNonNull(values.get(found.group(1)))));
        return text.contains(UrlRedactor.MASK)
                ? text + "\nEach " + UrlRedactor.MASK + " may hide a password. Put back what your URL has there.\n"
                : text;
    }

    private static String readResource(String resource) {
        try (InputStream text = Objects.requireNonNull(PlanFormatter.class.getResourceAsStream(resource), resource)) {
            return new String(text.readAllBytes(), StandardCharsets.UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
