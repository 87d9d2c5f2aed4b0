/* Growing strings and arrays. */
#include "text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_CAPACITY = 8, SPARE_BYTES = 128 };

static void *checked(void *memory)
{
    if (!memory)
        abort();
    return memory;
}

void *zeroed(size_t size)
{
    return checked(calloc(size + 1, 1));
}

void *resized(void *memory, size_t size)
{
    return checked(realloc(memory, size));
}

void *with_room(void *items, size_t count, size_t item_size)
{
    if (count == 0)
        return resized(items, FIRST_CAPACITY * item_size);
    if (count < FIRST_CAPACITY || (count & (count - 1)) != 0)
        return items;
    return resized(items, 2 * count * item_size);
}

static void reserve(Text *text, size_t extra)
{
    if (text->bytes && text->size + extra < text->capacity)
        return;
    text->capacity = 2 * (text->size + extra);
    text->bytes = resized(text->bytes, text->capacity);
}

void text_append(Text *text, const char *string)
{
    size_t length = strlen(string);
    reserve(text, length + SPARE_BYTES);
    memcpy(text->bytes + text->size, string, length + 1);
    text->size += length;
}

void text_add_list(Text *text, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    reserve(text, SPARE_BYTES);
    size_t room = text->capacity - text->size;
    size_t length = (size_t)vsnprintf(text->bytes + text->size, room, format, arguments);
    if (length >= room) {
        reserve(text, length);
        vsnprintf(text->bytes + text->size, length + 1, format, again);
    }
    va_end(again);
    text->size += length;
}

void text_add(Text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    text_add_list(text, format, arguments);
    va_end(arguments);
}

bool text_read(Text *text, const char *path)
{
    FILE *file = fopen(path, "r");
    if (!file) {
        perror(path);
        return false;
    }
    for (char line[4096]; fgets(line, sizeof line, file);)
        text_append(text, line);
    fclose(file);
    return true;
}

const char *text_string(const Text *text)
{
    return text->size ? text->bytes : "";
}

void text_free(Text *text)
{
    free(text->bytes);
    *text = (Text){0};
}
