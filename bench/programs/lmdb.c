/* Inserts, finds, deletes and scans keys, in a transaction that never reaches the disk. */
#include "driver.h"

#include <lmdb.h>
#include <unistd.h>

static void change(MDB_txn *transaction, MDB_dbi table, int step)
{
    MDB_val key = {4 + step % 8, text + random_below(TEXT_SIZE / 4)}, value = {step % 40, text};
    record(step % 4 < 2    ? mdb_put(transaction, table, &key, &value, 0)
           : step % 4 == 2 ? mdb_get(transaction, table, &key, &value)
                           : mdb_del(transaction, table, &key, NULL));
}

static void scan(MDB_txn *transaction, MDB_dbi table)
{
    MDB_cursor *cursor;
    REQUIRE(mdb_cursor_open(transaction, table, &cursor) == 0);
    for (MDB_val key, value; mdb_cursor_get(cursor, &key, &value, MDB_NEXT) == 0;)
        record(*(char *)key.mv_data + value.mv_size);
}

void run_round(void)
{
    char path[] = "/tmp/phial-lmdb-XXXXXX";
    MDB_env *store;
    MDB_txn *transaction;
    MDB_dbi table;
    REQUIRE(close(mkstemp(path)) == 0 && mdb_env_create(&store) == 0);
    REQUIRE(mdb_env_set_mapsize(store, 1 << 26) == 0);
    REQUIRE(mdb_env_open(store, path, MDB_NOSUBDIR | MDB_NOLOCK | MDB_NOSYNC, 0600) == 0);
    unlink(path);
    REQUIRE(mdb_txn_begin(store, NULL, 0, &transaction) == 0);
    REQUIRE(mdb_dbi_open(transaction, NULL, 0, &table) == 0);
    for (int step = 0; step < 100000; step++)
        change(transaction, table, step + step / 8);
    scan(transaction, table);
    mdb_txn_abort(transaction);
    mdb_env_close(store);
}
