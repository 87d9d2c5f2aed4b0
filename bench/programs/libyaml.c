/* Parses YAML and writes it out again. */
#include "driver.h"

#include <yaml.h>

static int on_output(void *user, unsigned char *bytes, size_t size)
{
    record_bytes(bytes, size);
    return 1;
}

void run_round(void)
{
    char *document =
        make_document("---\n",
                      "- name: %s\n  id: %d # a remark\n  tags: [%s, {size: %d}, \"two\\nlines\"]\n"
                      "  note: >\n    some words about %s\n    on two lines\n",
                      5000, "...\n");
    yaml_parser_t parser;
    yaml_emitter_t emitter;
    REQUIRE(yaml_parser_initialize(&parser) && yaml_emitter_initialize(&emitter));
    yaml_parser_set_input_string(&parser, (unsigned char *)document, strlen(document));
    yaml_emitter_set_output(&emitter, on_output, NULL);
    for (int is_last = 0; !is_last;) {
        yaml_event_t event;
        REQUIRE(yaml_parser_parse(&parser, &event));
        is_last = event.type == YAML_STREAM_END_EVENT;
        REQUIRE(yaml_emitter_emit(&emitter, &event));
    }
    yaml_parser_delete(&parser);
    yaml_emitter_delete(&emitter);
    free(document);
}
