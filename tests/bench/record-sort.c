/* The twin of record-sort.llrl. */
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

enum { COUNT = 5000 };

typedef struct {
    uint64_t team;
    char *name;
    uint64_t salary;
} Employee;

static int compare(uint64_t a, uint64_t b) { return (a > b) - (a < b); }

static int by_fields(const void *left, const void *right) {
    const Employee *a = left, *b = right;
    if (a->team != b->team) return compare(a->team, b->team);
    int order = strcmp(a->name, b->name);
    return order ? order : compare(a->salary, b->salary);
}

static int by_salary(const void *left, const void *right) {
    const Employee *a = left, *b = right;
    return a->salary != b->salary ? compare(a->salary, b->salary) : compare(a->team, b->team);
}

static uint64_t checksum(const Employee *staff) {
    uint64_t sum = 0;
    for (int i = 0; i < COUNT; i++) sum = (sum * 31 + staff[i].salary + staff[i].team) % 1000000007;
    return sum;
}

int main(int argc, char **argv) {
    uint64_t rounds = strtoull(argv[1], NULL, 10), sum = 0;
    for (uint64_t round = 0; round < rounds; round++) {
        Employee *staff = malloc(COUNT * sizeof(Employee));
        for (int i = 0; i < COUNT; i++) {
            staff[i].team = next_random() % 50;
            staff[i].name = malloc(16);
            sprintf(staff[i].name, "name-%lu", next_random() % 100000);
            staff[i].salary = next_random() % 90000;
        }
        qsort(staff, COUNT, sizeof(Employee), by_fields);
        sum += checksum(staff);
        qsort(staff, COUNT, sizeof(Employee), by_salary);
        sum += checksum(staff);
        for (int i = 0; i < COUNT; i++) free(staff[i].name);
        free(staff);
    }
    printf("%lu\n", sum);
}
