//! Input that is too large, endless or hostile.

use std::process::Command;

use shaderd_client::daemon::over_tcp;
use shaderd_client::proto::{
    self, BuildRequest, GetStatusRequest, GetUsageRequest, GlslcRequest, ManageCacheRequest, ReadBlobRequest,
    StopRequest, ToolPaths, VariantName, VariantRequest, WatchRequest,
};
use shaderd_tests::{Lines, Project, Run, compiled, files_under, tools, wait_until};
use tonic::Code;

use crate::bindings::{run_c, run_rust};
use crate::{block_on, one_shader, storing, two_shaders};

/// A build in which no process may take 20 s of a core or 2 GiB: the kernel kills one that does.
fn capped(project: &Project) -> Run {
    let mut shell = Command::new("sh");
    shell
        .args(["-c", "ulimit -t 20; ulimit -d 2097152; exec \"$0\" build --no-daemon --message-format gcc"])
        .arg(tools::shaderd());
    let run = Run::of(project.as_engine(&mut shell).current_dir(&project.root));
    assert!(
        matches!(run.code, Some(0..=2)) && !run.stderr.contains("crashed") && !run.stderr.contains("panicked"),
        "{:.2000}",
        format!("{run:?}")
    );
    run
}

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|number| line(number) + "\n").collect()
}

fn including(header: &str) -> String {
    storing("1").replace("layout", &format!("#include \"{header}\"\nlayout"))
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs a POSIX shell")]
fn each_default_limit_is_refused_by_name() {
    let project = one_shader("", "1");
    std::fs::File::options().append(true).open(project.path("a.comp")).unwrap().set_len(1 << 40).unwrap();
    capped(&project).fails(1, &["larger than 16 MiB", "limits.source_mib"]);

    project.write("a.comp", including("0.h"));
    (0..64).for_each(|depth| project.write(&format!("{depth}.h"), format!("#include \"{}.h\"\n", depth + 1)));
    project.write("64.h", "");
    capped(&project).fails(1, &["more than 64 deep", "limits.include_depth"]);
    project.write("63.h", "");
    capped(&project).success();

    let axes = lines(200, |axis| format!("A{axis} = [0, 1]"));
    capped(&one_shader(&format!("[shader.axes]\n{axes}"), "1")).fails(2, &["the limit is 1000000", "limits.variants"]);

    let writer = "compiler = 'big'\n[targets.t]\nformat = 'binary'\n[compilers.big]\nprogram = 'sh'\nargs = ['-c', 'truncate -s 1T $0', '{output}', '{source}', '{depfile}']";
    capped(&one_shader(writer, "1")).fails(1, &["larger than 256 MiB", "limits.artifact_mib"]);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs a POSIX shell")]
fn macro_and_include_bombs_are_refused_by_name() {
    let chain = lines(60, |level| format!("#define M{} M{level} M{level}", level + 1));
    let nested = format!("{}1{}", "TWICE(".repeat(60), ")".repeat(60));
    for (settings, body) in
        [("", "M60"), ("", &nested), ("debug = true", "M60"), ("language = 'hlsl'\nstage = 'compute'", &nested)]
    {
        let project = one_shader(settings, "1");
        project.write("a.comp", format!("#version 450\n{chain}#define TWICE(x) x + x\nvoid main() {{ {body}; }}\n"));
        capped(&project).fails(1, &["limits.macro_tokens"]);
    }
    for settings in ["", "debug = true"] {
        let project = one_shader(settings, "1");
        project.write("a.comp", including("0.h"));
        (0..50).for_each(|depth| {
            project.write(&format!("{depth}.h"), format!("#include \"{}.h\"\n", depth + 1).repeat(2))
        });
        project.write("50.h", "");
        capped(&project).fails(1, &["limits.includes"]);
    }
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs a FIFO and a POSIX shell")]
fn a_fifo_or_a_device_is_refused_wherever_a_file_is_read() {
    let project = one_shader("", "1");
    Run::of(Command::new("mkfifo").arg(project.path("fifo"))).success();
    for special in ["fifo", "/dev/zero", "/dev/null"] {
        project.write("a.comp", including(special));
        capped(&project).fails(1, &["not a regular file"]);
        project.write(
            "a.slang",
            format!("#include \"{special}\"\n[shader(\"compute\")] [numthreads(1, 1, 1)] void run() {{}}"),
        );
        project.write("other.toml", "[[shader]]\nsource = 'a.slang'");
        project.run("build --manifest other.toml").fails(1, &["not a regular file"]);
        project.run(&format!("glslc -fshader-stage=comp {special}")).fails(1, &["not a regular file"]);
        project.run(&format!("build --manifest {special}")).fails(2, &["not a regular file"]);
    }
    project.run("build --usage /dev/zero").fails(2, &["larger than 512 MiB"]);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs a POSIX shell")]
fn sources_that_could_make_a_scan_quadratic_end_quickly() {
    let count = 100_000;
    let overloads =
        lines(count / 10, |number| format!("struct S{number} {{ int a; }}; int f(S{number} s) {{ return 1; }}"));
    for (file, text, code) in [
        ("a.comp", format!("{}#if 0\n{}\n#endif\n", storing("1"), "\"\"".repeat(10 * count)), 0),
        ("a.comp", storing("1") + &overloads, 0),
        (
            "a.comp",
            format!("{}void dead() {{\n{}}}\n", storing("1"), lines(count, |number| format!("int v{number};"))),
            0,
        ),
        ("a.comp", storing("1") + &lines(count, |number| format!("#define A{number} 1\n#undef A{number}")), 0),
        ("a.comp", format!("#version 450\n#define F(x) x\n{}", "F(".repeat(count)), 1),
        ("a.slang", format!("[numthreads(1, 1, 1)] {}", "a < ".repeat(10 * count)), 2),
        ("a.slang", lines(count, |number| format!("[numthreads(1, 1, 1)] void f{number}() {{}}")), 2),
        ("a.wgsl", format!("@if(A) {}", "@elif(B) ".repeat(10 * count)), 2),
    ] {
        let project = Project::new(&format!("--- shaderd.toml\n[[shader]]\nsource = '{file}'"));
        project.write(file, &text);
        assert_eq!(capped(&project).code, Some(code), "{text:.200}");
    }
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs a POSIX shell")]
fn hostile_manifests_are_refused() {
    let long = "x".repeat(1 << 20);
    for (manifest, cause) in [
        (format!("[project]\ninclude = {}", "[".repeat(100_000)), "error: "),
        (format!("[[shader]]\nsource = '{}a{}'", "{".repeat(2000), "}".repeat(2000)), "error: "),
        (format!("[[shader]]\nsource = '{}'", "{a,".repeat(100_000)), "longer than 4096 bytes"),
        (format!("[targets.{long}]\n[[shader]]\nsource = 'a.comp'\ntargets = ['y{long}']"), "unknown target"),
        (
            format!("[[shader]]\nsource = 'a.comp'\n[shader.axes]\n{}", lines(2000, |axis| format!("A{axis} = [0]"))),
            "1024",
        ),
    ] {
        let project = one_shader("", "1");
        project.write("shaderd.toml", manifest);
        let run = capped(&project);
        assert!(run.code == Some(2) && run.stderr.contains(cause), "{:.500}", run.stderr);
    }
}

#[test]
fn a_source_that_a_glob_cannot_read_is_an_error_and_not_passed_over() {
    let project = Project::new(
        "--- shaderd.toml\n[[shader]]\nsource = 'shaders/*'\n--- shaders/a.wgsl\n@compute @workgroup_size(1) fn run() {}",
    );
    project.write("shaders/picture.png", [0; 9]);
    project.build(compiled(1).changed(1));
    // Windows and macOS have no such names.
    #[cfg(target_os = "linux")]
    {
        let name: &std::ffi::OsStr = std::os::unix::ffi::OsStrExt::from_bytes(b"caf\xe9.comp");
        fs_err::write(project.path("shaders").join(name), storing("1")).unwrap();
        project.run("build").fails(0, &["1 variant", "its name is not UTF-8"]);
    }
    project.write(
        "shaders/a.wgsl",
        project.read("shaders/a.wgsl").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>(),
    );
    project.run("build").fails(2, &["`shaders/a.wgsl`", "UTF-16 with no BOM"]);
    assert_eq!(project.index().len(), 1);
}

const HOSTILE: [&str; 12] = [
    "../../up",
    "/tmp/rooted",
    "a/../../..",
    "$(touch pwned)",
    "`touch pwned`; touch pwned",
    "\"; fn injected() {} \"",
    "*/ int injected; //",
    "\"??/ \\\\\"",
    "</style><script>injected()</script>",
    "self",
    "1\u{202e}é",
    "NULL",
];

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs a C compiler")]
fn no_name_or_value_leaves_the_output_folder_or_becomes_code() {
    let quoted = |text: &str| serde_json::to_string(text).unwrap();
    let mut manifest = format!("[axes]\nV = {}\n", serde_json::to_string(&HOSTILE).unwrap());
    for (number, text) in HOSTILE.iter().enumerate() {
        let (name, target) = (quoted(&text.replace(['{', '}'], "")), quoted(text));
        let output = if number % 2 == 0 { "output = '{V}/{name}/{target}.{permutation}'" } else { "" };
        manifest += &format!(
            "[targets.{target}]\n[[shader]]\nname = {name}\nsource = 'a.comp'\ntargets = [{target}]\nshared_axes = ['V']\n{output}\n"
        );
    }
    let project = one_shader("", "1");
    project.write("shaderd.toml", manifest);
    project.write("a.comp", "#version 450\nlayout(binding = 0) buffer Self { int self, fn, NULL, linux, uint8_t, _pad4, a_, _a, a; } crate;\nvoid main() {}\n");
    let outside =
        || {
            Vec::from_iter(files_under(&project.scratch("")).into_keys().filter(|path| {
                !["cache/", "data/", "project/build/shaders/"].iter().any(|ours| path.starts_with(ours))
            }))
        };
    let before = outside();
    ["build", "pack", "report"].into_iter().for_each(|command| _ = project.run(command).success());
    assert_eq!((outside(), project.index().len()), (before, HOSTILE.len() * HOSTILE.len()));
    assert!(!project.read("build/shaders/report.html").contains("<script"));

    let values: String = HOSTILE.iter().map(|text| format!("V={text}\n")).collect();
    let (rust, c) = (
        project.run("bindings --lang rust").success().text(),
        "for (int v = 0; v < 12; v++) { const char* s[1]; up_Key k = {(up_V)v}; up_permutation(k, s); puts(s[0]); }",
    );
    let variants = rust
        .split_once("#[default]")
        .unwrap()
        .1
        .split_once('}')
        .unwrap()
        .0
        .split(',')
        .filter(|name| !name.trim().is_empty());
    let prints: String = variants
        .map(|name| format!("println!(\"V={{}}\", up::Key {{ v: up::V::{name} }}.permutation()[0].1);"))
        .collect();
    assert_eq!([run_rust(&project, &prints), run_c(&project, c)], [values.as_str(); 2]);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs make")]
fn an_outside_compiler_gets_hostile_text_as_arguments_and_a_depfile_refuses_it() {
    let compiler = "compiler = 'glslc'\ndefines = { V = '1 /* $(touch pwned) `touch pwned`; touch pwned */' }\n\
        [compilers.glslc]\nprogram = 'glslc'\nargs = ['-D{define}', '-MD', '-MF', '{depfile}', '{source}', '-o', '{output}']";
    let project = one_shader(compiler, "V");
    Run::of(project.command("build").env("PATH", tools::prefix().join("bin"))).success();
    for header in ["x;touch pwned", "X!=touch pwned"] {
        project.write("shaderd.toml", "[[shader]]\nsource = 'a.comp'");
        project.write(header, "");
        project.write("a.comp", including(header));
        project.run("build --depfile list.d").fails(2, &["a depfile can't name"]);
        project.run("glslc -M a.comp").fails(1, &["a depfile can't name"]);
    }
    project.write("$(shell touch pwned).h", "");
    project.write("a.comp", including("$(shell touch pwned).h"));
    project.run("build --depfile list.d").success();
    Run::of(Command::new("make").args(["-f", "list.d"]).current_dir(&project.root)).success();
    assert!(!project.path("pwned").exists());
}

#[test]
fn a_client_over_tcp_can_open_no_project_read_no_file_and_run_nothing() {
    let (project, other) = (two_shaders(), one_shader("", "1"));
    let _daemon = Lines::spawn(&mut project.command("daemon run --listen 127.0.0.1:0"));
    wait_until("it listens", || (project.run("daemon status").code == Some(0)).then_some(()));
    project.build(compiled(2).changed(2));
    let private = Run::of(project.command("glslc -o -").arg(other.path("a.comp"))).success().stdout;
    let address = project.status()["listen"].as_str().unwrap().to_owned();
    block_on(async {
        let mut guest = over_tcp(&address, None).await.unwrap();
        let directory = other.root.display().to_string();
        let denied = [
            guest
                .glslc(GlslcRequest { directory, arguments: vec!["-E".into(), "a.comp".into()], ..Default::default() })
                .await
                .map(drop),
            guest.build(BuildRequest::default()).await.map(drop),
            guest.watch(WatchRequest::default()).await.map(drop),
            guest.explain(VariantRequest::default()).await.map(drop),
            guest.get_usage(GetUsageRequest::default()).await.map(drop),
            guest.get_status(GetStatusRequest {}).await.map(drop),
            guest.manage_cache(ManageCacheRequest::default()).await.map(drop),
            guest.stop(StopRequest::default()).await.map(drop),
        ];
        assert_eq!(denied.map(|result| result.unwrap_err().code()), [Code::PermissionDenied; 8]);

        let (source, open) = (other.path("a.comp").display().to_string(), proto::Project::default);
        for (project, variant, code) in [
            (
                proto::Project { manifest: other.path("shaderd.toml").display().to_string(), ..open() },
                VariantName::new("a"),
                Code::NotFound,
            ),
            (
                proto::Project { tools: Some(ToolPaths::default()), ..open() },
                VariantName::new("a"),
                Code::InvalidArgument,
            ),
            (
                proto::Project { defines: vec!["VALUE=2".into()], ..open() },
                VariantName::new("a"),
                Code::InvalidArgument,
            ),
            (open(), VariantName::new(&source), Code::NotFound),
            (open(), VariantName::new("a").with("VALUE", format!("1\n#include \"{source}\"")), Code::NotFound),
        ] {
            let request = VariantRequest { project: Some(project), variant: Some(variant) };
            assert_eq!(
                [
                    guest.get_variant(request.clone()).await.unwrap_err().code(),
                    guest.get_layout(request).await.unwrap_err().code()
                ],
                [code; 2]
            );
        }
        for (digest, code) in [(blake3::hash(&private).to_string(), Code::NotFound), (source, Code::InvalidArgument)] {
            let mut chunks = guest.read_blob(ReadBlobRequest { digest }).await.unwrap().into_inner();
            assert_eq!(chunks.message().await.unwrap_err().code(), code);
        }
    });
    assert_eq!(project.status()["projects"].as_array().unwrap().len(), 1);
}
