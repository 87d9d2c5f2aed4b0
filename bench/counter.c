/* A qemu plugin that writes down how many instructions a single-threaded program executes. Debian
 * ships no header for plugins, so the few declarations of version 1 of the interface stand here. */
#include <inttypes.h>
#include <stdio.h>

struct block;
enum { ADD_TO_COUNTER };

void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, void (*call)(uint64_t, struct block *));
void qemu_plugin_register_vcpu_tb_exec_inline(struct block *block, int operation, void *counter,
                                              uint64_t amount);
void qemu_plugin_register_atexit_cb(uint64_t id, void (*call)(uint64_t, void *), void *user);
size_t qemu_plugin_tb_n_insns(const struct block *block);
int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv);

int qemu_plugin_version = 1;
static uint64_t executed;

static void on_translation(uint64_t id, struct block *block)
{
    (void)id;
    qemu_plugin_register_vcpu_tb_exec_inline(block, ADD_TO_COUNTER, &executed,
                                             qemu_plugin_tb_n_insns(block));
}

static void on_end(uint64_t id, void *path)
{
    (void)id;
    FILE *file = fopen(path, "w");
    if (file) {
        fprintf(file, "%" PRIu64 "\n", executed);
        fclose(file);
    }
}

/* The one argument is out=FILE. */
int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv)
{
    (void)info;
    static char path[4096];
    if (argc != 1 || sscanf(argv[0], "out=%4095[^\n]", path) != 1)
        return 1;
    qemu_plugin_register_vcpu_tb_trans_cb(id, on_translation);
    qemu_plugin_register_atexit_cb(id, on_end, path);
    return 0;
}
