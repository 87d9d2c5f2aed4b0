/* Finds where lines and words may end. */
#include "driver.h"

#include <linebreak.h>
#include <wordbreak.h>

void run_round(void)
{
    static char breaks[TEXT_SIZE];
    const utf8_t *bytes = (const utf8_t *)text;
    init_linebreak();
    set_linebreaks_utf8(bytes, TEXT_SIZE, "en", breaks);
    record_bytes(breaks, TEXT_SIZE);
    set_wordbreaks_utf8(bytes, TEXT_SIZE, "en", breaks);
    record_bytes(breaks, TEXT_SIZE);
}
