/* usage: workload INSTRUCTIONS [LAP]
 * Steps through all the cases, again and again until that many instructions have run. */
#include "oracle.h"

#include <algorithm>
#include <alloca.h>
#include <cmath>
#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <map>
#include <openssl/bn.h>
#include <openssl/evp.h>
#include <stdexcept>
#include <string>
#include <sys/wait.h>
#include <unistd.h>

#define APART __attribute__((noinline))

static volatile long sink;
static int lap; /* varies the sizes, and so the paths through the assembly */

APART static void touch(void *bytes)
{
    sink = sink + *static_cast<volatile char *>(bytes);
}

APART static long recurse(int depth, long a, long b, long c, long d, long e, long f, long g)
{
    if (depth <= 0)
        return a + g;
    return recurse(depth - 1, b, c, d, e, f, g, a) * 3 + recurse(depth - 3, g, f, e, d, c, b, a);
}

APART static void realigned(size_t size)
{
    alignas(128) char block[256] = {1};
    char *dynamic = static_cast<char *>(alloca(size));
    dynamic[0] = 2;
    touch(block);
    touch(dynamic);
}

APART static void huge()
{
    char block[2 << 20];
    block[0] = 1;
    touch(block);
}

static void frames()
{
    sink = recurse(6, lap, 2, 3, 4, 5, 6, 7);
    realigned(16 + lap % 64 * 24);
    huge();
}

static void containers()
{
    std::map<std::string, int> counts;
    int numbers[12];
    for (int i = 0; i < 12; i++)
        numbers[i] = (i * 7 + lap) % 11;
    for (int i = 0; i < 3; i++)
        counts[std::to_string(numbers[i])]++;
    std::sort(numbers, numbers + 6);
    qsort(numbers, 12, sizeof numbers[0], [](const void *left, const void *right) {
        return *static_cast<const int *>(left) - *static_cast<const int *>(right);
    });
}

static void libc()
{
    static char from[8192], to[8192];
    size_t size = 1 + lap * 211 % 4000;
    timespec now;
    memset(from, 'a', size);
    from[size] = 0;
    memmove(to + 1, from, strlen(from) + 1);
    sink =
        (strcmp(from, to + 1) == 0) + (strstr(from, "ab") != nullptr) + (strrchr(from, 'a') - from);
    (void)snprintf(to, sizeof to, "%d %g", lap, std::exp(lap % 9) + std::sin(lap));
    sink = static_cast<long>(strtod(to + 2, nullptr));
    (void)snprintf(to, sizeof to, "%g", 1e200); /* through assembly whose CFI is wrong */
    clock_gettime(CLOCK_MONOTONIC, &now);
}

static sigjmp_buf target;

APART static void jump_from(int depth)
{
    char local = 0;
    if (depth)
        jump_from(depth - 1);
    else if (sink != -1)
        siglongjmp(target, 1);
    touch(&local);
}

static void jumps()
{
    if (!sigsetjmp(target, 1))
        jump_from(3);
}

static void signals()
{
    oracle_on_signal(SIGUSR1, [](int) { realigned(32); });
    oracle_on_signal(SIGUSR2, [](int) { jump_from(1); });
    (void)raise(SIGUSR1);
    if (!sigsetjmp(target, 1))
        (void)raise(SIGUSR2);
}

APART static void throw_from(int depth)
{
    std::string cleaned_up(40, 'x');
    if (!depth)
        throw std::runtime_error("thrown");
    throw_from(depth - 1);
}

static void exceptions()
{
    try {
        throw_from(lap % 2);
    } catch (const std::exception &error) {
        sink = static_cast<unsigned char>(error.what()[0]);
    }
}

static void processes()
{
    pid_t child = lap % 2 ? fork() : vfork(); // NOLINT(clang-analyzer-*): it only exits
    if (child == 0)
        _exit(0);
    waitpid(child, nullptr, 0);
}

static EVP_MD_CTX *digests[4];
static EVP_CIPHER_CTX *ciphers[4];
static BIGNUM *numbers[3];
static BN_CTX *scratch;
static BN_MONT_CTX *modulus;

static void set_up_crypto()
{
    static const unsigned char key[64] = {1};
    const EVP_MD *digest_kinds[] = {EVP_sha1(), EVP_sha256(), EVP_sha512(), EVP_sha3_256()};
    const EVP_CIPHER *cipher_kinds[] = {EVP_aes_128_cbc(), EVP_aes_256_gcm(), EVP_aes_128_ctr(),
                                        EVP_chacha20_poly1305()};
    for (int i = 0; i < 4; i++) {
        EVP_DigestInit(digests[i] = EVP_MD_CTX_new(), digest_kinds[i]);
        EVP_EncryptInit(ciphers[i] = EVP_CIPHER_CTX_new(), cipher_kinds[i], key, key);
    }
    for (BIGNUM *&number : numbers)
        BN_rand(number = BN_new(), 1016 + 4 * static_cast<int>(&number - numbers), 0, 1);
    BN_MONT_CTX_set(modulus = BN_MONT_CTX_new(), numbers[2], scratch = BN_CTX_new());
}

static void crypto()
{
    static unsigned char in[1024], out[1100];
    int size = 160 + lap / 4 * 96 % 800;
    EVP_DigestUpdate(digests[lap % 4], in, size);
    EVP_EncryptUpdate(ciphers[lap % 4], out, &size, in, size);
    BN_mod_mul_montgomery(numbers[0], numbers[0], numbers[lap % 2], modulus, scratch);
}

int main(int count, char **arguments)
{
    void (*const cases[])() = {frames,  containers, libc,   jumps,
                               signals, processes,  crypto, exceptions};
    uint64_t wanted = count > 1 ? strtoull(arguments[1], nullptr, 10) : 0, checked = 0;
    lap = count > 2 ? static_cast<int>(strtol(arguments[2], nullptr, 10)) : 0;
    set_up_crypto();
    do {
        for (auto body : cases)
            checked = oracle_step_through(body);
        lap++;
    } while (checked < wanted);
    return oracle_report();
}
