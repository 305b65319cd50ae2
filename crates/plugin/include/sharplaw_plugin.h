/* The interface between sharplaw and a native activation.
 *
 * A plugin is a shared library that defines sharplaw_plugin(). It is loaded once and never
 * unloaded, and runs with the user's full rights. */
#ifndef SHARPLAW_PLUGIN_H
#define SHARPLAW_PLUGIN_H

#include <stddef.h>
#include <stdint.h>

#define SHARPLAW_ABI_VERSION 1

/* What an evaluation returns. Any status but SHARPLAW_OK fails the cells that needed it.
 * Negative ones are reserved; positive ones are the plugin's own, and are shown to the user. */
#define SHARPLAW_OK 0
#define SHARPLAW_PANICKED (-1)
#define SHARPLAW_UNKNOWN_ORDER (-2)

#if defined(_WIN32)
#define SHARPLAW_EXPORT __declspec(dllexport)
#else
#define SHARPLAW_EXPORT __attribute__((visibility("default")))
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef struct sharplaw_param {
    const char *name;
    double default_value;
} sharplaw_param;

typedef struct sharplaw_descriptor {
    uint32_t abi_version; /* SHARPLAW_ABI_VERSION */
    uint32_t size;        /* sizeof(sharplaw_descriptor) */
    const char *name;
    const sharplaw_param *params; /* may be NULL if param_count is 0 */
    size_t param_count;

    /* Writes the function (order 0), or its first or second derivative (1, 2), at x[0..n) into
     * y[0..n). `params` holds a value for each parameter, in the descriptor's order.
     *
     * The host owns the buffers, which are initialised, never NULL, do not overlap and last only
     * for the call. Calls come from many threads at once, must be pure, and must not throw. */
    int32_t (*eval_f64)(const double *params, uint32_t order, const double *x, double *y, size_t n);
    /* The same in single precision, or NULL to have the host go through eval_f64. */
    int32_t (*eval_f32)(const double *params, uint32_t order, const float *x, float *y, size_t n);
} sharplaw_descriptor;

/* Returns a descriptor that, with all that it points to, is static and never changes. */
SHARPLAW_EXPORT const sharplaw_descriptor *sharplaw_plugin(void);

#ifdef __cplusplus
}
#endif

#endif
