/* Sending a request that takes several calls. */
#include "indexers/parts.h"

#include "millrace/http.h"

mr_status mr_send_in_parts(mr_request *request, mr_part_sender send_part, void *data, mr_error *err)
{
    size_t count = mr_request_count(request);
    for (size_t first = 0, end = 1; first < count; first = end++) {
        mr_status status = send_part(data, first, &end, err);
        if (status == MR_OK)
            continue;
        if (status == MR_ERR_SERVICE && first && mr_http_status_is_transient(err->http_status))
            end = count;
        else if (status != MR_ERR_DOCUMENT)
            return status;
        for (size_t i = first; i < end; i++)
            mr_request_fail(request, i, err);
    }
    return MR_OK;
}

size_t mr_same_field_end(const mr_request *request, size_t first)
{
    mr_str field = mr_operation_field(mr_request_operation(request, first));
    size_t end = first + 1;
    while (end < mr_request_count(request) &&
           mr_str_equal(field, mr_operation_field(mr_request_operation(request, end))))
        end++;
    return end;
}
