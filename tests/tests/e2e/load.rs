//! Both TCP servers, before clients that are many, silent or without a token.

use std::io::Read;
use std::net::TcpStream;
use std::time::Duration;

use bazel_remote_apis::build::bazel::remote::execution::v2::content_addressable_storage_client::ContentAddressableStorageClient;
use bazel_remote_apis::build::bazel::remote::execution::v2::{Digest, FindMissingBlobsRequest};
use bazel_remote_apis::google::bytestream::WriteRequest;
use bazel_remote_apis::google::bytestream::byte_stream_client::ByteStreamClient;
use shaderd_client::{Client, Config, VariantName};
use shaderd_tests::{Lines, Project, Server, compiled, memory, tools, wait_until};
use tokio_stream::StreamExt;
use tonic::Code;
use tonic::transport::Channel;

use crate::team::{TeamCounts, build};
use crate::{block_on, two_shaders};

fn connect_silently(address: &str, count: usize) -> Vec<TcpStream> {
    (0..count).map(|_| TcpStream::connect(address).unwrap()).collect()
}

fn is_closed_by_the_server(mut stream: &TcpStream) -> bool {
    stream.set_nonblocking(true).unwrap();
    !stream.read_to_end(&mut Vec::new()).is_err_and(|error| error.kind() == std::io::ErrorKind::WouldBlock)
}

async fn channel(server: &Server) -> Channel {
    Channel::from_shared(format!("http://{}", server.address())).unwrap().connect().await.unwrap()
}

/// Returns the daemon, and its address for engines.
fn listening_daemon(project: &Project, mut command: std::process::Command) -> (Lines, String) {
    command.args(["daemon", "run", "--listen", "127.0.0.1:0"]).env("SHADERD_TOKEN", "token");
    let daemon = Lines::spawn(project.as_engine(&mut command).stderr(std::process::Stdio::null()));
    wait_until("it listens", || (project.run("daemon status").code == Some(0)).then_some(()));
    (daemon, project.status()["listen"].as_str().unwrap().to_owned())
}

#[test]
fn silent_clients_make_room_for_one_with_a_token() {
    let server = Server::ours(|command| command.args(["--max-connections", "8"]).env("SHADERD_WRITE_TOKEN", "token"));
    let silent = connect_silently(server.address(), 12);
    let project = two_shaders();
    project.write("shaderd.toml", project.read("shaderd.toml") + "[remote]\ntimeout_seconds = 60\n");
    build(&project, &[("CACHE", &server.url), ("TOKEN", "token")], TeamCounts { compiled: 2, pulled: 0, warnings: 0 });
    assert!(silent.iter().filter(|stream| is_closed_by_the_server(stream)).count() > 12 - 8);
}

#[test]
fn both_servers_drop_a_silent_client_and_an_upload_that_stands_still() {
    let (server, project) = (Server::ours(|command| command), two_shaders());
    let (_daemon, address) = listening_daemon(&project, std::process::Command::new(tools::shaderd()));
    project.build(compiled(2).changed(2));
    let silent = [server.address(), &address].map(|address| TcpStream::connect(address).unwrap());
    block_on(async {
        let engine = Client::connect(Config::remote(&address, "", Some("token"))).await.unwrap();
        let mut subscription = engine.subscribe([VariantName::new("a")]);
        subscription.next().await.unwrap();

        let start = WriteRequest {
            resource_name: format!("uploads/u/blobs/blake3/{}/2", blake3::hash(&[0, 0])),
            data: vec![0],
            ..Default::default()
        };
        let upload = tokio_stream::once(start).chain(tokio_stream::pending());
        let ending = ByteStreamClient::new(channel(&server).await).write(upload).await.unwrap_err();
        assert!(std::error::Error::source(&ending).is_some(), "the server has answered: {ending}");
        wait_until("both are closed", || silent.iter().all(is_closed_by_the_server).then_some(()));

        // One that is only waiting for an edit stays.
        assert_eq!(project.status()["active_calls"], 1);
        project.edit("lib/value.glsl", "1", "5");
        assert_eq!(subscription.next().await.unwrap().changes.len(), 1);
    });
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs /proc")]
fn a_request_with_no_token_is_not_decoded() {
    let server = Server::ours(|command| command.env("SHADERD_READ_TOKEN", "token"));
    let peak = || memory(server.process.child.id(), "VmHWM");
    let before = peak();
    // It takes 4 MB on the wire, and 64 MB once it is decoded.
    let request = FindMissingBlobsRequest { blob_digests: vec![Digest::default(); 2_000_000], ..Default::default() };
    let refusal = block_on(async {
        ContentAddressableStorageClient::new(channel(&server).await).find_missing_blobs(request).await.unwrap_err()
    });
    assert_eq!(refusal.code(), Code::Unauthenticated);
    assert!(peak() - before < 16 << 20, "from {before} to {}", peak());
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs /proc and a POSIX shell")]
fn the_owner_gets_in_while_guests_would_take_every_descriptor() {
    let project = two_shaders();
    let mut shell = std::process::Command::new("sh");
    shell.args(["-c", "ulimit -n 300; exec \"$0\" \"$@\""]).arg(tools::shaderd());
    let (daemon, address) = listening_daemon(&project, shell);
    let _silent = connect_silently(&address, 300);
    project.build(compiled(2).changed(2));
    assert_eq!(project.daemon_pid(), daemon.child.id());

    // A server that spins never sleeps.
    let state = || fs_err::read_to_string(format!("/proc/{}/stat", daemon.child.id())).unwrap();
    wait_until("it sleeps", || state().contains(") S ").then_some(()));
    std::thread::sleep(Duration::from_millis(200));
    assert!(fs_err::read_dir(format!("/proc/{}/fd", daemon.child.id())).unwrap().count() < 150);
}

#[test]
fn a_crowd_beyond_the_cap_takes_turns_and_gets_no_wrong_blob() {
    let server = Server::ours(|command| command.args(["--max-connections", "6"]));
    let [hits, misses] = server.crowd(18, 3);
    assert!(hits > 0 && misses > 0, "{hits} {misses}");
}
