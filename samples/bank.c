/* Transfers between accounts, in both directions at once, with no lock order to get wrong: an access
 * takes all its objects together or none. Audits in the middle of it never see money in flight. */
#include <stdio.h>
#include <stdlib.h>
#include <ts/ts.h>

enum { ACCOUNTS = 8, OPENING_BALANCE = 1000, TELLERS = 6, TRANSFERS_EACH = 500, AUDITS = 50 };

typedef struct Account {
    int balance;
    int attempts; /* to pay from this account */
} Account;

TS_DECLARE_GUARDED(Account);

typedef struct Bank {
    TS_GUARDED(Account) accounts[ACCOUNTS];
} Bank;

TS_BODY(transfer, TS_OUT(Account, from), TS_OUT(Account, to))
{
    const int amount = *(const int *)arg;
    from->attempts++;
    if (from->balance >= amount) {
        from->balance -= amount;
        to->balance += amount;
    }
}

static void teller(size_t index, void *arg)
{
    const Bank *bank = arg;
    uint32_t dice = (uint32_t)index;
    for (int i = 0; i < TRANSFERS_EACH; i++) {
        dice = dice * 1664525u + 1013904223u;
        const uint32_t from = (dice >> 8) % ACCOUNTS, to = (from + 1 + (dice >> 16) % (ACCOUNTS - 1)) % ACCOUNTS;
        int amount = (int)(dice >> 24);
        /* ts_fail ignores TS_OK, and passes anything else on to whoever waits for the group. */
        ts_fail(ts_access(TS_CALL(transfer, bank->accounts[from], bank->accounts[to]), &amount, NULL));
    }
}

/* A plain body, for a list of objects that is made at run time. */
static void add_up(void *const objects[], void *arg)
{
    Account *sum = arg;
    *sum = (Account){0, 0};
    for (size_t i = 0; i < ACCOUNTS; i++) {
        const Account *account = objects[i];
        sum->balance += account->balance;
        sum->attempts += account->attempts;
    }
}

static bool books_balance(const Bank *bank, Account *sum)
{
    ts_use uses[ACCOUNTS];
    for (size_t i = 0; i < ACCOUNTS; i++) {
        uses[i] = TS_READ(bank->accounts[i].object);
    }
    return ts_access(uses, ACCOUNTS, add_up, sum, NULL) == TS_OK && sum->balance == ACCOUNTS * OPENING_BALANCE;
}

int main(void)
{
    Bank bank;
    const Account opening = {.balance = OPENING_BALANCE};
    for (size_t i = 0; i < ACCOUNTS; i++) {
        bank.accounts[i] = TS_CREATE(Account, &(ts_guarded_options){.name = "account", .initial = &opening});
    }
    if (ts_scheduler_create(NULL) != TS_OK) {
        fprintf(stderr, "bank: %s\n", ts_error_message());
        return EXIT_FAILURE;
    }

    Account sum = {0, 0};
    ts_group *tellers = ts_group_create(NULL);
    bool ok = ts_group_launch_bulk(tellers, TELLERS, teller, &bank, NULL) == TS_OK;
    for (int i = 0; ok && i < AUDITS; i++) {
        ok = books_balance(&bank, &sum);
    }
    ok = ok && ts_group_wait(tellers) == TS_OK && books_balance(&bank, &sum);
    ok = ok && sum.attempts == TELLERS * TRANSFERS_EACH;
    printf("%d transfers tried, %d in the bank: %s\n", sum.attempts, sum.balance, ok ? "ok" : "FAILED");

    ts_group_destroy(tellers);
    for (size_t i = 0; i < ACCOUNTS; i++) {
        ts_guarded_destroy(bank.accounts[i].object);
    }
    ts_scheduler_destroy();
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
