/* --stats, as tables or as JSON. */
#include <stdio.h>

#include "command.h"

/* The length of the UTF-8 character at `text`, or 0 if there is none. */
static int character_length(const unsigned char *text)
{
    unsigned first = text[0];
    if (first < 0x80)
        return 1;
    if (first < 0xc2 || first > 0xf4)
        return 0;
    /* The second byte's range rules out overlong forms, surrogates and what is past U+10FFFF. */
    unsigned least = first == 0xe0 ? 0xa0 : first == 0xf0 ? 0x90 : 0x80;
    unsigned most = first == 0xed ? 0x9f : first == 0xf4 ? 0x8f : 0xbf;
    if (text[1] < least || text[1] > most)
        return 0;
    int length = first < 0xe0 ? 2 : first < 0xf0 ? 3 : 4;
    for (int i = 2; i < length; i++)
        if ((text[i] & 0xc0) != 0x80)
            return 0;
    return length;
}

/* A name holds no control character. A byte that is not UTF-8 is taken as Latin-1. */
static void print_json_name(const char *name)
{
    fputs("{\"name\": \"", stderr);
    for (const unsigned char *at = (const unsigned char *)name; *at;) {
        int length = character_length(at);
        if (length == 0 || *at == '"' || *at == '\\')
            fprintf(stderr, "\\u%04x", *at++);
        else
            while (length--)
                fputc(*at++, stderr);
    }
    fputc('"', stderr);
}

static void print_json(const phial_stats *stats)
{
    fputs("{\"passes\": [", stderr);
    for (size_t i = 0; i < stats->num_steps; i++) {
        fputs(i ? ",\n  " : "\n  ", stderr);
        print_json_name(stats->steps[i].name);
        fprintf(stderr, ", \"seconds\": %.6f}", stats->steps[i].seconds);
    }
    fputs("],\n \"functions\": [", stderr);
    for (size_t i = 0; i < stats->num_functions; i++) {
        const phial_function_stats *f = &stats->functions[i];
        const phial_ra_stats *a = &f->allocation;
        fputs(i ? ",\n  " : "\n  ", stderr);
        print_json_name(f->name);
        fprintf(stderr,
                ", \"instructions\": %u, \"moves\": %u, \"stores\": %u, \"reloads\": %u"
                ", \"recomputations\": %u, \"memory_operands\": %u, \"frame_size\": %u"
                ", \"cost\": %.0f, \"allocator\": \"%s\", \"graph_too_large\": %s}",
                f->num_insts, a->moves, a->stores, a->reloads, a->recomputations,
                a->memory_operands, f->frame_size, a->cost, allocator_names[a->allocator],
                a->graph_too_large ? "true" : "false");
    }
    fputs("]}\n", stderr);
}

static void print_row(const phial_function_stats *f, const char *allocator)
{
    const phial_ra_stats *a = &f->allocation;
    fprintf(stderr, "%8u %7u %7u %7u %8u %11.0f  %-9s  %s%s\n", f->num_insts, a->moves, a->stores,
            a->reloads, f->frame_size, a->cost, allocator, f->name,
            a->graph_too_large ? " (too large for color)" : "");
}

static void print_tables(const phial_stats *stats)
{
    double seconds = 0;
    for (size_t i = 0; i < stats->num_steps; i++)
        seconds += stats->steps[i].seconds;
    fprintf(stderr, "%10s %6s  %s\n", "time (ms)", "share", "pass");
    for (size_t i = 0; i < stats->num_steps; i++)
        fprintf(stderr, "%10.3f %5.1f%%  %s\n", 1e3 * stats->steps[i].seconds,
                seconds > 0 ? 100 * stats->steps[i].seconds / seconds : 0, stats->steps[i].name);
    fprintf(stderr, "%10.3f %6s  (total)\n\n", 1e3 * seconds, "");

    phial_function_stats total = {.name = "(total)"};
    fprintf(stderr, "%8s %7s %7s %7s %8s %11s  %-9s  %s\n", "insts", "moves", "stores", "reloads",
            "frame", "cost", "allocator", "function");
    for (size_t i = 0; i < stats->num_functions; i++) {
        const phial_function_stats *f = &stats->functions[i];
        print_row(f, allocator_names[f->allocation.allocator]);
        total.num_insts += f->num_insts;
        total.frame_size += f->frame_size;
        total.allocation.moves += f->allocation.moves;
        total.allocation.stores += f->allocation.stores;
        total.allocation.reloads += f->allocation.reloads;
        total.allocation.cost += f->allocation.cost;
    }
    print_row(&total, "");
}

void print_stats(const phial_stats *stats, enum stats_format format)
{
    /* Unbuffered, each character of a name would be a system call. */
    static char buffer[BUFSIZ];
    setvbuf(stderr, buffer, _IOFBF, sizeof buffer);
    if (format == STATS_JSON)
        print_json(stats);
    else
        print_tables(stats);
    fflush(stderr);
    setvbuf(stderr, NULL, _IONBF, 0);
}
