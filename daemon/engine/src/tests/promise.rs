//! Inferred results stay here until they are confirmed, and verifying finds each step that can be wrong.
//!
//! The scripted compiler keeps uncalled functions in its code, so for it every inference is wrong.

use std::sync::{Arc, Mutex};

use shaderd_cache::lock;

use super::fakes::{Machine, TeamServer, World};
use super::scripted::Scripted;
use super::{clean_results, four_variants, run_all, two_targets, use_team};
use crate::built::Built;
use crate::cancel::Cancel;
use crate::engine::Lifetime;
use crate::project::Scope;
use crate::requests::call::Policy;
use crate::requests::fill_team;
use crate::run::{self, Counts, Delivery, Ending, WrongStep};

/// Builds, verifies, and gives the position and the wrong step of each mismatch.
fn verify(machine: &Machine) -> Vec<(usize, WrongStep)> {
    let cancel = Cancel::default();
    let policy = Policy::batch(1);
    let watched = machine.call(&cancel).until_current(policy, &Counts::default(), |attempt| {
        let variants = attempt.plan(Scope::ALL)?.select(&Default::default())?.variants;
        let delivered = Mutex::new(vec![None; variants.len()]);
        let sink = |position: usize, built: &Built| {
            lock(&delivered)[position] = Some(built.clone());
            Ok(Delivery::Taken)
        };
        let remotes = Default::default();
        let run = attempt.prepare(&remotes, &sink);
        assert!(matches!(run.deliver_all(&variants)?, Ending::Complete(())));
        let delivered: Vec<Built> = lock(&delivered).iter().flatten().cloned().collect();
        Ok(Ending::Complete(run::verify(&run, &variants, &delivered)?))
    });
    watched.result.unwrap().into_iter().map(|mismatch| (mismatch.position, mismatch.step)).collect()
}

fn built_once(world: &World) -> (Machine, Arc<Scripted>) {
    let local = Scripted::reliable();
    let machine = Machine::new(world, local.clone());
    run_all(&machine, None);
    (machine, local)
}

#[test]
fn an_inferred_result_is_not_uploaded_and_the_compilers_own_takes_its_place() {
    let server = TeamServer::start();
    let world = four_variants();
    use_team(&world, &server);
    let (mut author, local) = built_once(&world);
    author.engine.lifetime = Lifetime::Daemon;
    world.edit("lib.glsl", "700", "800");
    assert!(run_all(&author, None).results[1].contains("700"));
    let parses_of_the_build = local.fronts();
    author.engine.connections.finish_uploads();

    let pulled = || {
        world.edit("shaderd.toml", "remote.cache", "remote.read_only = true\nremote.cache");
        let ran = run_all(&Machine::new(&world, Scripted::reliable()), None);
        world.edit("shaderd.toml", "remote.read_only = true\n", "");
        assert!(ran.results.iter().all(|code| code.contains("800")));
        ran.counts.remote_hits.into_inner()
    };
    assert_eq!(pulled(), 1);

    fill_team::finish(&author.engine);
    author.engine.connections.finish_uploads();
    assert_eq!((local.fronts() - parses_of_the_build, pulled()), (3, 4));
    assert!(run_all(&author, None).results[1].contains("800"));
}

#[test]
fn each_target_of_a_confirmed_result_reaches_the_team() {
    let (world, server) = (two_targets(), TeamServer::start());
    world.edit("shaderd.toml", "[1]", "[2]");
    use_team(&world, &server);
    let (author, _) = built_once(&world);
    world.edit("lib.glsl", "700", "800");
    assert_eq!(run_all(&author, None).counts.compiled.into_inner(), 0);
    let teammate = Machine::new(&world, Scripted::reliable());
    assert_eq!(run_all(&teammate, None).counts.remote_hits.into_inner(), 2);
}

#[test]
fn a_result_that_an_edit_has_outdated_is_not_confirmed() {
    let server = TeamServer::start();
    let world = four_variants();
    use_team(&world, &server);
    let (mut author, local) = built_once(&world);
    author.engine.lifetime = Lifetime::Daemon;
    world.edit("lib.glsl", "700", "800");
    run_all(&author, None);
    let parses_of_the_build = local.fronts();
    world.edit("lib.glsl", "800", "900");
    fill_team::finish(&author.engine);
    assert_eq!(local.fronts(), parses_of_the_build);
}

#[test]
fn verifying_names_a_wrong_inference_and_repairs_it() {
    let world = four_variants();
    let (machine, _) = built_once(&world);
    assert_eq!(verify(&machine), []);
    world.edit("lib.glsl", "700", "800");
    assert_eq!(verify(&machine), [1, 2, 3].map(|position| (position, WrongStep::Inference)));
    assert_eq!(run_all(&machine, None).results, clean_results(&world));
    assert_eq!(verify(&machine), []);
}

#[test]
fn verifying_tells_the_front_ends_key_from_the_back_ends() {
    let (machine, local) = built_once(&four_variants());
    for (quirk, step) in [(&local.back_quirk, WrongStep::Intermediate), (&local.front_quirk, WrongStep::Preprocessed)] {
        *lock(quirk) = "quirk";
        assert_eq!(verify(&machine), [0, 1, 2, 3].map(|position| (position, step)));
        let ran = run_all(&machine, None);
        assert!(ran.results.iter().all(|code| code.ends_with("quirk")) && ran.counts.compiled.into_inner() == 0);
        assert_eq!(verify(&machine), []);
    }
}
