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
        let value = if is_error(edit) { format!("oops{edit}") } else { edit.to_string() };
        project.write(
            ".saving",
            format!("#version 450\nlayout(binding = 0) buffer B {{ int b; }};\nvoid main() {{ b = {value}; }}\n"),
        );
        project.rename(".saving", "a.comp");
    };
    save(0);
    let watch = Lines::spawn(project.command("watch --json").env("SHADERD_CACHE_SIZE", cache_size));
    watch.next();
    let daemon = project.daemon_pid();
    let mut footprints = Vec::new();
    for edit in 1..=edits {
        save(edit);
        assert_eq!(watch.next_json()["failed"], u64::from(is_error(edit)));
        if edit.is_multiple_of(edits / samples) {
            footprints.push(measure(&project, daemon, edit));
        }
    }
    assert_eq!(project.daemon_pid(), daemon);
    project.assert_outputs_are_clean();
    footprints
}

fn is_error(edit: usize) -> bool {
    edit % 5 == 4
}

fn measure(project: &Project, daemon: u32, edits: usize) -> Footprint {
    let descriptors = fs_err::read_dir(format!("/proc/{daemon}/fd")).unwrap().count();
    let stats = project.run("cache stats --json").json();
    Footprint {
        edits,
        resident_bytes: memory(daemon, "VmRSS"),
        descriptors,
        index_bytes: files_under(&project.cache.join("v1/index")).values().map(|bytes| bytes.len() as u64).sum(),
        records: stats["records"].as_u64().unwrap(),
        blob_bytes: stats["bytes"].as_u64().unwrap(),
    }
}
