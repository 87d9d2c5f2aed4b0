/* What the back end's indices count. Unless its line says otherwise, NONE is none. */
#ifndef PHIAL_IR_INDEX_H
#define PHIAL_IR_INDEX_H

#include "base/base.h"

/* In a function. */
typedef uint32_t ref; /* an instruction, and the value that it makes; 0 is none */
typedef uint32_t block_index;
typedef uint32_t loop_index; /* in its flow; 0 is the whole function */
typedef uint32_t signature_index;
typedef uint32_t dbgloc_index; /* 0 is none */

/* In a module. */
typedef uint32_t symbol_index;
typedef uint32_t definition_index;
typedef uint32_t aggregate_index;
typedef uint32_t file_index; /* among its debug files */

/* An offset in all of a module's sources together, with a byte between each two. */
typedef uint32_t source_place;

#endif
