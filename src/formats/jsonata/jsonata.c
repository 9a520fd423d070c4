/* The ways in: each sets up a run, and catches its failure. */
#include "formats/jsonata/runtime/evaluate.h"
#include "formats/jsonata/syntax/parser.h"

struct mr_jsonata {
    mr_arena *arena;
    mr_str text;
    const jn_node *root;
    GPtrArray *regexes;
};

struct mr_jsonata_evaluator {
    const mr_jsonata *expression;
    mr_jsonata_limits limits;
    GHashTable *matchers;
    GPtrArray *regexes; /* Those that $eval compiled. */
};

static const mr_jsonata_limits no_limits = {INT64_MAX, INT64_MAX, INT64_MAX, INT64_MAX};

static mr_status report(const jn_run *run, mr_str text, mr_status status, mr_error *err)
{
    size_t line = 1, column = 1;
    for (size_t i = 0; i < run->at && i < text.len; i++) {
        line += text.ptr[i] == '\n';
        column = text.ptr[i] == '\n' ? 1 : column + ((text.ptr[i] & 0xC0) != 0x80);
    }
    return mr_fail(err, status, "%s at line %zu, column %zu: %s", run->code, line, column,
                   run->cause);
}

static void compile(jn_run *run, void *self)
{
    mr_jsonata *expression = self;
    expression->root = jn_parse(run, expression->text, false);
}

mr_status mr_jsonata_compile(mr_str text, mr_jsonata **expression, mr_error *err)
{
    mr_jsonata *compiled = *expression = g_new0(mr_jsonata, 1);
    compiled->arena = mr_arena_new();
    compiled->text = mr_arena_copy(compiled->arena, text);
    compiled->regexes = g_ptr_array_new_with_free_func(mr_regex_free);
    jn_run run;
    jn_run_start(&run, compiled->arena, &no_limits);
    run.regexes = compiled->regexes;
    if (jn_try(&run, compile, compiled))
        return MR_OK;
    report(&run, text, MR_ERR_CONFIG, err);
    mr_jsonata_free(g_steal_pointer(expression));
    return err->status;
}

void mr_jsonata_free(void *expression)
{
    mr_jsonata *compiled = expression;
    g_ptr_array_unref(compiled->regexes);
    mr_arena_free(compiled->arena);
    g_free(compiled);
}

static void free_matcher(void *matcher)
{
    mr_matcher_free(matcher);
}

mr_jsonata_evaluator *mr_jsonata_evaluator_new(const mr_jsonata *expression,
                                               mr_jsonata_limits limits)
{
    mr_jsonata_evaluator *evaluator = g_new(mr_jsonata_evaluator, 1);
    *evaluator = (mr_jsonata_evaluator){expression, limits,
                                        g_hash_table_new_full(NULL, NULL, NULL, free_matcher),
                                        g_ptr_array_new_with_free_func(mr_regex_free)};
    return evaluator;
}

void mr_jsonata_evaluator_free(mr_jsonata_evaluator *evaluator)
{
    g_hash_table_unref(evaluator->matchers);
    g_ptr_array_unref(evaluator->regexes);
    g_free(evaluator);
}

typedef struct {
    const jn_node *root;
    jn_value result;
} evaluation;

static void evaluate(jn_run *run, void *self)
{
    evaluation *job = self;
    job->result = jn_export(run, jn_evaluate(run, job->root, run->input, jn_frame_new(run, NULL)));
}

mr_status mr_jsonata_evaluate(mr_jsonata_evaluator *evaluator, mr_arena *arena,
                              const mr_value *input, const mr_value **result, mr_error *err)
{
    jn_run run;
    jn_run_start(&run, arena, &evaluator->limits);
    run.input = run.whole = input;
    run.matchers = evaluator->matchers;
    run.regexes = evaluator->regexes;
    evaluation job = {evaluator->expression->root};
    bool succeeded = jn_try(&run, evaluate, &job);
    if (evaluator->regexes->len) {
        g_hash_table_remove_all(evaluator->matchers);
        g_ptr_array_set_size(evaluator->regexes, 0);
    }
    *result = job.result;
    return succeeded ? MR_OK : report(&run, evaluator->expression->text, MR_ERR_DOCUMENT, err);
}

typedef struct {
    jn_value a, b;
    bool equal;
} comparison;

static void compare(jn_run *run, void *self)
{
    comparison *job = self;
    job->equal = jn_equal(run, job->a, job->b);
}

bool mr_jsonata_equal(mr_arena *arena, const mr_value *a, const mr_value *b)
{
    jn_run run;
    jn_run_start(&run, arena, &no_limits);
    comparison job = {a, b};
    return a == b || (a && b && jn_try(&run, compare, &job) && job.equal);
}
