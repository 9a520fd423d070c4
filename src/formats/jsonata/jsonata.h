/* JSONata 2: compiling an expression once, and evaluating it on values. */
#ifndef MR_FORMATS_JSONATA_H
#define MR_FORMATS_JSONATA_H

#include "millrace/value.h"

/* A compiled expression, which threads may share. */
typedef struct mr_jsonata mr_jsonata;

/* Every message reads "<JSONata's code> at line L, column C: <cause>". Fails with MR_ERR_CONFIG. */
mr_status mr_jsonata_compile(mr_str text, mr_jsonata **expression, mr_error *err);
/* Takes `void *` to suit mr_setup_defer. */
void mr_jsonata_free(void *expression);

/* For each evaluation. Passing one fails it with the code U1001. */
typedef struct {
    int64_t milliseconds; /* Of processor time. */
    int64_t depth;        /* Of operations within operations. */
    int64_t bytes;
    int64_t result_depth;
} mr_jsonata_limits;

/* It belongs to one thread, and borrows its expression. */
typedef struct mr_jsonata_evaluator mr_jsonata_evaluator;

mr_jsonata_evaluator *mr_jsonata_evaluator_new(const mr_jsonata *expression,
                                               mr_jsonata_limits limits);
void mr_jsonata_evaluator_free(mr_jsonata_evaluator *evaluator);
/* NULL stands for "nothing" in `input` and `*result`. The result borrows from the arena, the input
   and the expression. Fails with MR_ERR_DOCUMENT. */
mr_status mr_jsonata_evaluate(mr_jsonata_evaluator *evaluator, mr_arena *arena,
                              const mr_value *input, const mr_value **result, mr_error *err);

/* JSONata's `=`. */
bool mr_jsonata_equal(mr_arena *arena, const mr_value *a, const mr_value *b);

#endif
