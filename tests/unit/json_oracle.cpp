#include "json_oracle.h"

#include <cstring>
#include <simdjson.h>

char *json_oracle_rewrite(const char *text, size_t length)
{
    simdjson::dom::parser parser;
    simdjson::dom::element root;
    if (parser.parse(text, length).get(root) != simdjson::SUCCESS)
        return nullptr;
    return strdup(simdjson::minify(root).c_str());
}
