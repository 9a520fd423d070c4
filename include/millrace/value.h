/*
 * Values: what a field holds.
 *
 * A value never changes and lives in an arena, so it can be shared freely. Constructors borrow
 * what they are given: it must last as long as the value. Strings are valid UTF-8.
 */
#ifndef MILLRACE_VALUE_H
#define MILLRACE_VALUE_H

#include "millrace/base.h"

typedef struct mr_value mr_value;

typedef enum {
    MR_NULL,
    MR_BOOL,
    MR_INT,
    MR_FLOAT, /* 32 bits */
    MR_DOUBLE,
    MR_STRING,
    MR_BYTES,
    MR_ARRAY,
    MR_OBJECT,
} mr_kind;

MR_API const mr_value *mr_value_null(void);
MR_API const mr_value *mr_value_bool(bool truth);
MR_API const mr_value *mr_value_int(mr_arena *arena, int64_t number);
MR_API const mr_value *mr_value_float(mr_arena *arena, float number);
MR_API const mr_value *mr_value_double(mr_arena *arena, double number);
/* An array of floats, which are copied. */
MR_API const mr_value *mr_value_floats(mr_arena *arena, const float *numbers, size_t count);
/* A valid JSON number, which keeps its digits. */
MR_API const mr_value *mr_value_number(mr_arena *arena, mr_str digits);
MR_API const mr_value *mr_value_string(mr_arena *arena, mr_str text);
MR_API const mr_value *mr_value_bytes(mr_arena *arena, mr_str bytes);
MR_API const mr_value *mr_value_empty_array(void);
MR_API const mr_value *mr_value_empty_object(void);
/* A copy that borrows nothing. */
MR_API const mr_value *mr_value_copy(mr_arena *arena, const mr_value *value);

/* Collects values. Start from `{arena}`; the other members are private. */
typedef struct {
    mr_arena *arena;
    void *items;
    size_t count;
    size_t capacity;
} mr_builder;

/* A builder makes either an array, by `add`, or an object, by `add_member`. */
MR_API void mr_builder_add(mr_builder *builder, const mr_value *value);
MR_API void mr_builder_add_text(mr_builder *builder, mr_str text);
MR_API const mr_value *mr_builder_array(mr_builder *builder);
MR_API void mr_builder_add_member(mr_builder *builder, mr_str name, const mr_value *value);
/* A repeated name keeps its first place and its last value. */
MR_API const mr_value *mr_builder_object(mr_builder *builder);
/* A new object, with one member added or replaced. */
MR_API const mr_value *mr_value_with_member(mr_arena *arena, const mr_value *object, mr_str name,
                                            const mr_value *value);

MR_API mr_kind mr_value_kind(const mr_value *value);
/* For messages: "a number", "a list". */
MR_API const char *mr_value_type_name(const mr_value *value);

/* Any value as a list: an array's elements, one item for any other value, none for NULL. */
MR_API size_t mr_value_count(const mr_value *value);
MR_API const mr_value *mr_value_at(const mr_value *value, size_t index);

/* An object's members in order. Any other value, and NULL, has none. */
MR_API size_t mr_value_member_count(const mr_value *object);
MR_API mr_str mr_value_member_name(const mr_value *object, size_t index);
MR_API const mr_value *mr_value_member_at(const mr_value *object, size_t index);
MR_API const mr_value *mr_value_member(const mr_value *object, mr_str name);

/* Lucille's coercions. Text is absent (a NULL `ptr`) for NULL and null, "" for a structure. */
MR_API mr_str mr_value_text(const mr_value *value, mr_arena *arena);
MR_API int64_t mr_value_as_int(const mr_value *value);
MR_API double mr_value_as_double(const mr_value *value);
/* 0 for anything but a number. */
MR_API float mr_value_as_float(const mr_value *value);
MR_API bool mr_value_as_bool(const mr_value *value);
/* Bytes as they are, a string decoded from base64; absent for anything else. */
MR_API mr_str mr_value_as_bytes(const mr_value *value, mr_arena *arena);

/* True unless the value is null, an array or an object. */
MR_API bool mr_value_is_scalar(const mr_value *value);

#endif
