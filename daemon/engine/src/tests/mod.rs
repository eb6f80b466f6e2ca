//! The engine's races and faults, scripted. Nothing here sleeps or starts a compiler.

mod fakes;
// Elsewhere, only a real Slang can tell its version.
#[cfg(target_os = "linux")]
mod hlsl;
mod promise;
mod scripted;

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use shaderd_cache::{Digest, lock};
use shaderd_proto::VariantName;

use self::fakes::{Gate, Machine, TeamServer, World};
use self::scripted::{Scripted, Step};
use crate::built::Built;
use crate::cancel::Cancel;
use crate::error::{ErrorKind, Result};
use crate::exec::Fault;
use crate::project::Scope;
use crate::remotes::Farm;
use crate::requests::call::Policy;
use crate::requests::{assembly, get};
use crate::run::{Counts, Delivery, Ending};

/// Four variants, of which only `N=1` calls `helper`.
fn four_variants() -> World {
    World::new(
        "--- shaderd.toml
        [[shader]]
        name = 'a'
        source = '*.comp'
        axes.N = [1, 2, 3, 4]
        --- a.comp
        #version 450
        #include \"lib.glsl\"
        void main() {
        int data = N * VALUE;
        #if N == 1
        data = helper(data);
        #endif
        }
        --- lib.glsl
        #define VALUE 10
        int helper(int x) { return x + 700; }",
    )
}

/// The same, for two targets that share a parse.
fn two_targets() -> World {
    let world = four_variants();
    world.edit("shaderd.toml", "[1, 2, 3, 4]", "[1]\n[targets]\nfast = {}\nsmall.optimize = 'size'");
    world
}

fn use_team(world: &World, server: &TeamServer) {
    world.edit("shaderd.toml", "[[shader]]", &format!("remote.cache = '{}'\n[[shader]]", server.url));
}

/// The code of the default variant, or else its first diagnostic.
fn get(machine: &Machine, cancel: &Cancel) -> Result<String> {
    let answer = get::get_one(&machine.call(cancel), &VariantName::new("a"))?;
    Ok(match answer.update {
        Some(update) => String::from_utf8(update.variant.code).unwrap(),
        None => answer.diagnostics[0].message.clone(),
    })
}

struct Ran {
    /// For each variant: its code, or else its first diagnostic.
    results: Vec<String>,
    counts: Counts,
}

/// Runs every variant as a build does, on one local worker and perhaps a farm. It writes no output folder.
fn run_all(machine: &Machine, farm: Option<&Farm>) -> Ran {
    run_on_workers(machine, farm, 1)
}

fn run_on_workers(machine: &Machine, farm: Option<&Farm>, parallelism: usize) -> Ran {
    let cancel = Cancel::default();
    let call = machine.call(&cancel);
    let policy = Policy::batch(parallelism);
    let counts = Counts::default();
    let watched = call.until_current(policy, &counts, |attempt| {
        let planned = attempt.plan(Scope::ALL)?;
        let variants = planned.select(&Default::default())?.variants;
        let results = Mutex::new(vec![None; variants.len()]);
        let sink = |position: usize, built: &Built| {
            let result = match built.product {
                Some(product) => String::from_utf8(machine.engine.read_blob(product.code)?.unwrap()).unwrap(),
                None => built.remarks[0].diagnostic.message.clone(),
            };
            assert_eq!(lock(&results)[position].replace(result), None, "a variant is delivered once");
            Ok(Delivery::Taken)
        };
        let mut remotes = attempt.remotes(&planned.plan.manifest.tables.remote)?;
        remotes.farm = farm.cloned();
        let Ending::Complete(()) = attempt.run(&remotes, &variants, &sink)? else { return Ok(Ending::Outdated) };
        assert_eq!(attempt.remote_warning(&remotes), None);
        Ok(Ending::Complete(results.into_inner().unwrap().into_iter().map(Option::unwrap).collect()))
    });
    Ran { results: watched.result.unwrap(), counts }
}

fn farm_of(executor: &Arc<Scripted>, shares_with_local: bool) -> Farm {
    Farm { executor: executor.clone(), actions_in_flight: 1, shares_with_local }
}

fn clean_results(world: &World) -> Vec<String> {
    run_all(&Machine::new(world, Scripted::reliable()), None).results
}

fn blob_path(machine: &Machine, bytes: &[u8]) -> std::path::PathBuf {
    let hex = Digest::of(bytes).to_string();
    machine.cache_dir.path().join("v1/blobs").join(&hex[..2]).join(hex)
}

#[test]
fn an_edit_in_mid_compile_is_what_gets_delivered_and_the_old_result_stays_under_the_old_text() {
    let world = four_variants();
    let editor = world.clone();
    let local = Scripted::new(move |step, _| {
        if step == Step::Back(0) {
            editor.edit("lib.glsl", "VALUE 10", "VALUE 20");
            editor.let_a_second_pass();
        }
        Ok(())
    });
    let machine = Machine::new(&world, local.clone());
    assert!(get(&machine, &Cancel::default()).unwrap().contains("VALUE 20"));
    assert_eq!(local.fronts(), 2);

    world.edit("lib.glsl", "VALUE 20", "VALUE 10");
    assert!(get(&machine, &Cancel::default()).unwrap().contains("VALUE 10"));
    assert_eq!(local.fronts(), 2);
}

#[test]
fn an_edit_in_mid_build_starts_no_more_of_the_old_compiles() {
    let world = four_variants();
    let editor = world.clone();
    let local = Scripted::new(move |step, _| {
        if step == Step::Front(0) {
            editor.edit("lib.glsl", "VALUE 10", "VALUE 20");
            editor.let_a_second_pass();
        }
        Ok(())
    });
    let ran = run_all(&Machine::new(&world, local.clone()), None);
    assert_eq!(ran.results, clean_results(&world));
    assert_eq!(local.fronts(), 1 + 4);
}

#[test]
fn saves_that_never_stop_do_not_starve_a_request() {
    let world = four_variants();
    let editor = world.clone();
    let local = Scripted::new(move |step, _| {
        if let Step::Front(number) = step {
            editor.edit("lib.glsl", &format!("VALUE 1{number}"), &format!("VALUE 1{}", number + 1));
            editor.let_a_second_pass();
        }
        Ok(())
    });
    let code = get(&Machine::new(&world, local.clone()), &Cancel::default()).unwrap();
    assert!(code.contains("VALUE 14"), "{code}");
    assert_eq!(local.fronts(), 5);
}

#[test]
fn a_lost_or_damaged_blob_is_compiled_again() {
    let local = Scripted::reliable();
    let machine = Machine::new(&four_variants(), local.clone());
    let code = get(&machine, &Cancel::default()).unwrap();

    std::fs::remove_file(blob_path(&machine, code.as_bytes())).unwrap();
    assert_eq!(get(&machine, &Cancel::default()).unwrap(), code);
    assert_eq!(local.backs(), 2);

    // With no memory of the result, the damage is first met by a job, after its records were found.
    machine.session.memory.retain(|_| false);
    std::fs::write(blob_path(&machine, code.as_bytes()), "damaged").unwrap();
    assert_eq!(get(&machine, &Cancel::default()).unwrap(), code);
    assert_eq!(local.backs(), 3);
}

#[test]
fn a_cache_that_loses_every_blob_ends_the_request() {
    let machine = Machine::new(&four_variants(), Scripted::reliable());
    let cancel = Cancel::default();
    let call = machine.call(&cancel);
    let policy = Policy { asks_team: false, ..Policy::batch(1) };
    let watched = call.until_current(policy, &Counts::default(), |attempt| {
        let variant = attempt.plan(Scope::ALL)?.variant(&VariantName::new("a"))?;
        attempt.run(&Default::default(), &[variant], &|_, _| Ok(Delivery::BlobLost))
    });
    let message = watched.result.unwrap_err().diagnostic.message;
    assert_eq!(message, "cannot use the cache: it loses blobs as soon as they are stored");
}

#[test]
fn a_cancelled_request_ends_in_mid_compile_and_leaves_nothing_behind() {
    let compiling = Gate::default();
    let started = compiling.clone();
    let local = Scripted::new(move |step, cancel| {
        if step == Step::Back(0) {
            started.open();
            cancel.wait(std::future::pending::<()>())?;
        }
        Ok(())
    });
    let machine = Machine::new(&four_variants(), local.clone());
    let cancel = Cancel::default();
    std::thread::scope(|scope| {
        let request = scope.spawn(|| get(&machine, &cancel));
        compiling.wait();
        cancel.cancel();
        assert_eq!(request.join().unwrap().unwrap_err().kind, ErrorKind::Cancelled);
    });
    // Its claims are free, and no half of its result was stored.
    assert!(get(&machine, &Cancel::default()).unwrap().contains("VALUE 10"));
    assert_eq!((local.fronts(), local.backs()), (2, 2));
}

/// The first request's parse waits until a second has missed the cache and has an executor, and then for `finish`.
struct Overlap {
    local: Arc<Scripted>,
    first_is_compiling: Gate,
    second_has_missed: Gate,
    finish: Gate,
}

impl Overlap {
    fn new() -> Self {
        let [first_is_compiling, second_has_missed, finish] = std::array::from_fn(|_| Gate::default());
        let gates = [first_is_compiling.clone(), second_has_missed.clone(), finish.clone()];
        let local = Scripted::new(move |step, cancel| {
            let [first_is_compiling, second_has_missed, finish] = &gates;
            match step {
                Step::Front(0) => {
                    first_is_compiling.open();
                    finish.wait();
                    cancel.check()?;
                }
                Step::Execute(1) => second_has_missed.open(),
                _ => {}
            }
            Ok(())
        });
        Self { local, first_is_compiling, second_has_missed, finish }
    }

    /// Runs two requests for one variant, and `meanwhile` once both are under way.
    fn run(&self, cancels: &[Cancel; 2], meanwhile: impl FnOnce()) -> [Result<String>; 2] {
        let machine = Machine::new(&four_variants(), self.local.clone());
        std::thread::scope(|scope| {
            let first = scope.spawn(|| get(&machine, &cancels[0]));
            self.first_is_compiling.wait();
            let second = scope.spawn(|| get(&machine, &cancels[1]));
            self.second_has_missed.wait();
            meanwhile();
            // A request that was cancelled must end while the other still holds the job.
            if cancels[1].is_cancelled() {
                let second = second.join().unwrap();
                self.finish.open();
                return [first.join().unwrap(), second];
            }
            self.finish.open();
            [first.join().unwrap(), second.join().unwrap()]
        })
    }
}

#[test]
fn two_requests_for_one_job_compile_it_once() {
    let overlap = Overlap::new();
    let [first, second] = overlap.run(&Default::default(), || ());
    assert_eq!(first.unwrap(), second.unwrap());
    assert_eq!((overlap.local.fronts(), overlap.local.backs()), (1, 1));
}

#[test]
fn a_request_compiles_the_job_itself_if_the_one_that_it_waited_for_is_cancelled() {
    let overlap = Overlap::new();
    let cancels: [Cancel; 2] = Default::default();
    let [first, second] = overlap.run(&cancels, || cancels[0].cancel());
    assert_eq!(first.unwrap_err().kind, ErrorKind::Cancelled);
    assert!(second.unwrap().contains("VALUE 10"));
}

#[test]
fn a_request_that_waits_for_another_can_be_cancelled_alone() {
    let overlap = Overlap::new();
    let cancels: [Cancel; 2] = Default::default();
    let [first, second] = overlap.run(&cancels, || cancels[1].cancel());
    assert!(first.unwrap().contains("VALUE 10"));
    assert_eq!(second.unwrap_err().kind, ErrorKind::Cancelled);
}

#[test]
fn a_crash_of_the_parse_fails_all_its_targets_once_and_is_not_cached() {
    let local =
        Scripted::new(|step, _| if step == Step::Front(0) { Err(Fault::Aborted("boom".into())) } else { Ok(()) });
    let world = two_targets();
    let machine = Machine::new(&world, local.clone());
    assert_eq!(run_all(&machine, None).results, ["a N=1 (fast): boom", "a N=1 (small): boom"]);
    assert_eq!(local.fronts(), 1);
    assert_eq!(run_all(&machine, None).results, clean_results(&world));
    assert_eq!((local.fronts(), local.backs()), (2, 2));
}

#[test]
fn a_crash_of_one_back_end_leaves_the_other_target_to_a_new_parse() {
    let local =
        Scripted::new(|step, _| if step == Step::Back(0) { Err(Fault::Aborted("boom".into())) } else { Ok(()) });
    let world = two_targets();
    let results = run_all(&Machine::new(&world, local.clone()), None).results;
    assert_eq!(results, ["a N=1 (fast): boom", &clean_results(&world)[1]]);
    assert_eq!(local.fronts(), 2);
}

#[test]
fn a_batch_that_the_farm_loses_is_compiled_locally() {
    let world = four_variants();
    let local = Scripted::reliable();
    let farm =
        Scripted::new(|step, _| if step == Step::Execute(0) { Err(Fault::Aborted("lost".into())) } else { Ok(()) });
    let machine = Machine::new(&world, local.clone());
    let lost = run_all(&machine, Some(&farm_of(&farm, false)));
    assert_eq!(lost.results, clean_results(&world));
    assert_eq!((local.fronts(), farm.fronts()), (4, 0));
    assert_eq!((lost.counts.compiled.load(Relaxed), lost.counts.remote_compiles.load(Relaxed)), (4, 0));
    assert_eq!(lost.counts.preprocessed.load(Relaxed), 4);

    world.edit("lib.glsl", "VALUE 10", "VALUE 20");
    let answered = run_all(&machine, Some(&farm_of(&farm, false)));
    assert_eq!(answered.results, clean_results(&world));
    assert_eq!((local.fronts(), answered.counts.remote_compiles.load(Relaxed)), (4, 4));
}

#[test]
fn a_local_worker_takes_back_what_a_silent_farm_holds_and_the_batch_is_abandoned() {
    let farm_has_a_batch = Gate::default();
    let sent = farm_has_a_batch.clone();
    let farm = Scripted::new(move |_, abandoned| {
        sent.open();
        Ok(abandoned.wait(std::future::pending())?)
    });
    let local = Scripted::new(move |_, _| {
        farm_has_a_batch.wait();
        Ok(())
    });
    let world = four_variants();
    let ran = run_all(&Machine::new(&world, local.clone()), Some(&farm_of(&farm, true)));
    assert_eq!(ran.results, clean_results(&world));
    assert_eq!((local.fronts(), ran.counts.remote_compiles.load(Relaxed)), (4, 0));
}

#[test]
fn a_miss_is_preprocessed_once_with_a_team_and_a_farm_and_so_is_a_pull() {
    let server = TeamServer::start();
    let world = four_variants();
    use_team(&world, &server);
    let farm = farm_of(&Scripted::reliable(), false);
    let missed = run_all(&Machine::new(&world, Scripted::reliable()), Some(&farm)).counts;
    assert_eq!((missed.remote_compiles.into_inner(), missed.preprocessed.into_inner()), (4, 4));
    let pulled = run_all(&Machine::new(&world, Scripted::reliable()), Some(&farm)).counts;
    assert_eq!((pulled.remote_hits.into_inner(), pulled.preprocessed.into_inner()), (4, 4));
}

#[test]
fn an_edit_to_a_helper_compiles_only_its_caller_wherever_the_last_results_came_from() {
    let server = TeamServer::start();
    let world = four_variants();
    let [built_here, on_the_farm, pulled, mut in_another_checkout] =
        std::array::from_fn(|_| Machine::new(&world, Scripted::reliable()));
    run_all(&on_the_farm, Some(&farm_of(&Scripted::reliable(), false)));
    run_all(&in_another_checkout, None);
    in_another_checkout.move_to_another_checkout();
    assert_eq!(run_all(&in_another_checkout, None).counts.compiled.into_inner(), 0);
    use_team(&world, &server);
    run_all(&built_here, None);
    assert_eq!(run_all(&pulled, None).counts.remote_hits.into_inner(), 4);

    // No machine may now get another's answer.
    world.edit("shaderd.toml", "remote.cache", "# remote.cache");
    world.edit("lib.glsl", "700", "800");
    for machine in [built_here, on_the_farm, pulled, in_another_checkout] {
        let ran = run_all(&machine, None);
        assert_eq!(ran.counts.compiled.into_inner(), 1);
        assert!(ran.results[0].contains("800"));
    }
}

#[test]
fn a_derived_step_runs_once_for_equal_code_and_again_if_its_blob_is_lost() {
    let (world, local) = (four_variants(), Scripted::reliable());
    let machine = Machine::new(&world, local.clone());
    let cancel = Cancel::default();
    let derive = || assembly::get(&machine.call(&cancel), &VariantName::new("a")).unwrap().variant.unwrap().code;
    let text = derive();
    assert_eq!(text, get(&machine, &cancel).unwrap().to_uppercase().into_bytes());
    world.edit("lib.glsl", "#define", "// A comment.\n#define");
    assert_eq!((derive(), local.derivations()), (text.clone(), 1));
    std::fs::remove_file(blob_path(&machine, &text)).unwrap();
    assert_eq!((derive(), local.derivations()), (text, 2));
}
