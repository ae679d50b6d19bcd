/* Apart from consumer.c, so that that can go into a shared object. */
int consume(void);

int main(void) { return consume(); }
