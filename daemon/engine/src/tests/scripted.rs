//! An executor that follows a script, and has a toy in place of each compiler.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use shaderd_cache::{Digest, lock};
use shaderd_compiler::{Artifact, BackOptions, Derivation, Excerpt, Fingerprint, Fingerprinter, Outcome};

use crate::cancel::Cancel;
use crate::error::Result;
use crate::exec::{Collect, Compile, Context, Executor, Fault, Task, Timed};
use crate::vfs::{ProjectPath, Reader};

/// A point at which the script has its say. Each kind counts from 0.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Step {
    /// A fault here loses all tasks of the call.
    Execute(usize),
    Fingerprint(usize),
    Check(usize),
    Front(usize),
    Back(usize),
}

type Script = dyn Fn(Step, &Cancel) -> Result<(), Fault> + Send + Sync;

/// Its code is the text that it was given, and a text with `oops` in it fails.
pub struct Scripted {
    script: Box<Script>,
    calls: AtomicUsize,
    pub fingerprints: AtomicUsize,
    pub checks: AtomicUsize,
    derivations: AtomicUsize,
    fronts: AtomicUsize,
    backs: AtomicUsize,
    /// While these are set, each half adds them to its result, as if some input were missing from the keys.
    pub front_quirk: Mutex<&'static str>,
    pub back_quirk: Mutex<&'static str>,
}

impl Scripted {
    pub fn new(script: impl Fn(Step, &Cancel) -> Result<(), Fault> + Send + Sync + 'static) -> Arc<Self> {
        Arc::new(Self {
            script: Box::new(script),
            calls: 0.into(),
            fingerprints: 0.into(),
            checks: 0.into(),
            derivations: 0.into(),
            fronts: 0.into(),
            backs: 0.into(),
            front_quirk: Mutex::default(),
            back_quirk: Mutex::default(),
        })
    }

    pub fn reliable() -> Arc<Self> {
        Self::new(|_, _| Ok(()))
    }

    pub fn derivations(&self) -> usize {
        self.derivations.load(SeqCst)
    }

    /// How many parses have been started.
    pub fn fronts(&self) -> usize {
        self.fronts.load(SeqCst)
    }

    pub fn backs(&self) -> usize {
        self.backs.load(SeqCst)
    }
}

impl Executor for Scripted {
    fn execute(&self, tasks: Vec<Task>, context: &Context, collect: &mut Collect) -> Result<()> {
        if (self.script)(Step::Execute(self.calls.fetch_add(1, SeqCst)), context.cancel).is_err() {
            return Ok(());
        }
        for (index, task) in tasks.into_iter().enumerate() {
            collect(index, &mut ScriptedCompile { executor: self, cancel: context.cancel, task, code: String::new() })?;
        }
        Ok(())
    }
}

struct ScriptedCompile<'a> {
    executor: &'a Scripted,
    cancel: &'a Cancel,
    task: Task,
    code: String,
}

impl ScriptedCompile<'_> {
    fn reach(&self, step: fn(usize) -> Step, count: &AtomicUsize) -> Result<(), Fault> {
        (self.executor.script)(step(count.fetch_add(1, SeqCst)), self.cancel)
    }

    /// It follows `#include "path"`, drops comments, and puts each define's value for its name.
    fn preprocess(&self, path: &ProjectPath, reader: &mut Reader) -> String {
        let source = reader.note(path).source().expect("these tests include what exists").clone();
        let defines = &self.task.request.defines;
        let mut text = String::new();
        for line in source.text().lines().filter_map(|line| line.split("//").next()) {
            match line.strip_prefix("#include ") {
                Some(header) => text += &self.preprocess(&ProjectPath::parse(header.trim_matches('"')), reader),
                None => text.extend(
                    line.split_whitespace().flat_map(|word| [defines.get(word).map_or(word, |value| value), " "]),
                ),
            }
        }
        text
    }
}

impl Compile for ScriptedCompile<'_> {
    fn fingerprint(&mut self, reader: &mut Reader) -> Result<Option<Fingerprint>, Fault> {
        assert!(self.task.family.front.fingerprinter() == Some(Fingerprinter::Worker));
        let text = self.preprocess(&self.task.request.source, reader);
        self.reach(Step::Fingerprint, &self.executor.fingerprints)?;
        Ok(Fingerprint::of_preprocessed_hlsl(&self.task.request, "main", &text))
    }

    fn check(&mut self, excerpt: &Excerpt) -> Option<Outcome<()>> {
        self.reach(Step::Check, &self.executor.checks).ok()?;
        Some(judge(&excerpt.code))
    }

    fn derive(&mut self, _: &Derivation, code: &[u8]) -> Result<Outcome<Vec<u8>>, Fault> {
        self.executor.derivations.fetch_add(1, SeqCst);
        Ok(Outcome::success(code.to_ascii_uppercase()))
    }

    fn front(&mut self, reader: &mut Reader) -> Result<Timed<Outcome<Digest>>, Fault> {
        self.code = self.preprocess(&self.task.request.source, reader) + *lock(&self.executor.front_quirk);
        self.reach(Step::Front, &self.executor.fronts)?;
        let value = judge(&self.code).map(|()| Digest::of(self.code.as_bytes()));
        Ok(Timed { value, took: Duration::from_millis(1) })
    }

    fn back(&mut self, _: &BackOptions) -> Result<Timed<Outcome<Artifact>>, Fault> {
        self.reach(Step::Back, &self.executor.backs)?;
        let code = (self.code.clone() + *lock(&self.executor.back_quirk)).into_bytes();
        let artifact = Artifact { pdb: None, code, layout: b"{}".to_vec() };
        Ok(Timed { value: Outcome::success(artifact), took: Duration::from_millis(2) })
    }
}

fn judge(text: &str) -> Outcome<()> {
    if text.contains("oops") { Outcome::failure("oops is undeclared") } else { Outcome::success(()) }
}
