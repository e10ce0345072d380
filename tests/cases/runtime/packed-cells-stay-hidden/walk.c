typedef struct Cell Cell;
typedef struct { unsigned char tag; Cell *cell; } List;
struct Cell { List rest; long value; };

long total(List list) { return list.tag ? list.cell->value + total(list.cell->rest) : 0; }

/* The pointer of a constructor without fields may be anything. */
List end(void) { return (List){0, (Cell *)7}; }
