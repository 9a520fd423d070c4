/* The grammar, by operator precedence. */
#include "formats/jsonata/syntax/parser.h"

#include "formats/jsonata/library/library.h"
#include "formats/jsonata/syntax/lexer.h"

enum {
    DEEPEST = 1000,
    NEGATION_POWER = 70,
};

typedef struct infix {
    const char *symbol;
    int power;
    jn_node_kind kind;
    /* Given a node of `kind` whose `left` is set, reads the rest. NULL for a plain operator. */
    jn_node *(*finish)(jn_lexer *lexer, jn_node *node);
} infix;

static jn_node *expression(jn_lexer *lexer, int power);

static bool is_next(const jn_lexer *lexer, const char *symbol)
{
    return lexer->token.kind == JN_TOKEN_SYMBOL &&
           mr_str_equal(lexer->token.text, mr_str_from(symbol));
}

static bool accept(jn_lexer *lexer, const char *symbol)
{
    bool found = is_next(lexer, symbol);
    if (found)
        jn_advance(lexer);
    return found;
}

static _Noreturn void unexpected(jn_lexer *lexer, const char *code, const char *expected)
{
    if (lexer->token.kind == JN_TOKEN_END)
        jn_fail(lexer->run, code, "expected %s before the end of the expression", expected);
    if (is_next(lexer, "!") || is_next(lexer, "~"))
        jn_fail(lexer->run, "S0204", "'%c' is not an operator", *lexer->token.text.ptr);
    jn_fail(lexer->run, code, "expected %s, not '%s%s'", expected,
            lexer->token.kind == JN_TOKEN_VARIABLE ? "$" : "",
            mr_text_excerpt(lexer->token.text).text);
}

static void expect(jn_lexer *lexer, const char *symbol)
{
    if (!accept(lexer, symbol))
        unexpected(lexer, lexer->token.kind == JN_TOKEN_END ? "S0203" : "S0202",
                   mr_arena_printf(lexer->run->arena, "'%s'", symbol).ptr);
}

static jn_node *new_node(jn_lexer *lexer, jn_node_kind kind, jn_token token)
{
    return JN_NEW(lexer->run, jn_node, .kind = kind, .at = token.at, .name = token.text,
                  .value = token.value);
}

/* Lists */

static jn_node *read_list(jn_lexer *lexer, jn_node *node, const char *closer,
                          void (*read_item)(jn_lexer *, jn_nodes *))
{
    if (!is_next(lexer, closer)) {
        do
            read_item(lexer, &node->list);
        while (accept(lexer, ","));
    }
    expect(lexer, closer);
    return node;
}

static void read_pair(jn_lexer *lexer, jn_nodes *list)
{
    JN_PUSH(lexer->run, list, expression(lexer, 0));
    expect(lexer, ":");
    JN_PUSH(lexer->run, list, expression(lexer, 0));
}

static void read_element(jn_lexer *lexer, jn_nodes *list)
{
    jn_node *item = expression(lexer, 0);
    if (is_next(lexer, "..")) {
        jn_node *range = new_node(lexer, JN_RANGE, jn_advance(lexer));
        range->left = item;
        range->right = expression(lexer, 0);
        item = range;
    }
    JN_PUSH(lexer->run, list, item);
}

static void read_argument(jn_lexer *lexer, jn_nodes *list)
{
    JN_PUSH(lexer->run, list, accept(lexer, "?") ? NULL : expression(lexer, 0));
}

static void read_parameter(jn_lexer *lexer, jn_nodes *list)
{
    if (lexer->token.kind != JN_TOKEN_VARIABLE)
        unexpected(lexer, "S0208", "a parameter that starts with $");
    JN_PUSH(lexer->run, list, new_node(lexer, JN_VARIABLE, jn_advance(lexer)));
}

static void read_sort_key(jn_lexer *lexer, jn_nodes *list)
{
    bool descending = !accept(lexer, "<") && accept(lexer, ">");
    JN_PUSH(lexer->run, list, expression(lexer, 0));
    list->items[list->count - 1]->descending = descending;
}

/* What can start an expression */

static jn_node *read_block(jn_lexer *lexer, jn_node *block)
{
    while (!is_next(lexer, ")")) {
        JN_PUSH(lexer->run, &block->list, expression(lexer, 0));
        if (!accept(lexer, ";"))
            break;
    }
    expect(lexer, ")");
    return block;
}

static jn_node *read_transform(jn_lexer *lexer, jn_node *transform)
{
    transform->left = expression(lexer, 0);
    expect(lexer, "|");
    transform->right = expression(lexer, 0);
    if (accept(lexer, ","))
        transform->otherwise = expression(lexer, 0);
    expect(lexer, "|");
    return transform;
}

static jn_node *read_negation(jn_lexer *lexer, jn_node *negation)
{
    jn_node *operand = negation->right = expression(lexer, NEGATION_POWER);
    if (operand->kind != JN_LITERAL || !jn_is(operand->value, JN_NUMBER))
        return negation;
    operand->value = jn_negate(lexer->run, operand->value);
    return operand;
}

static jn_node *read_name(jn_lexer *lexer)
{
    jn_node *node = new_node(lexer, JN_NAME, jn_advance(lexer));
    bool is_lambda =
        mr_str_equal(node->name, MR_STR("function")) || mr_str_equal(node->name, MR_STR("λ"));
    if (!is_lambda || !accept(lexer, "("))
        return jn_as_path(lexer->run, node);
    node->kind = JN_LAMBDA;
    read_list(lexer, node, ")", read_parameter);
    if (is_next(lexer, "<"))
        node->signature = jn_read_signature(lexer);
    expect(lexer, "{");
    node->right = expression(lexer, 0);
    expect(lexer, "}");
    return node;
}

static jn_node *read_variable(jn_lexer *lexer)
{
    jn_node *node = new_node(lexer, JN_VARIABLE, jn_advance(lexer));
    if (node->name.len == 0)
        node->kind = JN_CONTEXT;
    else if (mr_str_equal(node->name, MR_STR("$")))
        node->kind = JN_ROOT;
    else
        node->value = jn_library_function(lexer->run, node->name);
    return node;
}

static jn_node *read_operand(jn_lexer *lexer)
{
    jn_token token = lexer->token;
    if (token.kind == JN_TOKEN_LITERAL)
        return new_node(lexer, JN_LITERAL, jn_advance(lexer));
    if (token.kind == JN_TOKEN_VARIABLE)
        return read_variable(lexer);
    if (token.kind == JN_TOKEN_END)
        unexpected(lexer, "S0207", "a value");
    if (token.kind == JN_TOKEN_NAME || g_ascii_isalpha(*token.text.ptr))
        return read_name(lexer);
    if (is_next(lexer, "/")) {
        token.value = jn_read_regex(lexer);
        return new_node(lexer, JN_LITERAL, token);
    }
    if (accept(lexer, "("))
        return read_block(lexer, new_node(lexer, JN_BLOCK, token));
    if (accept(lexer, "["))
        return jn_fold(lexer->run,
                       read_list(lexer, new_node(lexer, JN_MAKE_ARRAY, token), "]", read_element));
    if (accept(lexer, "{"))
        return jn_fold(lexer->run,
                       read_list(lexer, new_node(lexer, JN_MAKE_OBJECT, token), "}", read_pair));
    if (accept(lexer, "|"))
        return read_transform(lexer, new_node(lexer, JN_TRANSFORM, token));
    if (accept(lexer, "-"))
        return read_negation(lexer, new_node(lexer, JN_NEGATE, token));
    if (accept(lexer, "*"))
        return new_node(lexer, JN_WILDCARD, token);
    if (accept(lexer, "**"))
        return new_node(lexer, JN_DESCENDANTS, token);
    if (accept(lexer, "%"))
        return new_node(lexer, JN_PARENT, token);
    unexpected(lexer, "S0211", "a value");
}

/* What can follow one */

static jn_node *finish_call(jn_lexer *lexer, jn_node *call)
{
    call->at = call->left->at;
    read_list(lexer, call, ")", read_argument);
    for (size_t i = 0; i < call->list.count; i++) {
        if (!call->list.items[i])
            call->kind = JN_PARTIAL;
    }
    return call;
}

static jn_node *finish_filter(jn_lexer *lexer, jn_node *node)
{
    if (accept(lexer, "]")) {
        node->left->keeps_array = true;
        return node->left;
    }
    if (node->left->kind == JN_GROUP)
        jn_fail(lexer->run, "S0209", "a predicate cannot follow a grouping");
    jn_node *predicate = expression(lexer, 0);
    expect(lexer, "]");
    return jn_add_filter(lexer->run, node->left, predicate);
}

static jn_node *finish_group(jn_lexer *lexer, jn_node *group)
{
    if (group->left->kind == JN_GROUP)
        jn_fail(lexer->run, "S0210", "a step can have only one grouping");
    return read_list(lexer, group, "}", read_pair);
}

static jn_node *finish_order(jn_lexer *lexer, jn_node *order)
{
    expect(lexer, "(");
    if (is_next(lexer, ")"))
        unexpected(lexer, "S0211", "a key to sort by");
    jn_node *left = g_steal_pointer(&order->left);
    return jn_add_order(lexer->run, left, read_list(lexer, order, ")", read_sort_key));
}

static jn_node *finish_step_variable(jn_lexer *lexer, jn_node *node)
{
    if (lexer->token.kind != JN_TOKEN_VARIABLE)
        unexpected(lexer, "S0214", "a variable");
    node = (*node->name.ptr == '@' ? jn_add_focus : jn_add_position)(lexer->run, node->left,
                                                                     lexer->token.text);
    jn_advance(lexer);
    return node;
}

static jn_node *finish_rest(jn_lexer *lexer, jn_node *node)
{
    node->right = expression(lexer, 0);
    if (node->kind == JN_CONDITION && accept(lexer, ":"))
        node->otherwise = expression(lexer, 0);
    return node;
}

static jn_node *finish_binding(jn_lexer *lexer, jn_node *node)
{
    if (node->left->kind != JN_VARIABLE) {
        lexer->run->at = node->left->at;
        jn_fail(lexer->run, "S0212", "the left side of := must be a variable");
    }
    node->name = node->left->name;
    return finish_rest(lexer, node);
}

static const infix infixes[] = {
    {"(", 80, JN_CALL, finish_call},
    {"[", 80, JN_FILTER, finish_filter},
    {"@", 80, JN_POSITION, finish_step_variable},
    {"#", 80, JN_POSITION, finish_step_variable},
    {".", 75, JN_PATH},
    {"{", 70, JN_GROUP, finish_group},
    {"*", 60, JN_MULTIPLY},
    {"/", 60, JN_DIVIDE},
    {"%", 60, JN_REMAINDER},
    {"+", 50, JN_ADD},
    {"-", 50, JN_SUBTRACT},
    {"&", 50, JN_CONCATENATE},
    {"=", 40, JN_EQUAL},
    {"!=", 40, JN_NOT_EQUAL},
    {"<", 40, JN_LESS},
    {"<=", 40, JN_LESS_OR_EQUAL},
    {">", 40, JN_GREATER},
    {">=", 40, JN_GREATER_OR_EQUAL},
    {"in", 40, JN_IN},
    {"^", 40, JN_ORDER, finish_order},
    {"~>", 40, JN_CHAIN},
    {"?:", 40, JN_DEFAULT, finish_rest},
    {"??", 40, JN_COALESCE, finish_rest},
    {"and", 30, JN_AND},
    {"or", 25, JN_OR},
    {"?", 20, JN_CONDITION, finish_rest},
    {":=", 10, JN_BIND, finish_binding},
};

static const infix *next_infix(const jn_lexer *lexer)
{
    for (size_t i = 0; i < MR_COUNT(infixes); i++) {
        if (is_next(lexer, infixes[i].symbol))
            return &infixes[i];
    }
    return NULL;
}

static jn_node *finish_operator(jn_lexer *lexer, jn_node *node, int power)
{
    node->right = expression(lexer, power);
    if (node->kind == JN_PATH)
        return jn_add_step(lexer->run, node->left, node->right);
    return node->kind == JN_CHAIN ? jn_add_chain(lexer->run, node) : node;
}

static jn_node *expression(jn_lexer *lexer, int power)
{
    if (++lexer->depth > DEEPEST)
        jn_fail(lexer->run, "U1001", "the expression is nested more than %d deep", DEEPEST);
    jn_spend(lexer->run, 1);
    jn_node *left = read_operand(lexer);
    for (const infix *op; (op = next_infix(lexer)) && op->power > power;) {
        jn_node *node = new_node(lexer, op->kind, jn_advance(lexer));
        node->left = left;
        left = op->finish ? op->finish(lexer, node) : finish_operator(lexer, node, op->power);
    }
    lexer->depth--;
    return left;
}

const jn_node *jn_parse(jn_run *run, mr_str text, bool is_nested)
{
    jn_lexer lexer = {run, text, is_nested, text.ptr};
    jn_advance(&lexer);
    jn_node *root = expression(&lexer, 0);
    if (lexer.token.kind != JN_TOKEN_END)
        unexpected(&lexer, "S0201", "an operator");
    jn_resolve_parents(run, root);
    return root;
}
