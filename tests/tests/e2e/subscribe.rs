use std::time::Duration;

use shaderd_client::daemon::{Launcher, over_tcp};
use shaderd_client::proto::{self, BuildRequest, ReadBlobRequest, StopRequest, SubscribeRequest};
use shaderd_client::{Client, Config, Error, Reloader, Subscription, Update, VariantName};
use shaderd_tests::{Lines, Project, Signal, compiled, signal, tools, wait_until};
use tonic::Code;

use crate::{block_on, one_shader, storing, two_shaders};

async fn subscribe(config: Config, shaders: &[&str]) -> Subscription {
    let mut subscription =
        Client::connect(config).await.unwrap().subscribe(shaders.iter().map(|name| VariantName::new(*name)));
    let first = subscription.next().await.unwrap();
    assert!(first.changes.len() == shaders.len() && first.changes.iter().all(|change| change.layout_changed));
    subscription
}

fn changes(update: &Update) -> Vec<(u32, bool)> {
    update.changes.iter().map(|change| (change.id, change.layout_changed)).collect()
}

#[test]
fn only_what_changed_is_sent_and_a_failure_keeps_the_last_good_code() {
    let project = two_shaders();
    block_on(async {
        let mut subscription = subscribe(project.config(), &["a", "b"]).await;
        project.edit("src/b.comp", "void", "// A comment sends nothing.\nvoid");
        project.edit("lib/value.glsl", "1", "5");
        let update = subscription.next().await.unwrap();
        assert_eq!((update.generation, changes(&update)), (2, vec![(0, false)]));
        assert_eq!(update.changes[0].shader.code, project.get("a"));

        project.edit("lib/value.glsl", "5", "oops");
        let update = subscription.next().await.unwrap();
        assert_eq!((changes(&update), &update.failed[..], update.diagnostics[0].line), (vec![], &[0][..], 4));
        project.edit("lib/value.glsl", "oops", "5");
        let update = subscription.next().await.unwrap();
        assert!(update.changes.is_empty() && update.failed.is_empty() && update.diagnostics.is_empty());

        project.edit("src/b.comp", "binding = 0", "binding = 3");
        assert_eq!(changes(&subscription.next().await.unwrap()), [(1, true)]);
    });
}

#[test]
fn the_stages_of_a_program_arrive_together_or_not_at_all() {
    let project = Project::example("lit");
    block_on(async {
        let mut subscription = subscribe(project.config(), &["lit.vert", "lit.frag", "particles"]).await;
        project.edit("shaders/lib/scene.glsl", "3.14159265", "3.0");
        assert_eq!(changes(&subscription.next().await.unwrap()), [(0, false), (1, false)]);

        project.edit("shaders/lit.frag", "tonemap(light)", "oops");
        assert_eq!(subscription.next().await.unwrap().failed, [1]);
        project.edit("shaders/lit.vert", "GRID = 48", "GRID = 24");
        project.edit("shaders/particles.comp", "+= tick.seconds", "-= tick.seconds");
        assert_eq!(changes(&subscription.next().await.unwrap()), [(2, false)]);
        project.edit("shaders/lit.frag", "oops", "light");
        assert_eq!(changes(&subscription.next().await.unwrap()), [(0, false), (1, false)]);
    });
}

#[test]
fn a_client_is_brought_up_to_date_after_the_daemon_is_killed() {
    let project = two_shaders();
    block_on(async {
        let mut subscription = subscribe(project.config(), &["a", "b"]).await;
        signal(project.daemon_pid(), Signal::Kill);
        project.edit("src/b.comp", "= 2", "= 3");
        let update = subscription.next().await.unwrap();
        assert_eq!((update.generation, changes(&update)), (2, vec![(1, false)]));
    });
}

#[test]
fn a_name_that_is_unknown_fails_alone_until_it_exists() {
    let project = two_shaders();
    block_on(async {
        let mut subscription = subscribe(project.config(), &["a"]).await;
        assert_eq!(subscription.add(VariantName::new("c")), 1);
        let update = subscription.next().await.unwrap();
        assert_eq!((changes(&update), &update.failed[..]), (vec![], &[1][..]));
        assert_eq!(update.diagnostics[0].message, "unknown shader `c`");
        project.write("src/c.comp", storing("3"));
        assert_eq!(changes(&subscription.next().await.unwrap()), [(1, true)]);
    });
}

#[test]
fn rapid_saves_never_go_backwards_and_end_at_the_last() {
    let project = one_shader("", "0");
    let reloader = Reloader::open(project.config()).unwrap();
    reloader.subscribe([VariantName::new("a")]);
    let (mut generation, mut seen) = (0, 0);
    let mut poll = || {
        let update = reloader.poll()?;
        assert!(update.generation > std::mem::replace(&mut generation, update.generation));
        let binding = update.changes.first()?.shader.layout.bindings[0].binding;
        assert!(binding >= std::mem::replace(&mut seen, binding));
        Some(binding)
    };
    for binding in 1..=60 {
        poll();
        project.write("a.comp", storing("0").replace("binding = 0", &format!("binding = {binding}")));
        std::thread::sleep(Duration::from_millis(binding % 9));
    }
    wait_until("the last save arrives", || poll().filter(|binding| *binding == 60));
}

#[test]
fn a_stalled_client_delays_nobody_and_gets_no_backlog() {
    const SAVES: usize = 30;
    let project = one_shader("debug = true\noptimize = 'none'", "0");
    let save = |value: usize| {
        project.write("a.comp", storing(&value.to_string()) + &format!("// {}\n", "x".repeat(99)).repeat(8000))
    };
    block_on(async {
        let mut lively = subscribe(project.config(), &["a"]).await;
        let mut connection = Launcher::new(project.cache.clone(), tools::shaderd()).connect_or_start().await.unwrap();
        let subscriptions = vec![proto::Subscription { variant: Some(VariantName::new("a")), ..Default::default() }];
        let request = SubscribeRequest { project: Some(project.config().project), subscriptions, generation: 0 };
        let mut stalled = connection.subscribe(request).await.unwrap().into_inner();

        let mut latest = String::new();
        for value in 1..=SAVES {
            save(value);
            latest = lively.next().await.unwrap().changes.remove(0).shader.digest;
        }
        let mut backlog = 1;
        while stalled.message().await.unwrap().unwrap().changes[0].variant.as_ref().unwrap().digest != latest {
            backlog += 1;
        }
        assert!(backlog < SAVES / 2, "{backlog} updates were kept for it");
    });
}

#[test]
fn tcp_needs_the_token_and_serves_only_open_projects() {
    let project = two_shaders();
    let _daemon = Lines::spawn(project.command("daemon run --listen 127.0.0.1:0").env("SHADERD_TOKEN", "sesame"));
    wait_until("it listens", || (project.run("daemon status").code == Some(0)).then_some(()));
    let address = project.status()["listen"].as_str().unwrap().to_owned();
    let manifest = project.config().project.manifest;
    block_on(async {
        let refusal = async |config| match Client::connect(config).await.unwrap().get(&VariantName::new("a")).await {
            Err(Error::Refused(diagnostic)) => diagnostic.message,
            other => panic!("{other:?}"),
        };
        assert!(refusal(Config::remote(&address, &manifest, Some("sesame"))).await.ends_with("is not open"));
        project.build(compiled(2).changed(2));
        for token in [None, Some("sesam")] {
            assert_eq!(refusal(Config::remote(&address, "", token)).await, "the token is missing or wrong");
        }
        let mut overriding = Config::remote(&address, "project", Some("sesame"));
        overriding.project.include.push("lib".into());
        assert!(refusal(overriding).await.contains("can't change a project's settings"));

        let mut guest = over_tcp(&address, Some("sesame")).await.unwrap();
        assert_eq!(guest.build(BuildRequest::default()).await.unwrap_err().code(), Code::PermissionDenied);
        assert_eq!(guest.stop(StopRequest::default()).await.unwrap_err().code(), Code::PermissionDenied);
        let not_code = ReadBlobRequest { digest: project.index()[0]["layout_digest"].as_str().unwrap().into() };
        assert_eq!(
            guest.read_blob(not_code).await.unwrap().into_inner().message().await.unwrap_err().code(),
            Code::NotFound
        );

        let mut subscription = subscribe(Config::remote(&address, "project", Some("sesame")), &["a"]).await;
        project.edit("lib/value.glsl", "1", "5");
        assert_eq!(subscription.next().await.unwrap().changes[0].shader.code, project.get("a"));
    });
}
