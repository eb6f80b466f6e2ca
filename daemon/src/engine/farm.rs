//! Remote execution. The farm only fills the local cache: whatever it does not deliver is then a miss like any other.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use shaderd_cache::remote::{Action, File};
use shaderd_compiler::Compiler;

use super::lookup::{self, Input};
use super::pass::Pass;
use super::remotes::Farm;
use crate::files::Content;
use crate::plan::Variant;
use crate::sys;
use crate::toolchain::Tool;
use crate::worker::batch::{self, Answer, Batch, Job};

/// A first build does not know its includes. Each round learns those that the last one's files name.
const MAX_ROUNDS: usize = 8;
/// Beyond this, sending the sources would take longer than compiling them.
const MAX_SOURCE_BYTES: usize = 32 << 20;

/// What the actions of one pass share: the files that make up this program, and Slang.
#[derive(Default)]
pub struct Shipment {
    program: OnceLock<Option<Vec<Arc<File>>>>,
    slang: OnceLock<Option<Arc<File>>>,
}

impl Pass<'_> {
    /// Compiles each group of variants that share a parse. Returns how many back-end runs each got.
    pub fn compile_remotely(
        &self,
        farm: &Farm,
        shipment: &Shipment,
        groups: &[Vec<&Variant>],
        is_wanted: &dyn Fn() -> bool,
    ) -> Vec<usize> {
        let mut compiled = vec![0; groups.len()];
        let is_built_in = |index: &usize| !matches!(groups[*index][0].family.front.compiler, Compiler::Outside(_));
        let mut pending: Vec<usize> = (0..groups.len()).filter(is_built_in).collect();
        for _ in 0..MAX_ROUNDS {
            let round: Vec<&[&Variant]> = pending.iter().map(|index| &groups[*index][..]).collect();
            let Some(answers) = self.run_batch(farm, shipment, &round, is_wanted) else { break };
            let mut again = Vec::new();
            for (index, answer) in pending.into_iter().zip(answers) {
                match answer {
                    Answer::Needs(paths) => {
                        paths.iter().for_each(|path| _ = self.snapshot.read(path));
                        again.push(index);
                    }
                    Answer::Done { reads, front, backs } => {
                        let cache = &self.call.engine.cache;
                        Input::new(groups[index][0], self.snapshot).having_read(&reads).store(cache, &front);
                        compiled[index] = backs.len().max(1);
                        for (spirv, (family, back)) in
                            front.output.into_iter().cycle().zip(distinct_backs(&groups[index]).into_iter().zip(backs))
                        {
                            let _ = lookup::store_back(cache, lookup::back_key(family, spirv), back);
                        }
                    }
                }
            }
            pending = again;
        }
        compiled
    }

    fn run_batch(
        &self,
        farm: &Farm,
        shipment: &Shipment,
        groups: &[&[&Variant]],
        is_wanted: &dyn Fn() -> bool,
    ) -> Option<Vec<Answer>> {
        let limits = groups.first()?[0].family.limits;
        let job = |group: &&[&Variant]| {
            let Input { family, request, unit, .. } = Input::new(group[0], self.snapshot);
            let backs = distinct_backs(group).iter().map(|family| family.back.clone()).collect();
            Job { front: family.front.clone(), unit: unit.map(|unit| unit.text), request, backs }
        };
        let jobs: Vec<Job> = groups.iter().map(job).collect();
        let mut files = BTreeMap::new();
        for (path, content) in
            self.snapshot.contents().into_iter().filter(|_| jobs.iter().any(|job| job.unit.is_none()))
        {
            let file = if let Content::Unusable(reason) = &content {
                Err(reason.to_string())
            } else {
                Ok(content.source().map(|source| source.text().clone()))
            };
            files.insert(path.to_string(), file);
        }
        (files.values().flatten().flatten().map(|text| text.len()).sum::<usize>() <= MAX_SOURCE_BYTES).then_some(())?;

        let mut shared = shipment.program.get_or_init(own_files).clone()?;
        let slang = groups.iter().find_map(|group| group[0].family.tool.as_ref());
        if let Some(library) = slang {
            shared.push(shipment.slang.get_or_init(|| slang_file(library)).clone()?);
        }
        let action = Action {
            shared,
            own: vec![File::new(
                batch::INPUT,
                postcard::to_stdvec(&Batch { uses_slang: slang.is_some(), files, jobs }).ok()?,
            )],
            arguments: ["./loader", "--library-path", ".", "./shaderd", batch::COMMAND].map(String::from).into(),
            output: batch::OUTPUT.to_owned(),
            platform: farm.platform.clone(),
            timeout: Duration::from_secs(2 * u64::from(limits.compile_seconds)),
        };
        postcard::from_bytes(&farm.remote.execute(&action, is_wanted)?).ok()
    }
}

/// One family for each different set of back-end options.
fn distinct_backs<'v>(group: &[&'v Variant]) -> Vec<&'v crate::plan::Family> {
    let mut families: Vec<&crate::plan::Family> = Vec::new();
    for variant in group {
        families.extend(families.iter().all(|known| known.back != variant.family.back).then_some(&*variant.family));
    }
    families
}

/// A sandbox may hold nothing but the action's inputs.
fn own_files() -> Option<Vec<Arc<File>>> {
    let files = sys::own_program_files().ok()?;
    files.into_iter().map(|(name, path)| Some(File::new(&name, std::fs::read(path).ok()?))).collect()
}

fn slang_file(library: &Tool) -> Option<Arc<File>> {
    let bytes = std::fs::read(&library.path).ok().filter(|bytes| shaderd_cache::Digest::of(bytes) == library.digest)?;
    Some(File::new(batch::SLANG, bytes))
}
