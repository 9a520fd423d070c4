/* TestDocuments: the connector, known only in test mode, whose documents stand in the config. */
#ifndef MR_LIBRARY_TEXT_CONNECTOR_H
#define MR_LIBRARY_TEXT_CONNECTOR_H

#include "millrace/connector.h"

extern const mr_connector_def mr_connector_text;

#endif
