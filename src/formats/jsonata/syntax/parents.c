/*
 * Values do not know their parents, so `%` is resolved before evaluation: it climbs back through
 * the steps that led to it, and the step where it lands binds its context to a hidden variable.
 */
#include "formats/jsonata/syntax/parser.h"

typedef struct {
    mr_str name;
    size_t at;
    size_t levels; /* Still to climb. */
} climber;

typedef JN_LIST_OF(climber) climbers;

static _Noreturn void fail_to_climb(jn_run *run, const climber *who)
{
    run->at = who->at;
    jn_fail(run, "S0217", "the parent that %% stands for cannot be told from the expression");
}

static void turn_into_path(jn_run *run, jn_node *node)
{
    bool descending = node->descending;
    jn_node *inner = jn_alloc(run, sizeof *inner);
    *inner = *node;
    *node = *jn_as_path(run, inner);
    node->descending = descending;
}

static void climb_steps(jn_run *run, jn_node *path, size_t count, climber *who);

static void climb_inside(jn_run *run, jn_node *node, climber *who)
{
    jn_spend(run, 1);
    if (node->kind == JN_BLOCK && node->list.count) {
        climb_inside(run, node->list.items[node->list.count - 1], who);
        return;
    }
    turn_into_path(run, node);
    climb_steps(run, node, node->steps.count, who);
}

static void climb_step(jn_run *run, jn_step *step, climber *who)
{
    jn_node *node = step->node;
    if (node->kind == JN_PARENT) {
        who->levels++;
    } else if (node->kind == JN_NAME || node->kind == JN_WILDCARD) {
        if (--who->levels > 0)
            return;
        JN_PUSH(run, &step->parents, who->name);
        step->binds = true;
    } else if (node->kind == JN_BLOCK && node->list.count == 0) {
        who->levels = 0; /* It gives nothing, so no later step is taken. */
    } else if (node->kind == JN_BLOCK || node->kind == JN_PATH || node->kind == JN_FILTER) {
        step->binds = step->lends = true;
        climb_inside(run, node, who);
    } else if (node->kind != JN_ORDER) {
        fail_to_climb(run, who);
    }
}

/* Back through the first `count` steps. */
static void climb_steps(jn_run *run, jn_node *path, size_t count, climber *who)
{
    jn_step *steps = path->steps.items;
    while (who->levels > 0 && count-- > 0) {
        jn_spend(run, 1);
        /* Steps with @ all start from the same context, so they count as one. */
        if (count == 0 || !steps[count].focus.ptr || !steps[count - 1].focus.ptr)
            climb_step(run, &steps[count], who);
    }
}

/* Takes the climbers from `first` on back through `count` steps, and keeps those that go further.
 */
static void climb_all(jn_run *run, jn_node *path, size_t count, climbers *open, size_t first)
{
    size_t kept = first;
    for (size_t i = first; i < open->count; i++) {
        climb_steps(run, path, count, &open->items[i]);
        if (open->items[i].levels > 0)
            open->items[kept++] = open->items[i];
    }
    open->count = kept;
}

static void visit(jn_run *run, jn_node *node, climbers *open);

static void visit_list(jn_run *run, const jn_nodes *list, climbers *open)
{
    for (size_t i = 0; i < list->count; i++)
        visit(run, list->items[i], open);
}

static void visit_path(jn_run *run, jn_node *path, climbers *open)
{
    for (size_t i = 0; i < path->steps.count; i++) {
        size_t first = open->count;
        visit(run, path->steps.items[i].node, open);
        climb_all(run, path, i, open, first);
        first = open->count;
        visit_list(run, &path->steps.items[i].stages, open);
        climb_all(run, path, i + 1, open, first);
    }
}

/* Adds to `open` each `%` within the node that means something outside it. */
static void visit(jn_run *run, jn_node *node, climbers *open)
{
    if (!node)
        return;
    jn_spend(run, 1);
    if (node->kind == JN_PARENT) {
        node->name = mr_arena_printf(run->arena, "%%%p", (void *)node);
        JN_PUSH(run, open, (climber){node->name, node->at, 1});
    }
    visit_path(run, node, open);
    visit(run, node->left, open);
    visit(run, node->right, open);
    visit(run, node->otherwise, open);

    size_t first = open->count;
    visit_list(run, &node->list, open);
    if (open->count == first || (node->kind != JN_FILTER && node->kind != JN_GROUP))
        return;
    /* The context of a predicate or a grouping is what stands to its left. */
    jn_node *path = node->kind == JN_GROUP ? node->left : node;
    turn_into_path(run, path);
    climb_all(run, path, path->steps.count, open, first);
}

void jn_resolve_parents(jn_run *run, jn_node *root)
{
    climbers open = {0};
    visit(run, root, &open);
    if (open.count)
        fail_to_climb(run, &open.items[0]);
}
