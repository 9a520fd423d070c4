/* RTF 1.9: a stream of groups and control words, whose text is in its fonts' code pages. */
#include "extract/charset.h"
#include "extract/rtf_words.h"

typedef struct {
    destination to;
    const char *property;
    int code_page;
    int fallback_length; /* The characters that follow a \u, for readers that lack it. */
    bool is_deleted;
    bool is_shadow;     /* A copy, for old readers, of what a \ud group has in Unicode. */
    const char *ending; /* Written when it closes. */
} group;

typedef struct {
    mr_extraction *job;
    const char *p, *end;
    group now;
    GArray *outer;
    GHashTable *font_pages;
    int default_page, default_font, font_in_table;
    mr_buf bytes; /* In `now.code_page`, and not yet decoded. */
    mr_buf value; /* A property's. */
    int date[5];
    int to_skip;
    gunichar high_surrogate;
    const char *group_start;
    bool is_optional; /* After \*: a destination that is not known is left out. */
} rtf;

static void emit(rtf *self, mr_str text)
{
    if (self->now.is_shadow)
        return;
    if (self->now.to == TO_PROPERTY)
        mr_buf_append(&self->value, text);
    else if (self->now.to == TO_TEXT && !self->now.is_deleted)
        mr_put_text(self->job, text);
}

static void flush(rtf *self)
{
    mr_str text = mr_buf_str(&self->bytes);
    if (!mr_text_is_ascii(text)) {
        char name[32];
        int page = self->now.code_page ? self->now.code_page : self->default_page;
        g_snprintf(name, sizeof name, "windows-%d", page);
        mr_error ignored;
        if (mr_charset_decode(self->job, mr_buf_str(&self->bytes), name, &text, &ignored) != MR_OK)
            mr_charset_decode(self->job, mr_buf_str(&self->bytes), "windows-1252", &text, &ignored);
    }
    emit(self, text);
    self->bytes.len = 0;
}

static void add_byte(rtf *self, char byte)
{
    if (self->now.to == TO_OBJECT)
        mr_buf_put(&self->value, byte);
    else if (self->to_skip > 0)
        self->to_skip--;
    else if (byte && (self->now.to == TO_TEXT || self->now.to == TO_PROPERTY))
        mr_buf_put(&self->bytes, byte);
}

static void add_unit(rtf *self, gunichar unit)
{
    gunichar high = self->high_surrogate;
    self->high_surrogate = (unit & 0xFC00) == 0xD800 ? unit : 0;
    if (high && (unit & 0xFC00) == 0xDC00)
        unit = 0x10000 + ((high & 0x3FF) << 10 | (unit & 0x3FF));
    char bytes[6];
    if (unit && !self->high_surrogate)
        emit(self, (mr_str){bytes, (size_t)g_unichar_to_utf8(
                                       g_unichar_validate(unit) ? unit : 0xFFFD, bytes)});
    self->to_skip = self->now.fallback_length;
}

static void apply(rtf *self, const struct word *word, int number)
{
    mr_extraction *job = self->job;
    if (word->means == WRITES) {
        emit(self, mr_str_from(word->text));
    } else if (word->means == ENDS_BLOCK && self->now.to == TO_TEXT) {
        mr_end_block(job);
    } else if (word->means == ENDS_CELL && self->now.to == TO_TEXT) {
        emit(self, MR_STR("\t"));
    } else if (word->means == OPENS) {
        self->now.to = (destination)word->number;
        self->now.ending = word->text;
        self->value.len = self->now.to == TO_OBJECT ? 0 : self->value.len;
        emit(self, mr_str_from(word->text));
    } else if (word->means == SHADOWS) {
        self->now.is_shadow = word->number;
    } else if (word->means == PROPERTY || word->means == DATE) {
        self->now.to = word->means == DATE ? TO_DATE : TO_PROPERTY;
        self->now.property = word->text;
        self->now.code_page = 0;
        self->value.len = 0;
        memset(self->date, 0, sizeof self->date);
    } else if (word->means == DATE_FIELD) {
        self->date[word->number] = number;
    } else if (word->means == NUMBER) {
        mr_str count = mr_arena_printf(job->arena, "%d", number);
        mr_put_metadata(job, word->text, count);
        if (g_str_equal(word->name, "nofpages"))
            mr_put_metadata(job, "xmpTPg:NPages", count);
    }
}

/* NOLINTBEGIN(*int-to-ptr) */
static void use_font(rtf *self, int font)
{
    self->font_in_table = font;
    self->now.code_page =
        GPOINTER_TO_INT(g_hash_table_lookup(self->font_pages, GINT_TO_POINTER(font)));
}

static void set_font_page(rtf *self, int page)
{
    g_hash_table_insert(self->font_pages, GINT_TO_POINTER(self->font_in_table),
                        GINT_TO_POINTER(page));
}
/* NOLINTEND(*int-to-ptr) */

/* The words that say how characters are encoded. */
static void apply_encoding(rtf *self, const char *name, int number)
{
    if (g_str_equal(name, "u"))
        add_unit(self, (gunichar)number & 0xFFFF);
    else if (g_str_equal(name, "uc"))
        self->now.fallback_length = number;
    else if (g_str_equal(name, "f") || g_str_equal(name, "plain"))
        use_font(self, *name == 'f' ? number : self->default_font);
    else if (g_str_equal(name, "fcharset"))
        set_font_page(self, mr_rtf_page_of_charset(number));
    else if (g_str_equal(name, "cpg"))
        set_font_page(self, number);
    else if (g_str_equal(name, "deff"))
        self->default_font = number;
    else if (g_str_equal(name, "ansicpg"))
        self->default_page = number;
    else if (g_str_equal(name, "mac") || g_str_equal(name, "pc") || g_str_equal(name, "pca"))
        self->default_page = *name == 'm' ? 10000 : name[2] ? 850 : 437;
}

static void read_word(rtf *self)
{
    char name[33] = {0};
    for (size_t length = 0;
         self->p < self->end && g_ascii_isalpha(*self->p) && length < sizeof name - 1;)
        name[length++] = *self->p++;
    int sign = self->end - self->p > 1 && *self->p == '-' && g_ascii_isdigit(self->p[1]) ? -1 : 1;
    self->p += sign < 0;
    bool has_number = self->p < self->end && g_ascii_isdigit(*self->p);
    int number = 0;
    for (; self->p < self->end && g_ascii_isdigit(*self->p); self->p++)
        number = number < INT_MAX / 10 - 1 ? number * 10 + (*self->p - '0') : number;
    self->p += self->p < self->end && *self->p == ' ';
    if (g_str_equal(name, "bin"))
        self->p += MIN(number, self->end - self->p);
    if (self->now.to == SEALED)
        return;
    flush(self);
    const struct word *word = mr_rtf_find_word(name);

    if (word)
        apply(self, word, sign * number);
    else if (self->is_optional)
        self->now.to = SEALED;
    else if (g_str_equal(name, "deleted") || g_str_equal(name, "plain"))
        self->now.is_deleted = *name == 'd' && (number || !has_number);
    apply_encoding(self, name, sign * number);
    self->is_optional = false;
}

static void read_control(rtf *self)
{
    if (g_ascii_isalpha(*self->p)) {
        read_word(self);
        return;
    }
    char symbol = *self->p++;
    if (symbol == '\'' && self->end - self->p >= 2) {
        add_byte(self, (char)(MAX(g_ascii_xdigit_value(self->p[0]), 0) << 4 |
                              MAX(g_ascii_xdigit_value(self->p[1]), 0)));
        self->p += 2;
    } else if (symbol == '*') {
        /* In the middle of a group, it marks only the next word. */
        mr_str before = mr_str_between(self->group_start, self->p - strlen("\\*"));
        self->is_optional =
            self->now.to != SEALED && before.len <= strlen("\r\n ") && mr_text_is_blank(before);
    } else if (symbol && strchr("\\{}~_\r\n", symbol)) {
        add_byte(self, (char)(symbol == '~'    ? ' '
                              : symbol == '_'  ? '-'
                              : symbol == '\r' ? '\n'
                                               : symbol));
    }
}

static mr_status read_object(rtf *self, mr_error *err)
{
    mr_buf *hex = &self->value;
    size_t digits = 0;
    for (size_t i = 0; i < hex->len; i++) {
        int digit = g_ascii_xdigit_value(hex->data[i]);
        if (digit >= 0) {
            hex->data[digits / 2] = (char)(digits % 2 ? hex->data[digits / 2] | digit : digit << 4);
            digits++;
        }
    }
    return mr_read_rtf_object(self->job, &(mr_file){{mr_buf_str(hex).ptr, digits / 2}}, err);
}

static void open_group(rtf *self)
{
    g_array_append_val(self->outer, self->now);
    self->now.ending = NULL;
    self->group_start = self->p;
}

static mr_status close_group(rtf *self, mr_error *err)
{
    group outer = g_array_index(self->outer, group, self->outer->len - 1);
    g_array_set_size(self->outer, self->outer->len - 1);
    if (self->now.to == TO_PROPERTY && outer.to != TO_PROPERTY) {
        mr_put_metadata(self->job, self->now.property, mr_buf_str(&self->value));
    } else if (self->now.to == TO_DATE && outer.to != TO_DATE) {
        const int *date = self->date;
        g_autoptr(GDateTime) instant =
            g_date_time_new_utc(date[0], date[1], date[2], date[3], date[4], 0);
        mr_put_instant(self->job, self->now.property, instant);
    } else if (self->now.to == TO_OBJECT && outer.to != TO_OBJECT) {
        MR_TRY(read_object(self, err));
    }
    emit(self, mr_str_from(self->now.ending));
    bool ends_fonts = self->now.to == TO_FONTS && outer.to != TO_FONTS;
    self->now = outer;
    if (ends_fonts)
        use_font(self, self->default_font);
    return MR_OK;
}

static mr_status read_groups(rtf *self, mr_error *err)
{
    while (self->p < self->end) {
        char byte = *self->p++;
        if (byte == '{' || byte == '}') {
            flush(self);
            self->to_skip = 0;
        }
        if (byte == '{' && self->outer->len > self->job->max_depth)
            return mr_fail(err, MR_ERR_DOCUMENT,
                           "RTF is nested more than %zu deep (limits.maxDepth)",
                           self->job->max_depth);
        if (byte == '{')
            open_group(self);
        else if (byte == '}')
            MR_TRY(close_group(self, err));
        else if (byte == '\\' && self->p < self->end)
            read_control(self);
        else if (byte != '\r' && byte != '\n')
            add_byte(self, byte);
        if (self->outer->len == 0)
            return MR_OK;
    }
    return mr_fail(err, MR_ERR_DOCUMENT, "the RTF is truncated: a group is not closed");
}

mr_status mr_read_rtf(mr_extraction *job, const mr_file *file, mr_error *err)
{
    if (!mr_extract_accept(job, "application/rtf"))
        return MR_OK;
    g_autoptr(GArray) outer = g_array_new(FALSE, FALSE, sizeof(group));
    g_autoptr(GHashTable) font_pages = g_hash_table_new(NULL, NULL);
    rtf self = {job,
                file->bytes.ptr,
                file->bytes.ptr + file->bytes.len,
                {.fallback_length = 1},
                outer,
                font_pages,
                .default_page = 1252};
    mr_status status = read_groups(&self, err);
    mr_end_block(job);
    mr_buf_free(&self.bytes);
    mr_buf_free(&self.value);
    return status;
}
