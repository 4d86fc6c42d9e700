// Carries each call of a CUDA program to the lab, and does as the lab says until the answer comes. See process.py.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

enum { RETURN, READ, WRITE, PROVIDE, PROTECT, PRINT, STOP, MEASURE };
enum { MOST_WORDS = 12, SMALLEST_PAGE = 4096, BLOCKS = 64 };

char *__cxa_demangle(const char *, char *, size_t *, int *);

_Thread_local volatile int __lab_statement;  // The program stores here which of its statements it runs.
static _Thread_local sigjmp_buf *volatile escape;
static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
static int channel;
static void *stack_start;

// The last blocks that the user's own code has from malloc, whose sizes bound a copy. statements.py adds the calls.
static struct Block { char *start; long long size, statement; } blocks[BLOCKS];
static unsigned next_block;

static struct Block *block_at(const char *address)
{
    for (struct Block *block = blocks; block < blocks + BLOCKS; block++)
        if (block->start <= address && address < block->start + block->size)
            return block;
    return NULL;
}

void __lab_gives_up(char *start)
{
    for (struct Block *block; (block = block_at(start));)
        *block = (struct Block){0};
}

void __lab_got(char *start, size_t size)
{
    __lab_gives_up(start);
    blocks[next_block++ % BLOCKS] = (struct Block){start, start ? size : 0, __lab_statement};
}

static void carry(void *bytes, size_t count, int is_sent)
{
    while (count) {
        const ssize_t done = is_sent ? send(channel, bytes, count, 0) : recv(channel, bytes, count, 0);
        if (done > 0)
            bytes = (char *)bytes + done, count -= done;
        else if (done == 0 || errno != EINTR)
            _exit(1);
    }
}

static void answer(long long word) { carry(&word, sizeof word, 1); }

static void touch(volatile char *bytes, size_t count, int writes)
{
    for (size_t k = 0; k < count; k += SMALLEST_PAGE - (size_t)(bytes + k) % SMALLEST_PAGE) {
        const char byte = bytes[k];
        if (writes)
            bytes[k] = byte;
    }
}

static int can_reach(char *bytes, size_t count, int writes)
{
    sigjmp_buf here;
    const int has_failed = sigsetjmp(here, 1);
    escape = has_failed ? NULL : &here;
    if (!has_failed)
        touch(bytes, count, writes);
    escape = NULL;
    return !has_failed;
}

long long __lab_call(const char *name, int count, const long long *words)
{
    struct { char name[32]; long long statement, count, words[MOST_WORDS]; } call = {"", __lab_statement, count};
    const int earlier = errno;
    strncpy(call.name, name, sizeof call.name);
    memcpy(call.words, words, count * sizeof *words);
    pthread_mutex_lock(&turn);
    carry(&call, sizeof call, 1);
    for (;;) {
        struct { long long verb; char *address; size_t size; long long word; } order;
        carry(&order, sizeof order, 0);
        if (order.verb == READ || order.verb == WRITE) {
            const int is_valid = can_reach(order.address, order.size, order.verb == WRITE);
            answer(is_valid);
            if (is_valid)
                carry(order.address, order.size, order.verb == READ);
        } else if (order.verb == PROVIDE) {
            answer((long long)mmap(NULL, order.size, PROT_NONE, MAP_PRIVATE | MAP_ANON, -1, 0));
        } else if (order.verb == PROTECT) {
            mprotect(order.address, order.size, order.word);
        } else if (order.verb == MEASURE) {
            struct Block none = {0}, *block = block_at(order.address);
            carry(block ? block : &none, sizeof none, 1);
        } else if (order.verb == PRINT) {
            for (char letter; order.size--; putchar(letter))
                carry(&letter, 1, 0);
        } else if (order.verb == STOP) {
            fflush(stdout);
            if (order.word)
                signal(order.word, SIG_DFL), raise(order.word);
            _exit(1);
        } else {
            pthread_mutex_unlock(&turn);
            errno = earlier;
            return order.word;
        }
    }
}

// The lab takes managed memory away while a kernel may use it, and so hears when the host does. Any other is a crash.
static void on_signal(int number, siginfo_t *info, void *context)
{
    if (escape)
        siglongjmp(*escape, 1);
    __lab_call("signal", 3, (long long[]){number, (long long)info->si_addr, (long long)stack_start});
}

// The system does not raise a signal for such memory, but fails. So the functions that give it memory touch that first.
#define TOUCHING(result, name, parameters, arguments, size, writes) \
    result name parameters \
    { \
        touch((char *)bytes, size, writes); \
        return ((result (*) parameters)dlsym(RTLD_NEXT, #name)) arguments; \
    }
TOUCHING(size_t, fwrite, (const void *bytes, size_t size, size_t n, FILE *file), (bytes, size, n, file), size * n, 0)
TOUCHING(size_t, fread, (void *bytes, size_t size, size_t n, FILE *file), (bytes, size, n, file), size && n, 1)
TOUCHING(ssize_t, write, (int file, const void *bytes, size_t n), (file, bytes, n), n, 0)
TOUCHING(ssize_t, read, (int file, void *bytes, size_t n), (file, bytes, n), n > 0, 1)

__attribute__((constructor(101))) static void begin(void)
{
    static char stack[1 << 16];  // For a crash that is an overflow of the program's own.
    const struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER};
    const int signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP};
    fcntl(channel = atoi(getenv("REDUCTION_LAB_CHANNEL")), F_SETFD, FD_CLOEXEC);
    stack_start = __builtin_frame_address(0);
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    for (size_t k = 0; k < sizeof signals / sizeof *signals; k++)
        sigaction(signals[k], &action, NULL);
}

// Clang calls these before `main`. The "binary" of a file holds only the file's number.

static void declare(const char *what, const long long *binary, const void *address, const char *symbol, size_t size)
{
    const char *plain = symbol[0] == '_' ? __cxa_demangle(symbol, NULL, NULL, NULL) : NULL, *name = plain ? plain : symbol;
    const long long file = atoi((const char *)binary[1]);
    __lab_call(what, 5, (long long[]){file, (long long)address, (long long)name, strlen(name), size});
}

void *__cudaRegisterFatBinary(void *binary) { return binary; }
void __cudaRegisterFatBinaryEnd(void *binary) {}
void __cudaUnregisterFatBinary(void *binary) {}

int __cudaRegisterFunction(void *binary, void *stub, char *symbol)
{
    declare("declare_kernel", binary, stub, symbol, 0);
    return 0;
}

void __cudaRegisterVar(void *binary, void *shadow, char *symbol, char *again, int is_extern, size_t size)
{
    declare("declare_variable", binary, shadow, symbol, size);
}
