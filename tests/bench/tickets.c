/* Writes a wide, text-heavy table as CSV: support tickets of 40 columns, in no order.
 *     tickets ROWS
 * Five columns are numbers and times. The rest are text, of words whose frequency falls with their
 * rank; a fifth of the words are accented, Cyrillic or Chinese. Free text is quoted, and some of it
 * holds commas, quotes and line ends. One optional field in ten is NULL. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WORDS = 20000, WORD_SIZE = 24, CATEGORIES = 15, NAMES = 12, CODES = 4, NOTES = 4 };

static char words[WORDS][WORD_SIZE];
static uint64_t state = 1;

static uint32_t below(uint32_t limit)
{
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)((state >> 32) * limit >> 32);
}

static void make_word(char *word)
{
    static const char *const syllables[][12] = {
        {"an", "ter", "in", "con", "re", "so", "ment", "al", "pro", "di", "ver", "lo"},
        {"é", "mü", "ça", "ño", "ber", "st", "ø", "an", "ri", "sch", "ß", "le"},
        {"ка", "про", "ни", "ст", "ов", "ре", "до", "ми", "ла", "ть", "во", "за"},
        {"订", "单", "客", "户", "服", "务", "问", "题", "车", "辆", "退", "款"},
    };
    const uint32_t script = below(5) ? 0 : 1 + below(3);
    for (uint32_t count = 1 + below(3) + (script > 0); count; count--)
        word = stpcpy(word, syllables[script][below(12)]);
}

static const char *common_word(void)
{
    return words[below(1 + below(1 + below(WORDS)))];
}

static void put_note(uint32_t word_count)
{
    putchar('"');
    for (uint32_t at = 0; at < word_count; at++) {
        const uint32_t chance = below(200);
        if (at)
            fputs(chance < 20 ? ", " : chance == 20 ? ".\n" : " ", stdout);
        printf(chance == 21 ? "\"\"%s\"\"" : "%s", common_word());
    }
    putchar('"');
}

static void put_time(void)
{
    printf(",2024-%02u-%02u", 1 + below(12), 1 + below(28));
    printf(" %02u:%02u:%02u", below(24), below(60), below(60));
}

/* Starts an optional field, and says whether it has a value. */
static uint32_t start_field(void)
{
    putchar(',');
    return below(10);
}

static void put_row(uint64_t row)
{
    /* An odd multiplier permutes the ids. */
    printf("%" PRIu64 ",%u", row * 0x9e3779b97f4a7c15U & 0xffffffffffU, below(2000000));
    put_time();
    put_time();
    printf(",%u.%02u", below(5000), below(100));
    for (uint32_t column = 0; column < CATEGORIES; column++)
        if (start_field())
            fputs(words[column * 100 + below(3 + column * 6)], stdout);
    for (uint32_t column = 0; column < NAMES; column++)
        if (start_field())
            printf(column % 3 ? "%s %s" : "\"%s, %s\"", common_word(), common_word());
    for (uint32_t column = 0; column < CODES; column++)
        if (start_field())
            printf("%c%u-%06x", 'A' + below(26), below(100), below(1 << 24));
    for (uint32_t column = 0; column < NOTES; column++)
        if (start_field())
            put_note(1 + below(8 + column * 8));
    putchar('\n');
}

static void put_names(const char *stem, unsigned count)
{
    for (unsigned column = 1; column <= count; column++)
        printf(",%s%u", stem, column);
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fputs("usage: tickets ROWS\n", stderr);
        return 2;
    }
    for (size_t at = 0; at < WORDS; at++)
        make_word(words[at]);
    fputs("id,customer,opened,closed,refund", stdout);
    put_names("category", CATEGORIES);
    put_names("name", NAMES);
    put_names("code", CODES);
    put_names("note", NOTES);
    putchar('\n');
    const uint64_t rows = strtoull(argv[1], NULL, 10);
    for (uint64_t row = 0; row < rows; row++)
        put_row(row);
    return fflush(stdout) != 0;
}
