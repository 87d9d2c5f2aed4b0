/* Hashes text in four ways, and encrypts it with bit-sliced AES. */
#include "driver.h"

#include <bearssl.h>

static const br_hash_class *const hashes[] = {&br_md5_vtable, &br_sha1_vtable, &br_sha256_vtable,
                                              &br_sha512_vtable};

void run_round(void)
{
    unsigned char digest[64];
    for (size_t i = 0; i < 10 * COUNT(hashes); i++) {
        const br_hash_class *hash = hashes[i % COUNT(hashes)];
        br_hash_compat_context context;
        hash->init(&context.vtable);
        hash->update(&context.vtable, text, TEXT_SIZE);
        hash->out(&context.vtable, digest);
        record_bytes(digest, br_md5_SIZE);
        if (hash == &br_sha512_vtable) {
            br_aes_ct64_ctr_keys keys;
            br_aes_ct64_ctr_init(&keys, digest, 32);
            br_aes_ct64_ctr_run(&keys, digest + 32, 0, text, TEXT_SIZE);
        }
    }
}
