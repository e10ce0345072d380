/* The twin of edit-distance.llrl. */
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

static char *random_word(void) {
    size_t length = 100 + next_random() % 100;
    char *word = calloc(length + 1, 1);
    for (size_t i = 0; i < length; i++) word[i] = 'a' + next_random() % 4;
    return word;
}

static uint32_t min(uint32_t a, uint32_t b) { return a < b ? a : b; }

static uint32_t distance(const char *a, const char *b) {
    size_t rows = strlen(a) + 1, columns = strlen(b) + 1;
    uint32_t **table = malloc(rows * sizeof *table);
    for (size_t i = 0; i < rows; i++) {
        table[i] = calloc(columns, sizeof **table);
        table[i][0] = i;
    }
    for (size_t j = 0; j < columns; j++) table[0][j] = j;
    for (size_t i = 1; i < rows; i++)
        for (size_t j = 1; j < columns; j++)
            table[i][j] = min(min(table[i - 1][j] + 1, table[i][j - 1] + 1),
                              table[i - 1][j - 1] + (a[i - 1] != b[j - 1]));
    uint32_t result = table[rows - 1][columns - 1];
    for (size_t i = 0; i < rows; i++) free(table[i]);
    free(table);
    return result;
}

int main(int argc, char **argv) {
    uint32_t sum = 0;
    for (long left = atol(argv[1]); left > 0; left--) {
        char *a = random_word(), *b = random_word();
        sum += distance(a, b);
        free(a);
        free(b);
    }
    printf("%u\n", sum);
}
