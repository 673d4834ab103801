#include <gmp.h>
#include <stdlib.h>

int main(void)
{
    mpz_t big, root, prime;
    mpz_inits(big, root, prime, NULL);
    for (unsigned long i = 0; i < 6; i++) {
        mpz_fac_ui(big, 200000 + i);
        mpz_sqrt(root, big);
        free(mpz_get_str(NULL, 10, root));
        mpz_ui_pow_ui(prime, 3, 1200 + i);
        mpz_nextprime(prime, prime);
        mpz_gcd(root, root, big);
    }
    return 0;
}
