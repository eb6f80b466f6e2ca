//! Bazel as a client of `cache serve`. It is a long test, which first installs Bazel and its Java from conda-forge.

use std::path::{Path, PathBuf};
use std::process::Command;

use shaderd_tests::{Project, Run, Server, tools};

/// What Bazel 9 depends on. Empty modules stand in for them, so that it needs no network.
const MODULES: &str = "rules_license buildozer platforms zlib bazel_features protobuf rules_java rules_cc rules_python \
                       rules_shell apple_support rules_apple rules_swift abseil-cpp";

/// The large file is above the limit of a batch.
const WORKSPACE: &str = r#"
    --- BUILD
    load(":rules.bzl", "numbers")
    platform(name = "here")
    numbers(name = "small", count = 10)
    numbers(name = "large", count = 2000000)
    --- registry/empty
    "#;

const RULES: &str = r#"
def _numbers(ctx):
    out = ctx.actions.declare_file(ctx.label.name + ".txt")
    ctx.actions.run_shell(outputs = [out], command = "seq %d > %s" % (ctx.attr.count, out.path))
    return DefaultInfo(files = depset([out]))

numbers = rule(_numbers, attrs = {"count": attr.int()})
"#;

fn install() -> PathBuf {
    let prefix = tools::repository().join("target/bazel");
    if !prefix.join("bin/bazel").exists() {
        let arguments = "create --yes --quiet --override-channels --channel conda-forge bazel=9 --prefix";
        Run::of(Command::new("micromamba").args(arguments.split(' ')).arg(&prefix)).success();
    }
    prefix
}

/// Builds a new workspace, checks its files, and returns what Bazel printed.
fn build(bazel: &Path, server: &Server, flags: &[&str]) -> String {
    let workspace = Project::new(WORKSPACE);
    workspace.write("rules.bzl", RULES);
    let mut root_module = String::new();
    for name in MODULES.split_whitespace() {
        workspace.write(&format!("stubs/{name}/MODULE.bazel"), format!("module(name = '{name}')"));
        root_module += &format!("bazel_dep(name = '{name}')\n");
        root_module += &format!("local_path_override(module_name = '{name}', path = 'stubs/{name}')\n");
    }
    workspace.write("MODULE.bazel", root_module);

    // The script beside it would split an argument at its spaces.
    let mut command = Command::new(bazel.join("bin/bazel-real"));
    command.env("JAVA_HOME", bazel.join("lib/jvm")).current_dir(&workspace.root);
    command.arg("--batch").arg(format!("--output_user_root={}", bazel.join("share/bazel").display()));
    command.arg(format!("--output_base={}", workspace.scratch("base").display()));
    command.args(["--ignore_all_rc_files", "build", "//:small", "//:large", "--remote_download_all"]);
    command.args(["--host_platform=//:here", "--platforms=//:here", "--incompatible_autoload_externally="]);
    command.arg(format!("--registry=file://{}", workspace.path("registry").display()));
    let printed = Run::of(command.arg(format!("--remote_cache={}", server.url)).args(flags)).success().stderr;
    for (name, count) in [("small", 10), ("large", 2_000_000)] {
        let expected: String = (1..=count).map(|number| format!("{number}\n")).collect();
        assert!(workspace.read(&format!("bazel-bin/{name}.txt")) == expected, "{name}");
    }
    assert!(!printed.contains("Remote Cache:"), "{printed}");
    printed
}

#[test]
#[ignore = "a long test, which installs Bazel"]
fn bazel_stores_and_fetches_through_our_server() {
    let bazel = install();
    for compression in ["--noremote_cache_compression", "--remote_cache_compression"] {
        let server = Server::ours(|command| command.env("SHADERD_READ_TOKEN", "r").env("SHADERD_WRITE_TOKEN", "w"));
        let hits = |token: &str, uploads: &str| {
            let header = format!("--remote_header=authorization=Bearer {token}");
            build(&bazel, &server, &[compression, &header, uploads]).contains("2 remote cache hit")
        };
        assert!(!hits("w", "--remote_upload_local_results"));
        assert!(hits("r", "--noremote_upload_local_results"));
    }
}
