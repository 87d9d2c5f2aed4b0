/* Turns Markdown into HTML. */
#include "driver.h"

#include <md4c-html.h>

static void on_output(const char *characters, MD_SIZE size, void *user)
{
    record(size ? size + characters[0] : 0);
}

void run_round(void)
{
    char *document =
        make_document("[home]: /index\n\n",
                      "## On %s\n\n%d. An *item* with **%s** and `code`\n   - a [link](/page/%d) "
                      "&copy; [home]\n\n"
                      "> Some plain words about %s, which run\n> over <b>two</b> lines.\n\n"
                      "| a | b |\n|---|--:|\n| 1 | ~~2~~ |\n\n```c\nx < y;\n```\n",
                      600, "");
    for (int i = 0; i < 20; i++)
        REQUIRE(md_html(document, strlen(document), on_output, NULL, MD_DIALECT_GITHUB, 0) == 0);
    free(document);
}
