// A Cortex-M4 program without an operating system or a C library. It prints each row's label
// through semihosting, which a debugger or an emulator provides.
#include <stdint.h>

#define NAN __builtin_nanf("")

enum { WRITE_TEXT = 0x04, EXIT = 0x18, SUCCEEDED = 0x20026, FAILED = 0x20023 };

int classify(const float *row);
extern char stack_top[];

static const float rows[][64] = {
#include "rows.inc"
};

static void ask_host(uint32_t request, uintptr_t argument)
{
    register uint32_t r0 __asm__("r0") = request;
    register uintptr_t r1 __asm__("r1") = argument;
    __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
}

void on_reset(void)
{
    *(volatile uint32_t *)0xE000ED88 |= 0xFu << 20; // Switch the floating-point unit on.
    __asm__ volatile("dsb; isb" ::: "memory");
    for (uint32_t row = 0; row < sizeof rows / sizeof rows[0]; row++) {
        const char line[] = {(char)('0' + classify(rows[row])), '\n', 0};
        ask_host(WRITE_TEXT, (uintptr_t)line);
    }
    ask_host(EXIT, SUCCEEDED);
}

static void on_fault(void) { ask_host(EXIT, FAILED); }

__attribute__((section(".vectors"), used)) static const struct {
    char *stack;
    void (*handlers[3])(void);
} vectors = {stack_top, {on_reset, on_fault, on_fault}};
