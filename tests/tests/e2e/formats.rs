//! What a release stored, and what programs were written against, must keep working. `fixtures/` has a folder for
//! each release, which is never changed once that is out.

use std::collections::BTreeSet;

use prost::Message;
use prost_types::FileDescriptorSet;
use shaderd_client::{Error, Layout, Pack, VariantName, proto};
use shaderd_tests::{Project, files_under, tools};

use crate::pack::CReader;

/// A copy of each release's project, with its outputs in place and its cache in use.
fn releases() -> Vec<Project> {
    let copy = |release: fs_err::DirEntry| {
        let mut project = Project::copy_of(&release.path());
        project.cache = project.path("cache");
        project
    };
    let releases =
        Vec::from_iter(fs_err::read_dir(tools::repository().join("tests/fixtures")).unwrap().flatten().map(copy));
    assert!(!releases.is_empty());
    releases
}

fn json(project: &Project, path: &str) -> serde_json::Value {
    serde_json::from_str(&project.read(path)).unwrap()
}

#[test]
fn a_released_cache_opens_whole() {
    for project in releases() {
        let (report, stored) = (project.run("cache verify --json").success().json(), json(&project, "cache.json"));
        assert_eq!(
            ["blobs", "bytes", "records", "corrupt"].map(|key| &report[key]),
            ["blobs", "bytes", "records", "corrupt"].map(|key| &stored[key])
        );
        assert!(stored["records"] != 0);
    }
}

#[test]
fn a_released_output_folder_and_usage_list_are_understood() {
    for project in releases() {
        let artifacts = || Vec::from_iter(files_under(&project.path("out")).into_keys());
        let before = artifacts();
        for entry in json(&project, "out/index.json")["variants"].as_array().unwrap() {
            let stored = json(&project, &format!("out/{}", entry["layout"].as_str().unwrap()));
            let layout: Layout = serde_json::from_value(stored.clone()).unwrap();
            assert_eq!(serde_json::to_value(layout).unwrap()["bindings"], stored["bindings"]);
        }
        assert_eq!(project.run("build --json --usage used.json").success().json()["variants"], 1);
        assert_eq!(artifacts(), before);
        // Only an index that was understood says that these files are ours to remove.
        project.write("shaderd.toml", "project.out = 'out'\nshader = [{ source = 'none/*.comp' }]");
        project.run("build").success();
        assert_eq!(artifacts(), ["index.json"]);
    }
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs a C compiler")]
fn released_packs_open_in_both_readers() {
    for project in releases() {
        let (packs, c) = (["plain.pack", "zstd.pack"].map(|pack| project.path(pack)), CReader::build(&project, true));
        for entry in json(&project, "out/index.json")["variants"].as_array().unwrap() {
            let name: VariantName = serde_json::from_value(entry.clone()).unwrap();
            let code = fs_err::read(project.path("out").join(entry["artifact"].as_str().unwrap())).unwrap();
            assert!(packs.iter().all(|pack| Pack::open(pack).unwrap().get(&name).unwrap().code == code));
            assert!(c.get(&name, &packs).iter().all(|line| line.contains(entry["digest"].as_str().unwrap())));
        }
    }
}

/// A line for each field and each call, with all that decides its form on the wire and in JSON.
fn protocol() -> BTreeSet<String> {
    let mut lines = BTreeSet::new();
    for file in FileDescriptorSet::decode(proto::DESCRIPTORS).unwrap().file {
        for (message, field) in file
            .message_type
            .iter()
            .flat_map(|message| [message].into_iter().chain(&message.nested_type))
            .flat_map(|message| message.field.iter().map(move |field| (message, field)))
        {
            let presence = field
                .oneof_index
                .map_or(String::new(), |index| format!(" in {}", message.oneof_decl[index as usize].name()));
            let kind = field.type_name.clone().unwrap_or_else(|| format!("{:?}", field.r#type()));
            lines.insert(format!(
                "{}.{} = {}: {:?} {kind}{presence}",
                message.name(),
                field.name(),
                field.number(),
                field.label()
            ));
        }
        for (service, call) in
            file.service.iter().flat_map(|service| service.method.iter().map(move |call| (service, call)))
        {
            let [sent, got] = [call.client_streaming(), call.server_streaming()]
                .map(|is_stream| if is_stream { "stream " } else { "" });
            lines.insert(format!(
                "{}.{}/{}({sent}{}) -> {got}{}",
                file.package(),
                service.name(),
                call.name(),
                call.input_type(),
                call.output_type()
            ));
        }
    }
    lines
}

#[test]
fn the_protocol_keeps_every_released_field_and_call() {
    let now = protocol();
    // For the next release's fixture.
    fs_err::write(
        concat!(env!("CARGO_TARGET_TMPDIR"), "/protocol.txt"),
        now.iter().map(|line| format!("{line}\n")).collect::<String>(),
    )
    .unwrap();
    for project in releases() {
        let released = project.read("protocol.txt");
        assert_eq!(Vec::from_iter(released.lines().filter(|line| !now.contains(*line))), [""; 0]);
        assert!(released.contains("Shaderd/GetVariant"));
    }
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs a C compiler")]
fn data_from_a_newer_version_is_refused_and_left_alone() {
    let project = releases().remove(0);
    project.write("out/index.json", r#"{"version": 2, "variants": {"in": "another form"}}"#);
    project.write("used.json", r#"{"version": 2, "names": []}"#);
    project.write("cache/v2/blobs/00/later", "a later format");
    let mut pack = fs_err::read(project.path("plain.pack")).unwrap();
    pack[8] = 2;
    project.write("plain.pack", pack);
    let stored = || {
        files_under(&project.root)
            .into_iter()
            .filter(|(path, _)| !["cache/v1/", "cache/run/", "other/"].iter().any(|own| path.starts_with(own)))
    };
    let before = Vec::from_iter(stored());
    for command in
        ["build", "build --out other --usage used.json", "usage -o used.json", "pack --out other -o plain.pack"]
    {
        project.run(command).fails(2, &["written by a newer shaderd (format 2)"]);
    }
    project.run("cache gc --cache-size 1").success();
    assert!(matches!(Pack::open(project.path("plain.pack")), Err(Error::NewerPack(2))));
    assert!(
        CReader::build(&project, false).get(&VariantName::new("a"), &[project.path("plain.pack")])[0]
            .contains("newer format")
    );
    assert!(Vec::from_iter(stored()) == before);
}
