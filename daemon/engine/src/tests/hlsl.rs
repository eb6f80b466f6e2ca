//! The road of the languages that a worker must fingerprint.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::fakes::{Gate, Machine, TeamServer, World};
use super::scripted::{Scripted, Step};
use super::{clean_results, farm_of, run_all, run_on_workers, use_team};
use crate::exec::Fault;

/// Six variants, which come to two texts. None calls `unused`.
fn six_variants() -> World {
    World::new(
        "--- shaderd.toml
        [[shader]]
        name = 'a'
        source = 'a.hlsl'
        stage = 'compute'
        entry = 'main'
        axes.N = [1, 2]
        axes.UNREAD = [1, 2, 3]
        --- a.hlsl
        #include \"lib.hlsli\"
        void main() { helper( N ); }
        --- lib.hlsli
        int unused(int x) { return x + 700; }
        int helper(int x) { return x * 10; }",
    )
}

/// Fingerprints, checks and parses.
fn work_of(executor: &Scripted) -> [usize; 3] {
    [executor.fingerprints.load(Relaxed), executor.checks.load(Relaxed), executor.fronts()]
}

fn built_once(world: &World, local: Arc<Scripted>) -> (Machine, Arc<Scripted>) {
    let machine = Machine::new(world, local.clone());
    run_all(&machine, None);
    assert_eq!(work_of(&local), [6, 0, 2]);
    (machine, local)
}

fn crashing_at(crash: Step) -> Arc<Scripted> {
    Scripted::new(move |step, _| if step == crash { Err(Fault::Aborted("boom".into())) } else { Ok(()) })
}

#[test]
fn each_variant_is_fingerprinted_once_and_each_text_is_compiled_once() {
    let (machine, local) = built_once(&six_variants(), Scripted::reliable());
    machine.session.memory.retain(|_| false);
    let results = run_all(&machine, None).results;
    assert_eq!(
        Vec::from_iter(results.iter().map(|code| code.contains("helper( 1"))),
        [true, true, true, false, false, false]
    );
    assert_eq!(work_of(&local), [6, 0, 2]);
}

#[test]
fn a_comment_costs_no_worker() {
    let world = six_variants();
    let (machine, local) = built_once(&world, Scripted::reliable());
    world.edit("lib.hlsli", "int helper", "// It helps.\nint   helper");
    assert_eq!(run_all(&machine, None).results, clean_results(&world));
    assert_eq!(work_of(&local), [6, 0, 2]);
}

#[test]
fn an_edit_to_dead_code_costs_a_check_of_each_text_and_a_fault_there_is_found() {
    let world = six_variants();
    let (machine, local) = built_once(&world, Scripted::reliable());
    world.edit("lib.hlsli", "700", "800");
    assert_eq!(run_all(&machine, None).counts.compiled.into_inner(), 0);
    // The excerpt has neither `main` nor the axis, so it is the same for both.
    assert_eq!(work_of(&local), [12, 1, 2]);

    world.edit("lib.hlsli", "800", "oops");
    assert_eq!(run_all(&machine, None).results, ["oops is undeclared"; 6]);
}

#[test]
fn a_check_that_crashes_leaves_the_variant_to_a_compile() {
    let world = six_variants();
    let (machine, local) = built_once(&world, crashing_at(Step::Check(0)));
    world.edit("lib.hlsli", "700", "800");
    assert!(run_all(&machine, None).results[0].contains("800"));
    assert_eq!(work_of(&local), [12, 2, 3]);
}

#[test]
fn a_fingerprint_that_crashes_fails_its_variant_alone_and_is_not_cached() {
    let (world, local) = (six_variants(), crashing_at(Step::Fingerprint(0)));
    let machine = Machine::new(&world, local.clone());
    let results = run_all(&machine, None).results;
    assert_eq!(results[0], "a N=1 UNREAD=1 (spirv): boom");
    assert_eq!(results[1..], clean_results(&world)[1..]);
    assert_eq!(run_all(&machine, None).results, clean_results(&world));
    assert_eq!(work_of(&local), [7, 0, 2]);
}

/// The first parse ends only once all six variants have their fingerprints, which a worker that waited would never allow.
fn holding_the_first_parse(outcome: Result<(), Fault>) -> Arc<Scripted> {
    let all_are_known = Gate::default();
    Scripted::new(move |step, _| {
        match step {
            Step::Fingerprint(5) => all_are_known.open(),
            Step::Front(0) => {
                all_are_known.wait();
                return outcome.clone();
            }
            _ => {}
        }
        Ok(())
    })
}

#[test]
fn a_worker_goes_on_while_another_compiles_the_text_that_it_has_come_to() {
    let (world, local) = (six_variants(), holding_the_first_parse(Ok(())));
    assert_eq!(run_on_workers(&Machine::new(&world, local.clone()), None, 2).results, clean_results(&world));
    assert_eq!(work_of(&local), [6, 0, 2]);
}

#[test]
fn the_followers_of_a_compile_that_crashes_get_another() {
    let (world, local) = (six_variants(), holding_the_first_parse(Err(Fault::Aborted("boom".into()))));
    let results = run_on_workers(&Machine::new(&world, local.clone()), None, 2).results;
    let failed = Vec::from_iter(results.iter().zip(clean_results(&world)).filter(|(got, clean)| *got != clean));
    assert!(matches!(failed[..], [(message, _)] if message.ends_with("boom")), "{failed:?}");
    assert_eq!(work_of(&local), [6, 0, 3]);
}

#[test]
fn a_follower_that_is_taken_while_its_leader_checks_the_edit_is_not_compiled() {
    // Each of the two builds takes a worker for each variant, and the next is for a follower.
    let follower_has_a_worker = Gate::default();
    let local = Scripted::new(move |step, _| {
        match step {
            Step::Execute(12) => follower_has_a_worker.open(),
            Step::Check(0) => follower_has_a_worker.wait(),
            _ => {}
        }
        Ok(())
    });
    let world = six_variants();
    let (machine, _) = built_once(&world, local);
    world.edit("lib.hlsli", "700", "800");
    assert_eq!(run_on_workers(&machine, None, 2).counts.compiled.into_inner(), 0);
}

#[test]
fn a_farm_is_sent_each_text_once() {
    let (world, local, farm) = (six_variants(), Scripted::reliable(), Scripted::reliable());
    let ran = run_all(&Machine::new(&world, local.clone()), Some(&farm_of(&farm, false)));
    assert_eq!(ran.results, clean_results(&world));
    assert_eq!((work_of(&local), work_of(&farm)), ([6, 0, 0], [0, 0, 2]));
    assert_eq!(ran.counts.remote_compiles.load(Relaxed), 2);
}

#[test]
fn what_the_farm_loses_is_compiled_here_once_for_all_its_followers() {
    let (world, local) = (six_variants(), Scripted::reliable());
    let ran = run_all(&Machine::new(&world, local.clone()), Some(&farm_of(&crashing_at(Step::Execute(0)), false)));
    assert_eq!(ran.results, clean_results(&world));
    assert_eq!(work_of(&local), [6, 0, 2]);
}

#[test]
fn an_edit_in_mid_fingerprint_is_what_gets_delivered() {
    let world = six_variants();
    let editor = world.clone();
    let local = Scripted::new(move |step, _| {
        if step == Step::Fingerprint(0) {
            editor.edit("lib.hlsli", "* 10", "* 20");
            editor.let_a_second_pass();
        }
        Ok(())
    });
    assert_eq!(run_all(&Machine::new(&world, local.clone()), None).results, clean_results(&world));
    assert_eq!(work_of(&local), [1 + 6, 0, 1 + 2]);
}

#[test]
fn a_teammate_needs_no_worker_and_can_infer_from_what_it_has_pulled() {
    let (world, server) = (six_variants(), TeamServer::start());
    use_team(&world, &server);
    built_once(&world, Scripted::reliable());
    let local = Scripted::reliable();
    let teammate = Machine::new(&world, local.clone());
    assert_eq!(run_all(&teammate, None).counts.remote_hits.into_inner(), 6);
    assert_eq!(work_of(&local), [0, 0, 0]);

    world.edit("shaderd.toml", "remote.cache", "# remote.cache");
    world.edit("lib.hlsli", "700", "800");
    run_all(&teammate, None);
    assert_eq!(work_of(&local), [6, 1, 0]);
}
