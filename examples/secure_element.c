/* A secure element: its two private keys are made inside the core, and never cross the bus.
 *
 *   pqhdl generate ml-kem-768+ml-dsa-65 --set slots=2 --set entropy=port --bus wishbone -o build/element
 *   cc -c -I build/element examples/secure_element.c build/element/pqhdl_ml_kem_768_ml_dsa_65.c
 *
 * A peer that trusts the identity key checks the endorsement, and encapsulates to the exchange key.
 */
#include "pqhdl_ml_kem_768_ml_dsa_65.h"

#define CORE(name) pqhdl_ml_kem_768_ml_dsa_65_##name
#define BYTES(name) PQHDL_ML_KEM_768_ML_DSA_65_##name##_BYTES

enum { IDENTITY_SLOT = 1, EXCHANGE_SLOT = 2 };

/* So that an endorsement can pass for no other signature of the identity key. */
static const uint8_t context[] = "exchange key";

/* Once, in a trusted place. Coins of NULL come from the entropy port. */
int element_provision(const CORE(device) *device, uint8_t identity[BYTES(ML_DSA_65_PUBLIC_KEY)])
{
    const int error = CORE(init)(device);
    return error ? error : CORE(ml_dsa_65_keygen_slot)(device, IDENTITY_SLOT, NULL, identity);
}

/* For each session: a new exchange key, and the identity key's signature on it. */
int element_offer(const CORE(device) *device, uint8_t key[BYTES(ML_KEM_768_PUBLIC_KEY)],
                  uint8_t endorsement[BYTES(ML_DSA_65_SIGNATURE)])
{
    const int error = CORE(ml_kem_768_keygen_slot)(device, EXCHANGE_SLOT, NULL, key);
    if (error) return error;
    return CORE(ml_dsa_65_sign_slot)(device, IDENTITY_SLOT, NULL, context, sizeof context - 1, key,
                                     BYTES(ML_KEM_768_PUBLIC_KEY), endorsement);
}

/* The session's secret. Its exchange key is then gone, so nobody can recover that later. */
int element_accept(const CORE(device) *device,
                   const uint8_t ciphertext[BYTES(ML_KEM_768_CIPHERTEXT)],
                   uint8_t secret[BYTES(ML_KEM_768_SHARED_SECRET)])
{
    const int error = CORE(ml_kem_768_decaps_slot)(device, EXCHANGE_SLOT, ciphertext, secret);
    const int erased = CORE(erase_key)(device, EXCHANGE_SLOT);
    return error ? error : erased;
}
