/* Follows the driver's source. Runs one of its calls on a stack that the test can read, against
 * registers that give noise for an answer. */
#include <string.h>
#include <ucontext.h>

enum failure { NONE, REFUSAL, SILENCE, FAULT, NO_RANDOM, PLAIN_MEMORY };
typedef uintptr_t any;
typedef int call_t(any, any, any, any, any, any, any, any, any, any, any);

unsigned char stack[1 << 16];
device_t rig_device;

static enum failure failure;
static uint32_t noise, last_written, words_read, claimed, memory[1024];
static const uint32_t *packet_end;
static call_t *call;
static const uintptr_t *arguments;
static int outcome;

static uint32_t next_noise(void)
{
    return noise = noise * 1664525u + 1013904223u;
}

static uint32_t read_register(void *base, uint32_t offset)
{
    const int broken = words_read == 4;
    uint32_t word;
    (void)base;
    if (offset == REG(STATUS)) {
        if (broken && failure == FAULT) return STATUS(FAULT) | claimed;
        if (!last_written || (broken && failure == SILENCE)) return 32 | claimed;
        return 32 | 1 << 8 | claimed | (words_read + 1 == *packet_end ? STATUS(OUT_LAST) : 0);
    }
    word = words_read < 2 ? (failure == REFUSAL) * 3u : next_noise();
    if (++words_read == *packet_end) packet_end++;
    return word;
}

static void write_register(void *base, uint32_t offset, uint32_t value)
{
    (void)base;
    if (offset == REG(CONTROL)) claimed = (value & 2) << 25;
    last_written = offset == REG(IN);
}

static int give_noise(void *context, uint8_t *bytes, size_t size)
{
    (void)context;
    while (size--) {
        const uint32_t word = next_noise();
        bytes[size] = (uint8_t)(word >> 24);
    }
    return failure == NO_RANDOM;
}

#ifdef HAS_PIECES
static size_t give_piece(void *source, const uint8_t **bytes)
{
    *bytes = source;
    return 7;
}

pieces_t rig_pieces = {21, give_piece, memory};
#endif

static void enter(void)
{
    const uintptr_t *a = arguments;
    outcome = call(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10]);
}

/* ends has the count of words at the end of each packet of the answer. */
int run_on_stack(call_t *function, const uintptr_t *given, const uint32_t *ends, int how,
                 uint32_t seed)
{
    static ucontext_t caller, callee; /* made once, so that every run starts with the same registers */
    const device_t hooked = {NULL, read_register, write_register, give_noise, NULL, 5};
    const device_t plain = {memory, NULL, NULL, give_noise, NULL, 5};
    if (!call) getcontext(&callee);
    call = function, arguments = given, packet_end = ends, failure = (enum failure)how;
    noise = seed, last_written = words_read = claimed = 0;
    memory[REG(STATUS) / 4] = 32;
    rig_device = failure == PLAIN_MEMORY ? plain : hooked;
    attached = &rig_device;

    memset(stack, 0xA5, sizeof stack);
    callee.uc_stack.ss_sp = stack, callee.uc_stack.ss_size = sizeof stack, callee.uc_link = &caller;
    makecontext(&callee, enter, 0);
    swapcontext(&caller, &callee);
    return outcome;
}
