#include "ops/random/generator.h"

static const sk_argument probability = {"probability", SK_FLOAT, SK_PER_SAMPLE,
                                        "The chance of a 1.", SK_DEFAULT(0.5)};

static bool describe(sk_call *call) {
    double chance = sk_number(call, &probability);
    if (chance < 0 || chance > 1)
        return sk_misuse(call->error, "argument 'probability' is %g, but must be from 0 to 1",
                         chance);
    return sk_generator_describe(
        call, (sk_random_fill){.distribution = SK_BERNOULLI, .low = chance, .dtype = STOKER_INT32});
}

const sk_operator sk_op_coin_flip = {
    .name = "random.coin_flip",
    .old_names = "coin_flip",
    .doc = "Draws zeros and ones, as INT32 by default.",
    .arguments = SK_ARGUMENTS(&probability, SK_GENERATOR_ARGUMENTS),
    SK_GENERATOR_TRAITS,
    .prepare = sk_generator_prepare,
    .describe = describe,
};
