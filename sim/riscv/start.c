/* Makes the one call that the mailbox asks for, between two marks of the bench's counter. */
#include <stddef.h>
#include <stdint.h>

#define BENCH (*(volatile uint32_t *)0x90000000)
#define OUTSIDE __attribute__((section(".bench")))

enum { COUNTING = 1, RETURNED = 2, TRAPPED = 4 };

typedef uint32_t u;
typedef int call(u, u, u, u, u, u, u, u, u, u);

int pqhdl_init(void);
extern call CALLS;
static call *const calls[] __attribute__((section(".bench.calls"))) = {CALLS};

OUTSIDE __attribute__((used)) static void trapped(void)
{
    for (;;) BENCH = TRAPPED;
}

OUTSIDE __attribute__((used)) static void run(void)
{
    u *mail = (u *)MAILBOX;
    if (pqhdl_init()) trapped();
    call *function = calls[mail[0]];
    BENCH = COUNTING;
    u status = function(mail[1], mail[2], mail[3], mail[4], mail[5], mail[6], mail[7], mail[8],
                        mail[9], mail[10]);
    BENCH = 0;
    mail[0] = status;
    __asm__ volatile("" ::: "memory");
    for (;;) BENCH = RETURNED;
}

__attribute__((naked, section(".start"))) void _start(void)
{
    __asm__("li sp, %0" : : "i"(MAILBOX));
#if HAS_TRAP_VECTOR
    __asm__("la t0, trapped\n.insn i 0x73, 1, x0, t0, 0x305");
#endif
    __asm__("j run");
}

/* A compiler may call these even in freestanding code. */
void *memset(void *to, int byte, size_t size)
{
    for (volatile uint8_t *out = to; size--;) *out++ = byte;
    return to;
}

void *memcpy(void *to, const void *from, size_t size)
{
    const uint8_t *in = from;
    for (volatile uint8_t *out = to; size--;) *out++ = *in++;
    return to;
}
