/* A program's own things that have the names of functions which audit stands in for. Exits with 0 if each is reached.
 */
#include <stddef.h>

int send_from_elsewhere(void);
int send(double half);
size_t strlen(const char *text);

static int read(int number);
static int before_its_definition(int number) { return read(number); }
static int read(int number) { return number + 1; }

static int strdup = 3;

int send(double half) { return (int)(2 * half); }

size_t strlen(const char *text) { return text ? 5 : 0; }

int main(int argc, char **argv)
{
    const int recv = before_its_definition(argc);
    return !(recv == 2 && strdup == 3 && send(2.0) == 4 && strlen(argv[0]) == 5 && send_from_elsewhere() == 6);
}
