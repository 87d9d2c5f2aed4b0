/* Parses, copies, compares and prints JSON. */
#include "driver.h"

#include <cJSON.h>

void run_round(void)
{
    char *document = make_document(
        "[",
        "{\"name\": \"%s\", \"id\": \"%d\", \"tags\": [\"%s\", true, null, {\"size\": %d}],\n"
        " \"note\": \"some words about %s,\\n\\\"quoted\\\" in a caf\\u00e9\"},\n",
        500, "{}]");
    for (int i = 0; i < 20; i++) {
        cJSON *tree = cJSON_Parse(document), *copy = cJSON_Duplicate(tree, 1);
        REQUIRE(cJSON_Compare(tree, copy, 0));
        char *printed = cJSON_Print(copy);
        cJSON_Minify(printed);
        record(strlen(printed));
        free(printed);
        cJSON_Delete(tree);
        cJSON_Delete(copy);
    }
    free(document);
}
