/* A publisher that emits children, so that a stage can run a file handler. */
#include "document/document.h"
#include "engine/lane/chain.h"
#include "engine/lane/publisher.h"
#include "millrace/handler.h"

typedef struct {
    mr_publisher publisher;
    mr_publisher *workers;
    mr_doc *parent;
    mr_error child_error;
} emitter;

/* A handler would take a later stage's error for a bad record, so it is told only to stop. */
static mr_status emit_document(mr_publisher *publisher, mr_doc *doc, mr_error *err)
{
    emitter *self = (emitter *)publisher;
    return mr_emit(self->parent, doc, &self->child_error) == MR_OK ? MR_OK : mr_stopped(err);
}

static mr_status decode_record(mr_publisher *publisher, mr_source *source, const mr_record *record,
                               mr_error *err)
{
    return mr_decode(publisher, source, 0, record, err);
}

static mr_status pass_failure(mr_publisher *publisher, const mr_failure *failure, mr_error *err)
{
    mr_publisher *workers = ((emitter *)publisher)->workers;
    return workers->failure(workers, failure, err);
}

mr_status mr_handler_emit(const mr_handler *handler, mr_input *input, mr_doc *parent, mr_error *err)
{
    const mr_instance *instance = parent->stage;
    if (!instance)
        return mr_emit(parent, parent, err); /* It refuses. */
    mr_publisher *workers = instance->chain->publisher;
    emitter self = {
        {workers->lane, mr_emit_arena(parent), NULL, emit_document, decode_record, pass_failure},
        workers,
        parent};
    mr_status status = mr_handler_read(handler, input, &self.publisher, err);
    if (self.child_error.status != MR_OK)
        return (*err = self.child_error).status;
    return status == MR_ERR_DOCUMENT ? mr_error_prefix(err, "%s", mr_input_name(input)) : status;
}
