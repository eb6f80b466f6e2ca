//! The optimiser's passes, as spirv-opt's flags.

use crate::{BackOptions, Optimize};

/// `None` if the code is to be left as it is.
pub fn flags(options: &BackOptions) -> Option<String> {
    let passes = match options.optimize {
        Optimize::None => return None,
        Optimize::Performance => "-O",
        Optimize::Size => "-Os",
    };
    // Like glslc, optimised code loses its names. The layout keeps them.
    Some(if options.debug { passes.to_owned() } else { format!("--strip-debug {passes}") })
}
