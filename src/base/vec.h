/* Growable arrays in an arena. A zeroed vector is empty. Growing one may move its elements. */
#ifndef PHIAL_BASE_VEC_H
#define PHIAL_BASE_VEC_H

#include "base/arena.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): `T` is a type */
#define VEC(T)                                                                                     \
    struct {                                                                                       \
        T *at;                                                                                     \
        uint32_t count, capacity;                                                                  \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

typedef VEC(uint32_t) index_vec;

/* Returns storage for at least `needed` elements that starts with the `count` at `old`. */
void *ph_vec_grow(struct arena *arena, void *old, uint32_t count, uint32_t *capacity,
                  uint64_t needed, size_t element_size);

/* The macros evaluate `v` more than once. VEC_RESERVE makes room for `n` more elements. */
#define VEC_RESERVE(arena, v, n)                                                                   \
    (UNLIKELY((v).capacity - (v).count < (n))                                                      \
         ? (void)((v).at = ph_vec_grow(arena, (v).at, (v).count, &(v).capacity,                    \
                                       (uint64_t)(v).count + (n), sizeof *(v).at))                 \
         : (void)0)

/* Makes `v` empty, with room for `n`: quicker than to reserve that much in a zeroed vector. */
#define VEC_START(arena, v, n)                                                                     \
    ((v).count = 0, (v).capacity = (n),                                                            \
     (v).at = arena_alloc(arena, (uint64_t)(v).capacity * sizeof *(v).at))

/* The element, which may be a compound literal, must neither change `v` nor read its count. */
#define VEC_PUSH(arena, v, ...)                                                                    \
    (VEC_RESERVE(arena, v, 1), (v).at[(v).count] = (__VA_ARGS__), (void)(v).count++)

#define VEC_POP(v) ((v).at[--(v).count])
#define VEC_LAST(v) ((v).at[(v).count - 1])

#endif
