/* The page's table of the source lines that stacks pass through, with their text if it is at hand.
 */
#ifndef REPORT_HTML_PAGE_LINES_H
#define REPORT_HTML_PAGE_LINES_H

#include "profile/profile.h"

#include <json.h>

struct page_lines *page_lines_new(json_object *data, const struct profile *profile,
                                  bool omits_source);
void page_lines_free(struct page_lines *lines);

/* 0 for a frame that has no line. */
uint32_t page_line_id(struct page_lines *lines, const struct source_frame *frame);

#endif
