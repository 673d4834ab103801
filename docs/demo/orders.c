/* A service that looks up orders in SQLite, on four threads. Two faults are planted in it, for the
 * manual's pages on memory and locks to find.
 *
 *     cc -O2 -g -o orders orders.c -lsqlite3 -pthread
 */
#include <pthread.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { THREADS = 4, REQUESTS = 30000, ORDERS = 900, RECEIPT_SIZE = 16384 };

static pthread_mutex_t audit_lock = PTHREAD_MUTEX_INITIALIZER;

static sqlite3 *open_shop(void)
{
    sqlite3 *shop;
    sqlite3_open(":memory:", &shop);
    sqlite3_exec(shop,
                 "CREATE TABLE orders(id INTEGER PRIMARY KEY, price);"
                 "WITH n(i) AS (SELECT 0 UNION SELECT i + 1 FROM n WHERE i < 899)"
                 "INSERT INTO orders SELECT i, i % 50 FROM n",
                 NULL, NULL, NULL);
    return shop;
}

static int find_price(sqlite3 *shop, int order)
{
    sqlite3_stmt *query;
    sqlite3_prepare_v2(shop, "SELECT price FROM orders WHERE id = ?", -1, &query, NULL);
    sqlite3_bind_int(query, 1, order);
    if (sqlite3_step(query) != SQLITE_ROW)
        return -1; /* The first fault: the query is not finalized. */
    int price = sqlite3_column_int(query, 0);
    sqlite3_finalize(query);
    return price;
}

static char *write_receipt(int order, int price)
{
    char *receipt = calloc(1, RECEIPT_SIZE);
    snprintf(receipt, RECEIPT_SIZE, "order %d costs %d\n", order, price);
    return receipt;
}

static void audit(const char *receipt)
{
    pthread_mutex_lock(&audit_lock);
    fputs(receipt, stdout);
    usleep(2000); /* The second fault: a slow disk is awaited with the lock held. */
    pthread_mutex_unlock(&audit_lock);
}

static void *serve(void *unused)
{
    sqlite3 *shop = open_shop();
    for (int request = 0; request < REQUESTS; request++) {
        int order = request % (ORDERS + 100);
        char *receipt = write_receipt(order, find_price(shop, order));
        if (request % 200 == 0)
            audit(receipt);
        free(receipt);
    }
    sqlite3_close(shop);
    return unused;
}

int main(void)
{
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, serve, NULL);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
