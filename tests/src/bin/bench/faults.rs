//! The long forms of the tests that kill processes and that edit without end.

use shaderd_tests::{Footprint, check_kills, soak};

use crate::measure::{figure, megabytes};

pub fn run(seed: u64, every: usize) {
    println!("\nSIGKILL during a build (seed {seed}); the next build equalled a clean one after each");
    for (victim, count) in check_kills(seed, 200 / every) {
        figure(&format!("{victim:?}"), count);
    }
    for cache_size in ["1MiB", "10GiB"] {
        println!(
            "\nedits under `watch`, with a cache of {cache_size}\n     edits    daemon   descriptors     index   records     blobs"
        );
        for Footprint { edits, resident_bytes, descriptors, index_bytes, records, blob_bytes } in
            soak(10_000 / every, 5, cache_size)
        {
            let [resident, index, blobs] = [resident_bytes, index_bytes, blob_bytes].map(megabytes);
            println!("{edits:>10}{resident:>10}{descriptors:>14}{index:>10}{records:>10}{blobs:>10}");
        }
    }
}
