/* The twin of tokeniser.llrl. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static uint64_t state = 1;

/* 24 pseudo-random bits. */
static uint64_t next_random(void) {
    state = (state * 1664525 + 1013904223) & 0xFFFFFFFF;
    return state >> 8;
}

typedef struct {
    enum { KEYWORD, NAME, NUMBER, MARK } kind;
    const char *text;
    uint64_t value; /* For a name, its length. */
} Token;

static int is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
static int is_digit(char c) { return c >= '0' && c <= '9'; }

static int keyword(const char *word, size_t length) {
    static const char *keywords[] = {"if", "else", "while", "return", "let", "function", "struct", "for"};
    for (int i = 0; i < 8; i++)
        if (strncmp(keywords[i], word, length) == 0 && keywords[i][length] == 0) return i + 1;
    return 0;
}

static int next_token(const char **cursor, Token *token) {
    const char *p = *cursor;
    while (*p == ' ' || (*p >= '\t' && *p <= '\r')) p++;
    if (!*p) return 0;
    const char *start = p;
    if (is_letter(*p)) {
        while (is_letter(*p) || is_digit(*p)) p++;
        int number = keyword(start, p - start);
        *token = number ? (Token){KEYWORD, NULL, number} : (Token){NAME, start, p - start};
    } else if (is_digit(*p)) {
        uint64_t value = 0;
        while (is_digit(*p)) value = value * 10 + (*p++ - '0');
        *token = (Token){NUMBER, NULL, value};
    } else {
        *token = (Token){MARK, NULL, *p++};
    }
    *cursor = p;
    return 1;
}

static char *source_text(void) {
    static const char *words[] = {"if", "while", "return", "let", "total", "index", "x", "(", ")", "+", "=", ";\n"};
    char *text = malloc(5000 * 7 + 1), *end = text;
    for (int i = 0; i < 5000; i++) {
        uint64_t choice = next_random() % 14;
        end += choice < 12 ? sprintf(end, "%s ", words[choice]) : sprintf(end, "%lu ", next_random() % 5000);
    }
    return text;
}

int main(int argc, char **argv) {
    char *sources[20];
    for (int i = 0; i < 20; i++) sources[i] = source_text();
    uint64_t rounds = strtoull(argv[1], NULL, 10), sum = 0;
    for (uint64_t round = 0; round < rounds; round++) {
        const char *cursor = sources[round % 20];
        Token token, *tokens = NULL;
        size_t count = 0, capacity = 0;
        while (next_token(&cursor, &token)) {
            if (count == capacity) tokens = realloc(tokens, (capacity = capacity ? capacity * 2 : 4) * sizeof(Token));
            tokens[count++] = token;
        }
        for (size_t i = 0; i < count; i++) sum += tokens[i].value;
        free(tokens);
    }
    printf("%lu\n", sum);
}
