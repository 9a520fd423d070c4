/* Turning one term of a query into what is tested. */
#ifndef MR_STAGES_QUERY_TERMS_H
#define MR_STAGES_QUERY_TERMS_H

#include "stages/matching/query/lexer.h"
#include "stages/matching/query/query.h"

/* Fills in `query` from a term, wildcard, quoted or regex token, and the text of any tilde token
   after it. Both of these fail with MR_ERR_CONFIG. */
mr_status mr_query_from_term(mr_arena *arena, mr_token term, mr_str tilde, mr_query *query,
                             mr_error *err);
mr_status mr_query_bound_from(mr_arena *arena, mr_token token, mr_query_bound *bound,
                              mr_error *err);

#endif
