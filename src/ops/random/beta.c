#include <math.h>

#include "kernels/noise.h"
#include "ops/random/generator.h"

static const sk_argument alpha = {"alpha", SK_FLOAT, SK_PER_SAMPLE,
                                  "Above 0. More pulls the draws towards 1.", SK_DEFAULT(1)};
static const sk_argument beta = {"beta", SK_FLOAT, SK_PER_SAMPLE,
                                 "Above 0. More pulls the draws towards 0.", SK_DEFAULT(1)};

static bool check_positive(const sk_call *call, const sk_argument *argument) {
    double value = sk_number(call, argument);
    return value > 0 || sk_misuse(call->error, "argument '%s' is %g, but must be above 0",
                                  argument->name, value);
}

static bool describe(sk_call *call) {
    return check_positive(call, &alpha) && check_positive(call, &beta) &&
           sk_generator_describe_output(call, STOKER_FLOAT32) &&
           (sk_dtype_is_float(sk_output(call, 0)->dtype) ||
            sk_misuse(call->error, "argument 'dtype' must be a floating-point type"));
}

/* A draw from a gamma distribution is `factor` e^`exponent`; for small shapes it would underflow.
 */
typedef struct gamma_draw {
    double factor, exponent;
} gamma_draw;

/* Marsaglia and Tsang, "A simple method for generating gamma variables", 2000. */
static gamma_draw draw_gamma(uint64_t stream, double shape) {
    double exponent = shape < 1 ? log(1 - sk_random_unit(stream, 0)) / shape : 0;
    double d = shape + (shape < 1) - 1.0 / 3, c = 1 / sqrt(9 * d);
    for (uint64_t draw = 1;; draw += 2) {
        double z = sk_noise_normal(sk_random_bits(stream, draw), 0), square = z * z;
        double v = (1 + c * z) * (1 + c * z) * (1 + c * z), u = sk_random_unit(stream, draw + 1);
        if (v > 0 &&
            (u < 1 - 0.0331 * square * square || log(u) < square / 2 + d * (1 - v + log(v))))
            return (gamma_draw){d * v, exponent};
    }
}

static bool run(sk_call *call) {
    const sk_tensor *output = sk_output(call, 0);
    double a = sk_number(call, &alpha), b = sk_number(call, &beta);
    uint64_t stream = sk_call_stream(call);
    for (int64_t i = 0, count = sk_volume(output->shape, output->ndim); i < count; i++) {
        gamma_draw x = draw_gamma(sk_random_bits(stream, 2 * (uint64_t)i), a);
        gamma_draw y = draw_gamma(sk_random_bits(stream, 2 * (uint64_t)i + 1), b);
        sk_store_double(output->data, output->dtype, i,
                        x.factor / (x.factor + y.factor * exp(y.exponent - x.exponent)));
    }
    return true;
}

const sk_operator sk_op_beta = {
    .name = "random.beta",
    .doc = "Draws from a beta distribution, as FLOAT by default.",
    .devices = SK_ON_CPU,
    .arguments = SK_ARGUMENTS(&alpha, &beta, SK_GENERATOR_ARGUMENTS),
    SK_GENERATOR_TRAITS,
    .prepare = sk_generator_prepare,
    .describe = describe,
    .run = run,
};
