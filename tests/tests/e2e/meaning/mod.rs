//! A shader means the same on every target, or is refused. `scripts/meaning` runs generated ones.
