/* Parses XML with namespaces and entities. */
#include "driver.h"

#include <expat.h>

static void on_element(void *user, const char *name, const char **attributes)
{
    record(name[0]);
    while (*attributes)
        record(**attributes++);
}

static void on_text(void *user, const char *characters, int length)
{
    record(length);
}

void run_round(void)
{
    char *document =
        make_document("<!DOCTYPE list [<!ENTITY who 'someone'>]><list xmlns:n='urn:n'>",
                      "<item name='%s' n:id='%d'>\n  <%s size=\"%d\"/><!-- a remark -->\n"
                      "  <n:note>&who; wrote %s &amp; more, caf\303\251 &#65;</n:note><![CDATA[a < "
                      "b]]>\n</item>\n",
                      1000, "</list>");
    for (int i = 0; i < 24; i++) {
        XML_Parser parser = XML_ParserCreateNS(NULL, '|');
        XML_SetHashSalt(parser, 1);
        XML_SetStartElementHandler(parser, on_element);
        XML_SetCharacterDataHandler(parser, on_text);
        REQUIRE(XML_Parse(parser, document, strlen(document), 1) == XML_STATUS_OK);
        XML_ParserFree(parser);
    }
    free(document);
}
