/* The files of page/, which cmake/page.cmake joins and turns into C. */
#ifndef PHIAL_EXPLAIN_ASSETS_H
#define PHIAL_EXPLAIN_ASSETS_H

#include "base/base.h"

/* The HTML with the style and the script in it. Its body is left open, as HTML allows. */
struct string ph_page_assets(void);

#endif
