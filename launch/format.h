/* What the reader and the writer of launch XML share. */
#ifndef WARPSPIN_LAUNCH_FORMAT_H
#define WARPSPIN_LAUNCH_FORMAT_H
#include "base/xml.h"

extern const XmlFormat launch_format;

#endif
