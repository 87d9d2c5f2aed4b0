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
static void print_json_name(FILE *out, const char *name)
{
    fputs("{\"name\": \"", out);
    for (const unsigned char *at = (const unsigned char *)name; *at;) {
        int length = character_length(at);
        if (length == 0 || *at == '"' || *at == '\\')
            fprintf(out, "\\u%04x", *at++);
        else
            while (length--)
                fputc(*at++, out);
    }
    fputc('"', out);
}

static void print_json(FILE *out, const phial_stats *stats)
{
    fputs("{\"passes\": [", out);
    for (size_t i = 0; i < stats->num_steps; i++) {
        fputs(i ? ",\n  " : "\n  ", out);
        print_json_name(out, stats->steps[i].name);
        fprintf(out, ", \"seconds\": %.6f}", stats->steps[i].seconds);
    }
    fputs("],\n \"functions\": [", out);
    for (size_t i = 0; i < stats->num_functions; i++) {
        const phial_function_stats *f = &stats->functions[i];
        const phial_ra_stats *a = &f->allocation;
        fputs(i ? ",\n  " : "\n  ", out);
        print_json_name(out, f->name);
        fprintf(out,
                ", \"instructions\": %u, \"moves\": %u, \"stores\": %u, \"reloads\": %u"
                ", \"recomputations\": %u, \"memory_operands\": %u, \"frame_size\": %u"
                ", \"cost\": %.0f, \"allocator\": \"%s\", \"graph_too_large\": %s",
                f->num_insts, a->moves, a->stores, a->reloads, a->recomputations,
                a->memory_operands, f->frame_size, a->cost,
                allocator_names[f->allocation.allocator], a->graph_too_large ? "true" : "false");
        if (f->executed)
            fprintf(out,
                    ", \"executed\": {\"calls\": %.0f, \"moves\": %.0f, \"stores\": %.0f"
                    ", \"reloads\": %.0f, \"recomputations\": %.0f}",
                    f->executed->calls, f->executed->moves, f->executed->stores,
                    f->executed->reloads, f->executed->recomputations);
        fputc('}', out);
    }
    fputs("]}\n", out);
}

static void print_row(FILE *out, const phial_function_stats *f, const char *allocator)
{
    const phial_ra_stats *a = &f->allocation;
    fprintf(out, "%8u %7u %7u %7u %8u %11.0f  %-9s  %s%s\n", f->num_insts, a->moves, a->stores,
            a->reloads, f->frame_size, a->cost, allocator, f->name,
            a->graph_too_large ? " (too large for color)" : "");
}

static void print_executed_row(FILE *out, const phial_executed *e, const char *name)
{
    fprintf(out, "%14.0f %14.0f %14.0f %14.0f  %s\n", e->calls, e->moves, e->stores, e->reloads,
            name);
}

/* Lists the functions that a profile shows to have run. */
static void print_executed(FILE *out, const phial_stats *stats)
{
    phial_executed total = {0};
    bool any = false;
    for (size_t i = 0; i < stats->num_functions; i++) {
        const phial_executed *executed = stats->functions[i].executed;
        if (!executed)
            continue;
        if (!any)
            fprintf(out, "\n%14s %14s %14s %14s  %s\n", "calls", "moves", "stores", "reloads",
                    "executed in");
        any = true;
        if (executed->calls > 0)
            print_executed_row(out, executed, stats->functions[i].name);
        total.calls += executed->calls;
        total.moves += executed->moves;
        total.stores += executed->stores;
        total.reloads += executed->reloads;
    }
    if (any)
        print_executed_row(out, &total, "(total)");
}

static void print_tables(FILE *out, const phial_stats *stats)
{
    double seconds = 0;
    for (size_t i = 0; i < stats->num_steps; i++)
        seconds += stats->steps[i].seconds;
    fprintf(out, "%10s %6s  %s\n", "time (ms)", "share", "pass");
    for (size_t i = 0; i < stats->num_steps; i++)
        fprintf(out, "%10.3f %5.1f%%  %s\n", 1e3 * stats->steps[i].seconds,
                seconds > 0 ? 100 * stats->steps[i].seconds / seconds : 0, stats->steps[i].name);
    fprintf(out, "%10.3f %6s  (total)\n\n", 1e3 * seconds, "");

    phial_function_stats total = {.name = "(total)"};
    fprintf(out, "%8s %7s %7s %7s %8s %11s  %-9s  %s\n", "insts", "moves", "stores", "reloads",
            "frame", "cost", "allocator", "function");
    for (size_t i = 0; i < stats->num_functions; i++) {
        const phial_function_stats *f = &stats->functions[i];
        print_row(out, f, allocator_names[f->allocation.allocator]);
        total.num_insts += f->num_insts;
        total.frame_size += f->frame_size;
        total.allocation.moves += f->allocation.moves;
        total.allocation.stores += f->allocation.stores;
        total.allocation.reloads += f->allocation.reloads;
        total.allocation.cost += f->allocation.cost;
    }
    print_row(out, &total, "");
    print_executed(out, stats);
}

void print_stats(const phial_stats *stats, enum stats_format format)
{
    /* On stderr itself, each character of a name would be a system call. */
    FILE *out = open_buffered_stderr();
    if (out)
        (format == STATS_JSON ? print_json : print_tables)(out, stats);
    if (!out || fclose(out) != 0)
        die("cannot write the statistics");
}
