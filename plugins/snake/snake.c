/* A native activation in C, in both precisions: x + sin(a x)^2 / a. */
#include <tgmath.h>

#include "sharplaw_plugin.h"

/* tgmath.h picks sin or sinf by the argument's type, so one body serves both precisions. */
#define DEFINE_EVAL(name, real)                                                                  \
    static int32_t name(const double *params, uint32_t order, const real *x, real *y, size_t n) { \
        const real a = (real)params[0];                                                          \
        if (order > 2) return SHARPLAW_UNKNOWN_ORDER;                                            \
        for (size_t i = 0; i < n; i++) {                                                         \
            if (order == 0) {                                                                    \
                const real s = sin(a * x[i]);                                                    \
                y[i] = a == 0 ? x[i] : x[i] + s * s / a;                                         \
            } else if (order == 1) {                                                             \
                y[i] = 1 + sin(2 * a * x[i]);                                                    \
            } else {                                                                             \
                y[i] = 2 * a * cos(2 * a * x[i]);                                                \
            }                                                                                    \
        }                                                                                        \
        return SHARPLAW_OK;                                                                      \
    }

DEFINE_EVAL(eval_f64, double)
DEFINE_EVAL(eval_f32, float)

static const sharplaw_param PARAMS[] = {{"a", 1.0}};

static const sharplaw_descriptor DESCRIPTOR = {
    .abi_version = SHARPLAW_ABI_VERSION,
    .size = sizeof(sharplaw_descriptor),
    .name = "snake",
    .params = PARAMS,
    .param_count = sizeof PARAMS / sizeof PARAMS[0],
    .eval_f64 = eval_f64,
    .eval_f32 = eval_f32,
};

const sharplaw_descriptor *sharplaw_plugin(void) { return &DESCRIPTOR; }
