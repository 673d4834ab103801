/* The page's tables of frames, and of the functions, kinds and source lines that they have. */
#ifndef REPORT_HTML_PAGE_FRAMES_H
#define REPORT_HTML_PAGE_FRAMES_H

#include "report/html/page_data.h"

/* The next frame is [hidden], which the page needs for its own shaping. */
enum { PAGE_ROOT_FRAME };

struct page_frames *page_frames_new(const struct page *page);
void page_frames_free(struct page_frames *frames);

/* Of a location's frame at `index`. `is_type` says that it is no code, but the class or lock that
 * an event is about. */
uint32_t page_frame_id(struct page_frames *frames, const struct location *location, uint32_t index,
                       bool is_type);

#endif
