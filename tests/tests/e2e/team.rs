//! The team cache, on our server and on a third party's.

use std::io::{Read, Write};
use std::sync::atomic::Ordering;
use std::time::Duration;

use serde_json::Value;
use shaderd_tests::{Project, Proxy, Run, Server, Signal, compiled, files_under, signal, tools, wait_until};

use crate::{one_shader, storing, two_shaders};

#[derive(Debug, PartialEq)]
pub struct TeamCounts {
    pub compiled: u64,
    pub pulled: u64,
    pub warnings: u64,
}

/// Builds in one process, and checks its counts.
#[track_caller]
pub fn build(project: &Project, variables: &[(&str, &str)], expected: TeamCounts) -> Value {
    let variables = variables.iter().map(|(name, value)| (format!("SHADERD_REMOTE_{name}"), value));
    let summary = Run::of(project.command("build --json --no-daemon").envs(variables)).success().json();
    let [compiled, pulled] = ["compiled", "remote_hits"].map(|key| summary[key].as_u64().unwrap());
    let warnings = summary["diagnostics"].as_array().unwrap().len() as u64;
    assert_eq!(TeamCounts { compiled, pulled, warnings }, expected, "{summary}");
    summary
}

/// One shader for each way of being keyed, and one whose artifact needs ByteStream.
pub fn mixed() -> Project {
    let project = two_shaders();
    project.add(
        r#"--- src/c.slang
        import first;
        RWStructuredBuffer<int> data;
        [numthreads(1, 1, 1)] void main() { data[0] = FIRST; }
        --- lib/first.slang
        import second;
        public static const int FIRST = SECOND;
        --- lib/second.slang
        public static const int SECOND = 2;"#,
    );
    let mut random = fastrand::Rng::with_seed(1);
    let noise: String =
        (0..55_000).map(|_| format!("// {}\n", String::from_iter((0..99).map(|_| random.alphanumeric())))).collect();
    project.write("large.comp", storing("VALUE").replace("layout", "#include \"outer.glsl\"\nlayout") + &noise);
    let more =
        "[[shader]]\nsource = 'src/c.slang'\n[[shader]]\nsource = 'large.comp'\ndebug = true\noptimize = 'none'\n";
    project.write("shaderd.toml", project.read("shaderd.toml") + more);
    project
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs buildbox")]
fn what_one_checkout_compiled_no_other_compiles_on_either_server() {
    for server in [Server::ours(|command| command), Server::buildbox(None)] {
        let (first, remote) = (mixed(), [("CACHE", server.url.as_str())]);
        build(&first, &remote, TeamCounts { compiled: 4, pulled: 0, warnings: 0 });
        let branch = Project::copy_of(&first.root);
        branch.edit("lib/value.glsl", "1", "5");
        branch.edit("lib/second.slang", "2", "5");
        build(&branch, &remote, TeamCounts { compiled: 3, pulled: 1, warnings: 0 });

        for original in [&first, &branch] {
            let teammate = Project::copy_of(&original.root);
            build(&teammate, &remote, TeamCounts { compiled: 0, pulled: 4, warnings: 0 });
            assert!(teammate.outputs() == original.outputs());
        }
    }
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs buildbox")]
fn a_third_party_client_stores_and_fetches_through_our_server() {
    let (server, project) = (Server::ours(|command| command), mixed());
    build(
        &project,
        &[("CACHE", &Server::buildbox(Some(&server.url)).url)],
        TeamCounts { compiled: 4, pulled: 0, warnings: 0 },
    );
    build(
        &Project::copy_of(&project.root),
        &[("CACHE", &Server::buildbox(Some(&server.url)).url)],
        TeamCounts { compiled: 0, pulled: 4, warnings: 0 },
    );
    build(
        &Project::copy_of(&project.root),
        &[("CACHE", &server.url)],
        TeamCounts { compiled: 0, pulled: 4, warnings: 0 },
    );
}

#[test]
fn a_daemon_uploads_in_the_background_even_what_it_already_had() {
    let (server, project) = (Server::ours(|command| command), two_shaders());
    project.build(compiled(2).changed(2));
    project.write("shaderd.toml", project.read("shaderd.toml") + &format!("[remote]\ncache = '{}'\n", server.url));
    project.build(compiled(0));
    let reader = || {
        Run::of(
            Project::copy_of(&project.root).command("build --json --no-daemon").env("SHADERD_REMOTE_READ_ONLY", "1"),
        )
        .json()
    };
    wait_until("a reader gets both", || (reader()["remote_hits"] == 2).then_some(()));
}

#[test]
fn tokens_and_read_only_mode() {
    let server = Server::ours(|command| command.env("SHADERD_READ_TOKEN", "r").env("SHADERD_WRITE_TOKEN", "w"));
    let (url, fresh) = (("CACHE", server.url.as_str()), two_shaders);
    let stored = || files_under(&server.folder.path().join("served/v1/blobs")).len();
    build(&fresh(), &[url], TeamCounts { compiled: 2, pulled: 0, warnings: 1 });
    build(&fresh(), &[url, ("TOKEN", "r")], TeamCounts { compiled: 2, pulled: 0, warnings: 0 });
    build(&fresh(), &[url, ("TOKEN", "w"), ("READ_ONLY", "1")], TeamCounts { compiled: 2, pulled: 0, warnings: 0 });
    assert_eq!(stored(), 0);

    build(&fresh(), &[url, ("TOKEN", "w")], TeamCounts { compiled: 2, pulled: 0, warnings: 0 });
    build(&fresh(), &[url, ("TOKEN", "r")], TeamCounts { compiled: 0, pulled: 2, warnings: 0 });
    let refused = build(&fresh(), &[url, ("TOKEN", "wrong")], TeamCounts { compiled: 2, pulled: 0, warnings: 1 });
    assert!(refused["diagnostics"][0]["message"].as_str().unwrap().contains("the token is missing or wrong"));
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs grpcurl")]
fn every_call_checks_its_token_and_every_upload_its_digest() {
    let server = Server::ours(|command| command.env("SHADERD_READ_TOKEN", "r").env("SHADERD_WRITE_TOKEN", "w"));
    let call = |token: &str, method: &str, request: &str| {
        let (protos, mut grpcurl) = (tools::prefix().join("unpacked/buildstream/_protos"), tools::command("grpcurl"));
        grpcurl
            .arg("-import-path")
            .arg(protos)
            .args(["-proto", "build/bazel/remote/execution/v2/remote_execution.proto"]);
        grpcurl.args([
            "-proto",
            "google/bytestream/bytestream.proto",
            "-plaintext",
            "-H",
            &format!("authorization: Bearer {token}"),
        ]);
        let method = if method.starts_with("Byte") { "google.bytestream." } else { "build.bazel.remote.execution.v2." }
            .to_owned()
            + method;
        let run = Run::of(grpcurl.args(["-d", request, server.address(), &method]));
        run.text() + &run.stderr
    };
    for method in [
        "ActionCache/GetActionResult",
        "ContentAddressableStorage/FindMissingBlobs",
        "ContentAddressableStorage/BatchReadBlobs",
        "ByteStream/Read",
    ] {
        assert!(call("wrong", method, "{}").contains("Unauthenticated"), "{method}");
    }
    for method in ["ActionCache/UpdateActionResult", "ContentAddressableStorage/BatchUpdateBlobs", "ByteStream/Write"] {
        assert!(call("r", method, "{}").contains("PermissionDenied"), "{method}");
    }
    let hash = blake3::hash(b"abc");
    let write = |data| {
        call(
            "w",
            "ByteStream/Write",
            &format!(
                r#"{{"resource_name": "uploads/u/blobs/blake3/{hash}/3", "data": "{data}", "finish_write": true}}"#
            ),
        )
    };
    let read = || call("r", "ByteStream/Read", &format!(r#"{{"resource_name": "blobs/blake3/{hash}/3"}}"#));
    assert!(
        write("eHl6").contains("does not match its digest")
            && write("YWJjZA==").contains("longer than")
            && read().contains("NotFound")
    );
    assert!(write("YWJj").contains("committedSize") && read().contains("YWJj"));

    // 4,170,000 zero bytes: a batch just under 4 MiB.
    let digest = format!(r#"{{"hash": "{}", "size_bytes": 4170000}}"#, blake3::hash(&vec![0; 4_170_000]));
    let request = format!(r#"{{"digest_function": "BLAKE3", "digests": [{digest}]}}"#);
    let project = Project::new("");
    project.write(
        "batch",
        format!(
            r#"{{"digest_function": "BLAKE3", "requests": [{{"digest": {digest}, "data": "{}"}}]}}"#,
            "A".repeat(5_560_000)
        ),
    );
    let mut upload = tools::command("grpcurl");
    upload
        .arg("-import-path")
        .arg(tools::prefix().join("unpacked/buildstream/_protos"))
        .args(["-proto", "build/bazel/remote/execution/v2/remote_execution.proto"]);
    upload.args([
        "-plaintext",
        "-H",
        "authorization: Bearer w",
        "-d",
        "@",
        server.address(),
        "build.bazel.remote.execution.v2.ContentAddressableStorage/BatchUpdateBlobs",
    ]);
    assert!(upload.stdin(std::fs::File::open(project.path("batch")).unwrap()).output().unwrap().status.success());
    assert!(call("r", "ContentAddressableStorage/BatchReadBlobs", &request).len() > 5_560_000);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs openssl and signals")]
fn tls_metrics_health_and_a_clean_stop() {
    let project = two_shaders();
    let request = "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=test -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:false";
    Run::of(tools::command("openssl").args(request.split(' ')).current_dir(&project.root)).success();
    let secure = Server::ours(|command| {
        command.args(["--tls-cert", "cert.pem", "--tls-key", "key.pem"]).current_dir(&project.root)
    });
    build(
        &Project::copy_of(&project.root),
        &[("CACHE", &secure.url)],
        TeamCounts { compiled: 2, pulled: 0, warnings: 1 },
    );
    project.write("shaderd.toml", project.read("shaderd.toml") + "[remote]\nca = 'cert.pem'\n");
    build(&project, &[("CACHE", &secure.url)], TeamCounts { compiled: 2, pulled: 0, warnings: 0 });
    build(
        &Project::copy_of(&project.root),
        &[("CACHE", &secure.url)],
        TeamCounts { compiled: 0, pulled: 2, warnings: 0 },
    );

    let mut server = Server::ours(|command| command);
    build(&two_shaders(), &[("CACHE", &server.url)], TeamCounts { compiled: 2, pulled: 0, warnings: 0 });
    let page = |path: &str| {
        let (mut stream, mut page) = (std::net::TcpStream::connect(server.address()).unwrap(), String::new());
        write!(stream, "GET {path} HTTP/1.1\r\nHost: test\r\nConnection: close\r\n\r\n").unwrap();
        stream.read_to_string(&mut page).map(|_| page).unwrap()
    };
    assert!(
        page("/metrics").contains("\nshaderd_cache_misses_total 2\n") && page("/healthz").starts_with("HTTP/1.1 200")
    );
    signal(server.process.child.id(), Signal::Terminate);
    assert!(server.process.child.wait().unwrap().success());
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs buildbox")]
fn a_remote_that_is_down_silent_or_damaged_gives_one_warning() {
    let (server, project) = (Server::buildbox(None), two_shaders());
    project.write("shaderd.toml", project.read("shaderd.toml") + "[remote]\ntimeout_seconds = 2\n");
    let (proxy, fresh) = (Proxy::new(&server, Duration::ZERO), || Project::copy_of(&project.root));
    build(&project, &[("CACHE", &proxy.url)], TeamCounts { compiled: 2, pulled: 0, warnings: 0 });
    proxy.is_silent.store(true, Ordering::Relaxed);
    build(&fresh(), &[("CACHE", &proxy.url)], TeamCounts { compiled: 2, pulled: 0, warnings: 1 });

    // This server does not check what it serves.
    let code = &project.outputs()["spirv/a.spv"];
    let (path, _) = files_under(server.folder.path()).into_iter().find(|(_, bytes)| bytes == code).unwrap();
    std::fs::remove_file(server.folder.path().join(&path)).unwrap();
    std::fs::write(server.folder.path().join(&path), vec![0; code.len()]).unwrap();
    let misled = fresh();
    build(&misled, &[("CACHE", &server.url)], TeamCounts { compiled: 1, pulled: 1, warnings: 1 });
    assert!(misled.outputs() == project.outputs());

    drop(server);
    proxy.is_silent.store(false, Ordering::Relaxed);
    build(&fresh(), &[("CACHE", &proxy.url)], TeamCounts { compiled: 2, pulled: 0, warnings: 1 });
}

#[test]
fn a_team_cache_that_stops_in_mid_build_gives_one_warning_and_is_tried_again_later() {
    let server = Server::ours(|command| command);
    let proxy = Proxy::new(&server, Duration::ZERO);
    let project = one_shader(
        &format!("axes.N = {:?}\n[remote]\ncache = '{}'\ntimeout_seconds = 1", Vec::from_iter(0..300), proxy.url),
        "N",
    );
    let running = project.spawn("build --json --no-daemon -j 1");
    wait_until("it is compiling", || project.out("spirv").exists().then_some(()));
    proxy.is_silent.store(true, Ordering::Relaxed);
    let summary = running.next_json();
    assert_eq!((&summary["compiled"], summary["diagnostics"].as_array().unwrap().len()), (&300.into(), 1), "{summary}");
    drop(running);

    let mut edits = 1000..;
    let mut warnings = || {
        project.write("a.comp", storing(&edits.next().unwrap().to_string()));
        project.run("build --json").success().json()["diagnostics"].as_array().unwrap().len()
    };
    assert_eq!(warnings(), 1);
    proxy.is_silent.store(false, Ordering::Relaxed);
    wait_until("the daemon uses it again", || {
        std::thread::sleep(Duration::from_secs(1));
        (warnings() == 0).then_some(())
    });
}

#[test]
fn a_crowd_gets_no_wrong_blob_while_eviction_runs() {
    let server = Server::ours(|command| command.args(["--cache-size", "8MiB"]));
    let [hits, misses] = server.crowd(12, 6);
    assert!(hits > 0 && misses > 0, "{hits} {misses}");
    let size = || files_under(&server.folder.path().join("served/v1/blobs")).values().map(Vec::len).sum::<usize>();
    wait_until("the store fits", || (size() <= 8 << 20).then_some(()));
}
