//! The optimiser changes no result. `bench optimizer` runs many more of these programs.

use shaderd_tests::compare_optimized;

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs Mesa")]
fn optimised_code_computes_what_unoptimised_code_does() {
    let count = crate::rounds(60) as u64;
    let comparison = compare_optimized(0..count);
    assert_eq!((comparison.accepted as u64, comparison.differences), (count, Vec::<String>::new()));
}
