//! Packs, and both of their readers.

use std::path::{Path, PathBuf};
use std::process::Command;

use shaderd_client::{Error, Pack, Reloader, Shader, ShaderSource, VariantName};
use shaderd_tests::{Project, Run, tools};

use crate::one_shader;

/// `shaderd_pack.h` under the address and undefined-behaviour sanitisers.
pub struct CReader(PathBuf);

impl CReader {
    pub fn build(project: &Project, zstd: bool) -> Self {
        let (program, prefix) = (project.scratch(&format!("read_pack_{zstd}")), tools::prefix().display());
        let mut gcc = Command::new("gcc");
        gcc.args([
            "-std=c99",
            "-pedantic",
            "-Wall",
            "-Wextra",
            "-Werror",
            "-g",
            "-fsanitize=address,undefined",
            "-fno-sanitize-recover=all",
        ]);
        gcc.arg("-I")
            .arg(tools::repository().join("client/include"))
            .arg(tools::repository().join("tests/src/read_pack.c"));
        if zstd {
            gcc.args([
                "-DSHADERD_PACK_ZSTD",
                &format!("-idirafter{prefix}/include"),
                &format!("{prefix}/lib/libzstd.so"),
                &format!("-Wl,-rpath,{prefix}/lib"),
            ]);
        }
        Run::of(gcc.arg("-o").arg(&program)).success();
        Self(program)
    }

    /// A line for each pack.
    pub fn get(&self, name: &VariantName, packs: &[impl AsRef<Path>]) -> Vec<String> {
        let mut command = Command::new(&self.0);
        command
            .args([&name.shader, &name.entry])
            .args(name.permutation.iter().map(|(axis, value)| format!("{axis}={value}")));
        Run::of(command.arg("--").args(packs.iter().map(AsRef::as_ref)))
            .success()
            .text()
            .lines()
            .map(str::to_owned)
            .collect()
    }
}

/// What [`CReader`] prints for it.
fn as_line(shader: &Shader) -> String {
    let (code, layout): (String, _) = (shader.code.iter().map(|byte| format!("{byte:02x}")).collect(), &shader.layout);
    format!(
        "{code} {} {} {} {}",
        shader.digest,
        layout.stage.len(),
        layout.entry_point.len(),
        serde_json::to_string(layout).unwrap().len()
    )
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs a C compiler")]
fn both_readers_give_what_the_daemon_gives() {
    let project = Project::example("lit");
    project.run("pack -o plain.pack").success();
    project.run("pack --zstd").success();
    let paths = [project.path("plain.pack"), project.out("vk.pack")];
    let (daemon, c) = (Reloader::open(project.config()).unwrap(), CReader::build(&project, true));
    let packs = [Pack::open(&paths[0]).unwrap(), Pack::from_bytes(fs_err::read(&paths[1]).unwrap()).unwrap()];
    let listed = project.index().into_iter().map(|entry| serde_json::from_value(entry).unwrap());
    let defaults = [VariantName::new("particles"), VariantName::new("lit.frag").with("FOG", true).with("LIGHTS", 4)];
    for (number, name) in defaults.into_iter().chain(listed).enumerate() {
        let expected = ShaderSource::get(&daemon, &name).unwrap();
        assert!(packs.iter().all(|pack| ShaderSource::get(pack, &name).unwrap() == expected), "{name}");
        assert!(
            (number > 1 && number % 16 > 0) || c.get(&name, &paths) == [as_line(&expected), as_line(&expected)],
            "{name}"
        );
    }
    let lit = || VariantName::new("lit.frag");
    for name in [
        VariantName::new("lit"),
        lit().for_entry("other"),
        lit().with("FOG", 2),
        lit().with("HAZE", 1),
        lit().with("SHADOWS", 1).with("QUALITY", "LOW"),
    ] {
        assert!(
            matches!((daemon.get(&name), packs[0].get(&name)), (Err(Error::Refused(_)), Err(Error::Refused(_)))),
            "{name}"
        );
        assert!(c.get(&name, &paths[..1])[0].starts_with("error: "), "{name}");
    }
    assert!(matches!(packs[0].get(&lit().for_target("gl")), Err(Error::Refused(_))));
    assert_eq!(
        CReader::build(&project, false).get(&lit(), &paths[1..]),
        ["error: the pack is compressed; define SHADERD_PACK_ZSTD"]
    );
}

#[test]
fn a_pack_is_reproducible_aligned_and_holds_equal_code_once() {
    let project = one_shader("axes = { VALUE = [1, 2], UNREAD = [0, 1, 2] }", "VALUE");
    let other = Project::copy_of(&project.root);
    for flags in ["--zstd=19", ""] {
        let [pack, again] = [(&project, 1), (&other, 4)].map(|(project, jobs)| {
            assert_eq!(
                project.run(&format!("pack --json -j {jobs} {flags}")).success().json()["packs"][0]["variants"],
                6
            );
            fs_err::read(project.out("spirv.pack")).unwrap()
        });
        assert_eq!(pack, again);
    }
    let (pack, code) = (fs_err::read(project.out("spirv.pack")).unwrap(), project.get("a -D VALUE=2"));
    let places: Vec<_> = (0..pack.len()).filter(|at| pack[*at..].starts_with(&code)).map(|at| at % 16).collect();
    assert_eq!((places, pack.windows(9).filter(|bytes| bytes == b"\"inputs\":").count()), (vec![0], 1));
}

#[test]
fn each_target_gets_a_pack_and_a_usage_list_limits_it() {
    let project = one_shader(
        "axes = { VALUE = [1, 2, 3] }\non_demand = true\n[targets.vk]\n[targets.'../gl']\nformat = 'glsl'",
        "VALUE",
    );
    project.run("pack -o one.pack").fails(2, &["a pack holds one target"]);
    project.run("pack").fails(0, &["it is packed only with `--usage`"]);
    let code = project.get("a -D VALUE=3 --target vk");
    project.run("usage -o used.json").success();
    let packs = project.run("pack --usage used.json -o packs --json").success().json();
    assert_eq!(crate::rows(&packs["packs"], &["target", "variants"]), serde_json::json!([["vk", 1], ["../gl", 0]]));
    assert_eq!(shaderd_tests::files_under(&project.path("packs")).len(), 2);
    let pack = Pack::open(project.path("packs/vk.pack")).unwrap();
    assert_eq!(pack.get(&VariantName::new("a").with("VALUE", 3)).unwrap().code, code);
    assert!(pack.get(&VariantName::new("a")).unwrap_err().to_string().contains("left out of the pack"));
}

#[test]
fn the_pack_of_a_target_that_is_gone_is_removed_from_the_output_folder() {
    let project = one_shader("", "1");
    project.run("pack").success();
    project.run("pack -o elsewhere").success();
    fs_err::copy(project.out("spirv.pack"), project.out("shipped.pack")).unwrap();
    fs_err::write(project.out("other.pack"), "not a pack").unwrap();

    project.write("shaderd.toml", project.read("shaderd.toml") + "\n[targets.vk]\n");
    for partial in ["pack --target vk", "pack a", "pack -o elsewhere"] {
        project.run(partial).success();
        assert!(project.out("spirv.pack").exists(), "{partial}");
    }
    project.run("pack").fails(0, &["removed", "spirv.pack"]);
    assert!(!project.out("spirv.pack").exists());
    assert!(["vk.pack", "shipped.pack", "other.pack"].iter().all(|name| project.out(name).exists()));
    assert!(!project.path("elsewhere/spirv.pack").exists());
}

#[test]
fn a_stale_output_is_refused_and_the_old_pack_stays() {
    let project = one_shader("", "1");
    project.run("pack").success();
    let before = fs_err::read(project.out("spirv.pack")).unwrap();
    project.edit("a.comp", "= 1;", "= oops;");
    project.run("pack").fails(1, &["'oops'", "nothing was packed"]);
    assert_eq!(
        (&project.index()[0]["stale"], fs_err::read(project.out("spirv.pack")).unwrap()),
        (&true.into(), before)
    );
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs a C compiler")]
fn every_truncation_and_every_flipped_byte_is_an_error_in_both_readers() {
    let project = one_shader("axes = { VALUE = [1] }", "VALUE");
    let (c, name) = (CReader::build(&project, true), VariantName::new("a"));
    for flags in ["", "--zstd"] {
        project.run(&format!("pack {flags}")).success();
        let whole = fs_err::read(project.out("spirv.pack")).unwrap();
        let flipped = |at: usize| [&whole[..at], &[whole[at] ^ 1 << (at % 8)], &whole[at + 1..]].concat();
        let damaged =
            (0..whole.len()).flat_map(|at| [whole[..at].to_vec(), flipped(at)]).chain([[&whole[..], &[0]].concat()]);
        let mut paths = Vec::new();
        for (number, bytes) in damaged.enumerate() {
            fs_err::write(paths.push_mut(project.scratch(&number.to_string())), &bytes).unwrap();
            assert!(
                matches!(
                    Pack::from_bytes(bytes.clone()).and_then(|pack| pack.get(&name)),
                    Err(Error::Pack(_) | Error::NewerPack(_))
                ),
                "{number}"
            );
            assert!(Pack::from_bytes(bytes).and_then(|pack| pack.verify()).is_err(), "{number}");
        }
        assert_eq!(c.get(&name, &paths).iter().filter(|line| line.starts_with("error: ")).count(), paths.len());
    }
}

/// Checksums only find accidents. These indexes have the right one.
#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs a C compiler")]
fn a_forged_index_is_an_error_or_some_shader_and_never_a_crash() {
    let project = one_shader("axes = { VALUE = [1, 2], OTHER = [0, 1] }", "VALUE");
    let (c, name, mut random) =
        (CReader::build(&project, true), VariantName::new("a").with("VALUE", 2), fastrand::Rng::with_seed(1));
    let originals = ["", "--zstd"].map(|flags| {
        (project.run(&format!("pack {flags}")).success(), fs_err::read(project.out("spirv.pack")).unwrap()).1
    });
    let mut outcomes = [0; 2];
    for batch in 0..crate::rounds(4) {
        let whole = &originals[batch % 2];
        let index_at = u32::from_le_bytes(*whole[16..].first_chunk().unwrap()) as usize;
        let places = Vec::from_iter((16..64).chain(index_at..whole.len()).step_by(4));
        let forge = |number: usize| {
            let mut bytes = whole.clone();
            for _ in 0..random.usize(1..4) {
                let (at, index_size) = (places[random.usize(..places.len())], (whole.len() - index_at) as u32);
                let word = [random.u32(..8), random.u32(..index_size + 8), u32::MAX - random.u32(..32), random.u32(..)]
                    [random.usize(..4)];
                bytes[at..at + 4].copy_from_slice(&word.to_le_bytes());
            }
            let checksum = crc32fast::hash(&[&bytes[16..64], &bytes[index_at..]].concat());
            bytes[12..16].copy_from_slice(&checksum.to_le_bytes());
            fs_err::write(project.scratch(&number.to_string()), &bytes).unwrap();
            outcomes[usize::from(Pack::from_bytes(bytes).and_then(|pack| pack.get(&name)).is_ok())] += 1;
            project.scratch(&number.to_string())
        };
        let paths: Vec<_> = (0..1000).map(forge).collect();
        assert_eq!(c.get(&name, &paths).len(), paths.len());
    }
    assert!(outcomes[0] > 0 && outcomes[1] > 0, "{outcomes:?}");
}
