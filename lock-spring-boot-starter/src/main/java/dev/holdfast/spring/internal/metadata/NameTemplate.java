package dev.holdfast.spring.internal.metadata;

import static dev.holdfast.spi.SharedLogger.LOGGER;

import java.lang.System.Logger.Level;
import java.lang.reflect.Method;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.core.DefaultParameterNameDiscoverer;
import org.springframework.expression.EvaluationContext;
import org.springframework.expression.EvaluationException;
import org.springframework.expression.Expression;
import org.springframework.expression.ParserContext;
import org.springframework.expression.common.CompositeStringExpression;
import org.springframework.expression.spel.SpelNode;
import org.springframework.expression.spel.ast.Assign;
import org.springframework.expression.spel.ast.BeanReference;
import org.springframework.expression.spel.ast.CompoundExpression;
import org.springframework.expression.spel.ast.ConstructorReference;
import org.springframework.expression.spel.ast.FunctionReference;
import org.springframework.expression.spel.ast.Indexer;
import org.springframework.expression.spel.ast.MethodReference;
import org.springframework.expression.spel.ast.OpPlus;
import org.springframework.expression.spel.ast.Projection;
import org.springframework.expression.spel.ast.PropertyOrFieldReference;
import org.springframework.expression.spel.ast.Selection;
import org.springframework.expression.spel.ast.TypeReference;
import org.springframework.expression.spel.ast.VariableReference;
import org.springframework.expression.spel.standard.SpelExpression;
import org.springframework.expression.spel.standard.SpelExpressionParser;
import org.springframework.expression.spel.support.DataBindingMethodResolver;
import org.springframework.expression.spel.support.DataBindingPropertyAccessor;
import org.springframework.expression.spel.support.SimpleEvaluationContext;
import org.springframework.util.ClassUtils;

/**
 * A lock's name, as a function of a method's arguments. Only the annotation's text is ever parsed. The parts are
 * evaluated one by one, because SpEL's own templates turn a null into nothing.
 */
public final class NameTemplate {
    private static final SpelExpressionParser PARSER = new SpelExpressionParser();
    private static final DataBindingPropertyAccessor PROPERTIES = DataBindingPropertyAccessor.forReadOnlyAccess();
    private static final DataBindingMethodResolver METHODS = DataBindingMethodResolver.forInstanceMethodInvocation();

    /** Their results depend on the JVM's locale or character set, or on the JVM itself. */
    private static final Pattern MACHINE_DEPENDENT =
            Pattern.compile("(toLowerCase|toUpperCase|getBytes|hashCode)\\(\\)|formatted\\(.*");

    /** The names of one call, without duplicates and in the order in which they are taken (rule 9.1). */
    public record Names(List<String> sorted, boolean fromCollection) {}

    private final AtomicBoolean hasWarned = new AtomicBoolean();
    private final String text;
    private final List<Expression> parts;

    /** Each variable's index among the arguments. */
    private final Map<String, Integer> argumentIndexes;

    private NameTemplate(String text, List<Expression> parts, Map<String, Integer> argumentIndexes) {
        this.text = text;
        this.parts = parts;
        this.argumentIndexes = argumentIndexes;
    }

    static NameTemplate parse(String text, Method method) {
        if (text.isBlank()) {
            throw new IllegalArgumentException("the lock's name is blank");
        }
        Map<String, Integer> argumentIndexes = new HashMap<>();
        String[] names = new DefaultParameterNameDiscoverer().getParameterNames(method);
        for (int i = 0; i < method.getParameterCount(); i++) {
            argumentIndexes.putIfAbsent("p" + i, i);
            argumentIndexes.putIfAbsent("a" + i, i);
            if (names != null && i < names.length) {
                argumentIndexes.put(names[i], i);
            }
        }
        Expression parsed = PARSER.parseExpression(text, ParserContext.TEMPLATE_EXPRESSION);
        List<Expression> parts = parsed instanceof CompositeStringExpression composite
                ? List.of(composite.getExpressions())
                : List.of(parsed);
        NameTemplate template = new NameTemplate(text, parts, argumentIndexes);
        for (Expression part : parts) {
            if (part instanceof SpelExpression expression) {
                template.checkNode(expression.getAST(), false);
            } else {
                template.checkLiteral(part.getExpressionString());
            }
        }
        return template;
    }

    /** Catches the syntax of {@code @Cacheable} and of request paths, which here would give all callers one lock. */
    private void checkLiteral(String literal) {
        for (String variable : argumentIndexes.keySet()) {
            if (Pattern.compile("[#{]" + Pattern.quote(variable) + "\\b")
                    .matcher(literal)
                    .find()) {
                throw newInvalidTemplateException(
                        "has " + variable + " as plain text. Write #{#" + variable + "} for its value");
            }
        }
    }

    /** {@code hasTarget} is true if there is an object whose properties {@code node} can name. */
    private void checkNode(SpelNode node, boolean hasTarget) {
        String source = node.toStringAST();
        switch (node) {
            case VariableReference _ -> {
                if (!argumentIndexes.containsKey(source.substring(1)) && !(hasTarget && source.equals("#this"))) {
                    throw newInvalidTemplateException(
                            "uses " + source + ", which is no parameter. Check the spelling, and compile with"
                                    + " -parameters or write #p0 for the first");
                }
            }
            case PropertyOrFieldReference _, MethodReference _ -> {
                if (!hasTarget) {
                    throw newInvalidTemplateException(
                            "uses " + source + " on nothing. A parameter starts with #, as in #{#id}");
                } else if (MACHINE_DEPENDENT.matcher(source).matches()) {
                    warnMachineDependent(source);
                }
            }
            case OpPlus _ ->
                throw newInvalidTemplateException(
                        "uses +, which would hide a null. Give each part its own braces, as in a:#{#b}:#{#c}");
            case TypeReference _, BeanReference _, ConstructorReference _, FunctionReference _, Assign _ ->
                throw newInvalidTemplateException("uses " + source + ", but may only read the arguments");
            default -> {}
        }
        boolean providesTarget = node instanceof Selection || node instanceof Projection || node instanceof Indexer;
        for (int i = 0; i < node.getChildCount(); i++) {
            checkNode(node.getChild(i), hasTarget || providesTarget || (node instanceof CompoundExpression && i > 0));
        }
    }

    public Names evaluate(@Nullable Object[] arguments) {
        EvaluationContext context = SimpleEvaluationContext.forPropertyAccessors(PROPERTIES)
                .withMethodResolvers(METHODS)
                .withAssignmentDisabled()
                .build();
        argumentIndexes.forEach((variable, index) -> context.setVariable(variable, arguments[index]));
        List<String> names = List.of("");
        boolean fromCollection = false;
        for (Expression part : parts) {
            Object value = evaluatePart(part, context);
            Collection<?> elements = Collections.singletonList(value);
            if (value instanceof Collection<?> collection) {
                if (fromCollection || collection.isEmpty()) {
                    throw newNoValueException(
                            part, fromCollection ? "is a second collection, and only one part may be" : "is empty");
                }
                fromCollection = true;
                elements = collection;
            }
            List<String> texts = elements.stream()
                    .map(element -> formatValue(part, element, arguments))
                    .toList();
            names = names.stream()
                    .flatMap(prefix -> texts.stream().map(prefix::concat))
                    .toList();
        }
        return new Names(names.stream().distinct().sorted().toList(), fromCollection);
    }

    private @Nullable Object evaluatePart(Expression part, EvaluationContext context) {
        try {
            return part.getValue(context);
        } catch (EvaluationException e) {
            throw new IllegalArgumentException("The lock name \"" + text + "\" has no value: " + e.getMessage(), e);
        }
    }

    private String formatValue(Expression part, @Nullable Object value, @Nullable Object[] arguments) {
        if (value == null) {
            throw newNoValueException(part, "is null");
        } else if (!(value instanceof String) && !hasStableText(value)) {
            throw newNoValueException(part, "is a " + value.getClass().getTypeName() + ". Use an id of it");
        }
        String result = value instanceof Enum<?> constant ? constant.name() : value.toString();
        // After toString() in the template, what was printed is somewhere among the arguments.
        boolean callsToString =
                part instanceof SpelExpression && part.getExpressionString().contains("toString(");
        TextStabilityCheck.Findings findings = TextStabilityCheck.inspect(callsToString ? arguments : value, result);
        if (findings.unstable() != null) {
            throw newNoValueException(
                    part,
                    "contains a " + findings.unstable().getTypeName()
                            + ", whose text differs between equal values. Use an id of it");
        } else if (findings.machineDependent() != null) {
            warnMachineDependent("a " + findings.machineDependent().getTypeName());
        }
        return result;
    }

    private IllegalArgumentException newNoValueException(Expression part, String reason) {
        return new IllegalArgumentException(
                "The lock name \"" + text + "\" has no value: " + part.getExpressionString() + " " + reason);
    }

    private void warnMachineDependent(String cause) {
        if (hasWarned.compareAndSet(false, true)) {
            LOGGER.log(
                    Level.WARNING,
                    "The lock name \"" + text + "\" uses " + cause + ", whose text can depend on the machine, as on its"
                            + " locale or time zone. Instances that differ in that take different locks. Use an id");
        }
    }

    String getText() {
        return text;
    }

    int getLiteralLength() {
        return parts.stream()
                .filter(part -> !(part instanceof SpelExpression))
                .mapToInt(part -> part.getExpressionString().length())
                .sum();
    }

    /** Returns whether some arguments could give this name. */
    boolean matches(String name) {
        int index = 0;
        for (int i = 0; i < parts.size(); i++) {
            if (!(parts.get(i) instanceof SpelExpression)) {
                String literal = parts.get(i).getExpressionString();
                boolean isLast = i == parts.size() - 1;
                int literalIndex = isLast ? name.length() - literal.length() : name.indexOf(literal, index);
                if (literalIndex < index || (i == 0 && literalIndex > 0) || !name.startsWith(literal, literalIndex)) {
                    return false;
                }
                index = literalIndex + literal.length();
            }
        }
        return true;
    }

    /** A container can hide a null or change its order, and {@code Object}'s text differs between equal values. */
    private static boolean hasStableText(Object value) {
        return !(value instanceof Collection<?> || value instanceof Map<?, ?> || value instanceof Optional<?>)
                && ClassUtils.getMethod(value.getClass(), "toString").getDeclaringClass() != Object.class;
    }

    private IllegalArgumentException newInvalidTemplateException(String reason) {
        return new IllegalArgumentException("the name \"" + text + "\" " + reason);
    }
}
