//! Many edits under `watch`, to see what grows.

use crate::{Lines, Project, files_under, memory};

/// The daemon and its cache at one moment.
#[derive(Clone, Copy, Debug)]
pub struct Footprint {
    pub edits: usize,
    pub resident_bytes: u64,
    pub descriptors: usize,
    pub index_bytes: u64,
    pub records: u64,
    pub blob_bytes: u64,
}

/// Each edit is new code, and every fifth an error. Returns `samples` footprints, evenly spaced.
pub fn soak(edits: usize, samples: usize, cache_size: &str) -> Vec<Footprint> {
    let project = Project::new("--- shaderd.toml\n[[shader]]\nsource = '*.comp'\n");
    let save = |edit: usize| {
        let value = if edit % 5 == 4 { format!("oops{edit}") } else { edit.to_string() };
        project.write(
            ".saving",
            format!("#version 450\nlayout(binding = 0) buffer B {{ int b; }};\nvoid main() {{ b = {value}; }}\n"),
        );
        project.rename(".saving", "a.comp");
    };
    save(0);
    let watch = Lines::spawn(project.command("watch --json").env("SHADERD_CACHE_SIZE", cache_size));
    watch.next();
    let (daemon, mut footprints) = (project.daemon_pid(), Vec::new());
    for edit in 1..=edits {
        save(edit);
        assert_eq!(watch.next_json()["failed"], u64::from(edit % 5 == 4));
        if edit.is_multiple_of(edits / samples) {
            let (descriptors, stats) = (
                fs_err::read_dir(format!("/proc/{daemon}/fd")).unwrap().count(),
                project.run("cache stats --json").json(),
            );
            footprints.push(Footprint {
                edits: edit,
                resident_bytes: memory(daemon, "VmRSS"),
                descriptors,
                index_bytes: files_under(&project.cache.join("v1/index"))
                    .values()
                    .map(|bytes| bytes.len() as u64)
                    .sum(),
                records: stats["records"].as_u64().unwrap(),
                blob_bytes: stats["bytes"].as_u64().unwrap(),
            });
        }
    }
    assert_eq!(project.daemon_pid(), daemon);
    project.assert_outputs_are_clean();
    footprints
}
