//! What `shim/maths.cpp` calls. These round correctly, so they agree with any good C library wherever that does.

macro_rules! export {
    ($($name:ident = $function:ident($($argument:ident),+);)+) => {$(
        // SAFETY: nothing else has a name that starts with `shaderd_` and ends in this way.
        #[unsafe(no_mangle)]
        extern "C" fn $name($($argument: f64),+) -> f64 {
            pxfm::$function($($argument),+)
        }
    )+};
}

export! {
    shaderd_sin = f_sin(x);
    shaderd_cos = f_cos(x);
    shaderd_tan = f_tan(x);
    shaderd_asin = f_asin(x);
    shaderd_acos = f_acos(x);
    shaderd_atan = f_atan(x);
    shaderd_sinh = f_sinh(x);
    shaderd_cosh = f_cosh(x);
    shaderd_tanh = f_tanh(x);
    shaderd_asinh = f_asinh(x);
    shaderd_acosh = f_acosh(x);
    shaderd_atanh = f_atanh(x);
    shaderd_exp = f_exp(x);
    shaderd_exp2 = f_exp2(x);
    shaderd_log = f_log(x);
    shaderd_log2 = f_log2(x);
    shaderd_log1p = f_log1p(x);
    shaderd_atan2 = f_atan2(x, y);
    shaderd_hypot = f_hypot(x, y);
    shaderd_pow = f_pow(x, y);
}
