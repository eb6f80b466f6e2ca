//! Debug info for DXIL, in a file beside the artifact.

use std::collections::BTreeSet;

use shaderd_tests::{Project, Run, Server, compiled};

use super::{directly, project, storing};

const TARGET: &str = "format = 'dxil'\ndebug = true";

fn contains(bytes: &[u8], text: &str) -> bool {
    bytes.windows(text.len()).any(|window| window == text.as_bytes())
}

/// The PDBs in the output folder, which must be those that the index lists and the code names.
#[track_caller]
fn pdbs(project: &Project) -> BTreeSet<String> {
    let outputs = project.outputs();
    let mut listed = BTreeSet::new();
    for entry in project.index().iter().filter(|entry| entry["pdb"].is_string()) {
        let path = entry["pdb"].as_str().unwrap();
        assert!(contains(&outputs[entry["artifact"].as_str().unwrap()], path.strip_prefix("t/").unwrap()), "{entry}");
        assert!(outputs[path].starts_with(b"Microsoft C/C++ MSF 7.00"), "{path}");
        assert_eq!(entry["pdb_digest"], blake3::hash(&outputs[path]).to_string());
        listed.insert(path.to_owned());
    }
    assert_eq!(BTreeSet::from_iter(outputs.into_keys().filter(|path| path.ends_with(".pdb"))), listed);
    listed
}

#[test]
fn each_variant_has_its_own_under_the_name_in_its_code() {
    let project = storing(TARGET, "axes.UNUSED = [1, 2]");
    project.build(compiled(2).changed(2));
    let first = pdbs(&project);
    assert_eq!(first.len(), 2);

    project.edit("src/a.hlsl", "data[0]", "/* first */ data[0]");
    project.build(compiled(2).changed(2));
    let second = pdbs(&project);
    assert!(first.is_disjoint(&second));
    project.assert_outputs_are_clean();

    fs_err::remove_file(project.out(second.first().unwrap())).unwrap();
    project.build(compiled(0).changed(1));
    project.edit("src/a.hlsl", "/* first */ ", "");
    project.build_with("--no-daemon", compiled(0).changed(2));
    assert_eq!(pdbs(&project), first);
    project.build_with("--debug=false", compiled(1).changed(2));
    assert!(pdbs(&project).is_empty());
}

#[test]
fn the_code_is_what_dxc_gives_with_the_same_options() {
    let project = project(TARGET, "", "[shader(\"pixel\")] float4 main() : SV_Target { return 1; }");
    let options = "-T ps_6_0 -E main -Zi -Zss -Qsource_in_debug_module";
    let (ours, theirs) = (project.get("a"), directly(&project, "a.dxil", options));
    // The two hashes and the name differ, since they cover the command line.
    let program = |code: &[u8]| code[code.windows(4).rposition(|four| four == b"DXIL").unwrap()..].to_vec();
    assert!(ours.len() == theirs.len() && program(&ours) == program(&theirs));
    project.edit("shaderd.toml", "debug = true", "debug = true\nargs = ['-Zsb']");
    project.run("build").fails(1, &["`-Zsb`", "`debug` chooses the form of the PDB"]);
}

#[test]
fn the_entry_points_of_a_library_share_one_until_the_last_is_gone() {
    let source = "struct P { float x; };\n[shader(\"miss\")] void one(inout P p) { p.x = 1; }\n\
        [shader(\"miss\")] void two(inout P p) { p.x = 2; }";
    let project = project(TARGET, "entry = ['one', 'two']", source);
    project.build(compiled(2).changed(2));
    let shared = pdbs(&project);
    assert_eq!(shared.len(), 1);
    project.edit("shaderd.toml", ", 'two'", "");
    project.build(compiled(0));
    assert_eq!(pdbs(&project), shared);
}

#[test]
fn it_comes_from_the_team_cache_and_for_other_languages_too() {
    let server = Server::ours(|command| command);
    let build = |project: &Project| {
        Run::of(project.command("build --json --no-daemon").env("SHADERD_REMOTE_CACHE", &server.url)).success().json()
    };
    let first = storing(TARGET, "[[shader]]\nsource = 'b.comp'");
    first.write("b.comp", crate::storing("7"));
    let second = Project::copy_of(&first.root);
    assert_eq!((&build(&first)["compiled"], &build(&second)["compiled"]), (&2.into(), &0.into()));
    assert_eq!(pdbs(&second).len(), 2);
    assert!(first.outputs() == second.outputs());
}
