//! The ways in which servers ask a client to sign in, and that no secret is ever shown.

use shaderd_tests::{Front, Project, Reply, Run, Server, tools};
use tonic::Code;

use crate::team::{TeamCounts, build};
use crate::two_shaders;

const SECRET: &str = "open sesame";
/// With the user `Aladdin`, as in RFC 7617.
const ENCODED_LOGIN: &str = "QWxhZGRpbjpvcGVuIHNlc2FtZQ==";

fn asking_for(server: &Server, name: &'static str, value: String) -> Front {
    Front::new(server, move |_, headers| match headers.get(name) {
        Some(given) if *given == value => Reply::Pass,
        _ => Reply::Fail(Code::Unauthenticated, "sign in first"),
    })
}

#[test]
fn any_header_is_sent_from_a_variable_or_a_file() {
    let (server, project) = (Server::ours(|command| command), two_shaders());
    let front = asking_for(&server, "x-buildbuddy-api-key", "k=y:1".to_owned());
    let url = ("CACHE", front.url.as_str());
    build(&two_shaders(), &[url], TeamCounts { compiled: 2, pulled: 0, warnings: 1 });
    build(
        &two_shaders(),
        &[url, ("HEADERS", "x-buildbuddy-api-key=k=y:1")],
        TeamCounts { compiled: 2, pulled: 0, warnings: 0 },
    );
    project.write("headers é", "\u{feff}x-other: 1\r\n\r\nX-BuildBuddy-API-Key: k=y:1\r\n");
    build(&project, &[url, ("HEADERS_FILE", "headers é")], TeamCounts { compiled: 0, pulled: 2, warnings: 0 });
}

#[test]
fn a_login_is_sent_from_a_variable_a_file_or_the_address() {
    let (server, project) = (Server::ours(|command| command), two_shaders());
    let front = asking_for(&server, "authorization", format!("Basic {ENCODED_LOGIN}"));
    let url = ("CACHE", front.url.as_str());
    build(&two_shaders(), &[url, ("LOGIN", "Aladdin:wrong")], TeamCounts { compiled: 2, pulled: 0, warnings: 1 });
    build(
        &two_shaders(),
        &[url, ("LOGIN", "Aladdin:open sesame"), ("TOKEN", "unused")],
        TeamCounts { compiled: 2, pulled: 0, warnings: 0 },
    );
    // As PowerShell 5 writes it.
    project.write("login", Vec::from_iter("\u{feff}Aladdin:open sesame\r\n".encode_utf16().flat_map(u16::to_le_bytes)));
    build(&project, &[url, ("LOGIN_FILE", "login")], TeamCounts { compiled: 0, pulled: 2, warnings: 0 });
    build(
        &two_shaders(),
        &[("CACHE", &front.url.replace("//", "//Aladdin:open%20sesame@"))],
        TeamCounts { compiled: 0, pulled: 2, warnings: 0 },
    );
}

#[test]
fn no_message_or_log_shows_a_secret() {
    let server = Server::ours(|command| command);
    let front = Front::new(&server, |_, _| Reply::FailQuoting);
    let with_login = front.url.replace("//", &format!("//Aladdin:{SECRET}@"));
    let cases = [
        ("CACHE", with_login.clone()),
        ("CACHE", with_login.replace("grpc", "http")),
        ("CACHE", with_login.replace("grpc://", "")),
        ("EXECUTOR", with_login.clone()),
        ("TOKEN", SECRET.to_owned()),
        ("LOGIN", format!("Aladdin:{SECRET}")),
        ("HEADERS", format!("x-key={SECRET}")),
        ("HEADERS", SECRET.to_owned()),
    ];
    let project = two_shaders();
    let assert_is_hidden =
        |shown: &str| assert!(!shown.contains("sesame") && !shown.contains(ENCODED_LOGIN), "{shown}");
    for (index, (name, value)) in cases.iter().enumerate() {
        project.edit("src/b.comp", "data = ", &format!("data = {index} + 1 + "));
        for arguments in ["build --json", "glslc src/b.comp -o b.spv", "doctor"] {
            let mut command = project.command(arguments);
            let run =
                Run::of(command.env("SHADERD_REMOTE_CACHE", &front.url).env(format!("SHADERD_REMOTE_{name}"), value));
            let shown = run.text() + &run.stderr;
            assert!(arguments.starts_with("glslc") || shown.contains("127.0.0.1"), "{shown}");
            assert_is_hidden(&shown);
        }
    }
    for name in ["KEY_FILE", "TOKEN_FILE"] {
        let variable = format!("SHADERD_REMOTE_{name}");
        assert_is_hidden(&Run::of(project.command("build").env(&variable, SECRET)).fails(2, &[&variable]).stderr);
    }
    let log = fs_err::read_to_string(project.cache.join("run/daemon.log")).unwrap();
    assert!(log.contains("who is"), "{log}");
    assert_is_hidden(&log);

    for manifest in ["[remote]\ncach = 'URL'", "remote = 'URL'", "[remote]\ncache = 'URL", "[remote]\ncache = URL"] {
        project.write("shaderd.toml", manifest.replace("URL", &with_login));
        assert_is_hidden(&project.run("build").fails(2, &["shaderd.toml", "@127.0.0.1"]).stderr);
    }
    project.write("shaderd.toml", format!("[remote]\ntoken = '{SECRET}'"));
    assert_is_hidden(&project.run("build").fails(2, &["shaderd.toml:2", "SHADERD_REMOTE_TOKEN"]).stderr);
}

#[test]
fn a_clients_settings_can_be_logged() {
    let mut config = two_shaders().config();
    config.project.remote.as_mut().unwrap().token = Some(SECRET.to_owned());
    let shown = format!("{config:?} {:?}", shaderd_client::Config::remote("devkit:1", "game", Some(SECRET)));
    assert!(shown.contains("devkit") && !shown.contains(SECRET), "{shown}");
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs openssl")]
fn mutual_tls_lets_in_only_a_client_with_a_known_certificate() {
    let keys = Project::new("");
    for name in ["server", "client", "stranger"] {
        let request = format!(
            "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout {name}.key -out {name}.pem -subj /CN={name} \
             -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:false"
        );
        Run::of(tools::command("openssl").args(request.split(' ')).current_dir(&keys.root)).success();
    }
    for file in ["server.pem", "server.key", "client.pem", "client.key"] {
        keys.write(file, format!("\u{feff}{}", keys.read(file).replace('\n', "\r\n")));
    }
    let flags = ["--tls-cert", "server.pem", "--tls-key", "server.key", "--tls-client-ca", "client.pem"];
    let server = Server::ours(|command| command.args(flags).current_dir(&keys.root));
    let path = |name: &str| keys.path(name).display().to_string();
    let authority = path("server.pem");
    let trusting = [("CACHE", server.url.as_str()), ("CA_FILE", &authority)];
    let build_as = |name: &str, expected| {
        let (certificate, key) = (path(&format!("{name}.pem")), path(&format!("{name}.key")));
        build(&two_shaders(), &[trusting, [("CERT_FILE", &certificate), ("KEY_FILE", &key)]].concat(), expected);
    };
    build_as("client", TeamCounts { compiled: 2, pulled: 0, warnings: 0 });
    build_as("client", TeamCounts { compiled: 0, pulled: 2, warnings: 0 });
    build_as("stranger", TeamCounts { compiled: 2, pulled: 0, warnings: 1 });
    build(&two_shaders(), &trusting, TeamCounts { compiled: 2, pulled: 0, warnings: 1 });
    Run::of(
        two_shaders()
            .command("build")
            .env("SHADERD_REMOTE_CACHE", &server.url)
            .env("SHADERD_REMOTE_CERT_FILE", &authority),
    )
    .fails(2, &["both a certificate and its key"]);
}

#[test]
#[cfg_attr(windows, ignore = "Windows does not take `127.1` for an address")]
fn a_secret_leaves_the_machine_only_over_tls() {
    let server = Server::ours(|command| command);
    let front = Front::new(&server, |_, headers| match headers.contains_key("authorization") {
        true => Reply::Fail(Code::Unauthenticated, "the secret has come"),
        false => Reply::Pass,
    });
    // It leads to loopback, but only the system's resolver knows that.
    let unknown_host = front.url.replace("127.0.0.1", "127.1");
    let warning = |variables: &[(&str, &str)]| {
        build(&two_shaders(), variables, TeamCounts { compiled: 2, pulled: 0, warnings: 1 })["diagnostics"][0]["message"].to_string()
    };
    for remote in ["CACHE", "EXECUTOR"] {
        for secret in [("TOKEN", "hunter2"), ("LOGIN", "ci:hunter2"), ("HEADERS", "authorization=hunter2")] {
            let project = crate::with_variants(40);
            let summary = build(
                &project,
                &[(remote, &unknown_host), secret],
                TeamCounts { compiled: 40, pulled: 0, warnings: 1 },
            );
            assert!(summary.to_string().contains("SHADERD_REMOTE_INSECURE=1"), "{summary}");
        }
    }
    assert!(warning(&[("CACHE", &unknown_host.replace("//", "//ci:hunter2@"))]).contains("only sent over TLS"));
    assert!(
        warning(&[("CACHE", &unknown_host), ("TOKEN", "hunter2"), ("INSECURE", "no")]).contains("only sent over TLS")
    );
    assert_eq!(front.failures(), 0);
    assert!(
        warning(&[("CACHE", &unknown_host), ("TOKEN", "hunter2"), ("INSECURE", "1")]).contains("the secret has come")
    );
    build(&two_shaders(), &[("CACHE", &unknown_host)], TeamCounts { compiled: 2, pulled: 0, warnings: 0 });
}

#[test]
fn a_line_of_the_manifest_that_may_hold_a_secret_is_not_quoted() {
    let project = two_shaders();
    let manifest = project.read("shaderd.toml");
    for line in ["token = hunter2", "key: hunter2", "hunter2", "auth = \"hunter2", "headers = [\n\"a=hunter2\" \"b\"]"]
    {
        project.write("shaderd.toml", format!("{manifest}[remote]\n{line}\n"));
        let run = project.run("build --json").fails(2, &["shaderd.toml"]);
        assert!(!(run.text() + &run.stderr).contains("hunter2"), "{}", run.stderr);
    }
    project.write("shaderd.toml", format!("remote = {{ token = hunter2 }}\n{manifest}"));
    assert!(!project.run("build").fails(2, &[]).stderr.contains("hunter2"));
    project.write("shaderd.toml", format!("{manifest}[remote]\njobs = many\n"));
    project.run("build").fails(2, &["jobs = many"]);
}
