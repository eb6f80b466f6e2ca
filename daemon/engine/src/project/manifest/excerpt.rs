//! A manifest cut down to one source, so that planning it costs the same however large the project is.

use std::sync::OnceLock;

use toml::Spanned;

use super::Manifest;
use super::schema::{OneOrMany, Program, ShaderTable, Tables};
use super::table_index::TableIndex;
use crate::vfs::{ProjectPath, Root};

/// The one source of an excerpt, and what it is called there.
pub struct Focus {
    pub source: ProjectPath,
    /// The place of its table. With none, it has only the settings of the project and the targets.
    pub table: Option<usize>,
    /// If this is given, the table names it as it would in the whole manifest. Otherwise its name is its path.
    pub declared_name: Option<String>,
    pub stage: Option<String>,
    /// It counts only with a stage, and if the table names no entry point.
    pub entry: Option<String>,
}

impl Manifest {
    /// The first table that names the path, or else the first whose glob takes it.
    pub(crate) fn table_for(&self, path: &ProjectPath, root: &Root) -> Option<usize> {
        self.table_index.get_or_init(|| TableIndex::new(&self.tables, root)).find(path)
    }

    /// It has the same text, so its errors point at the same lines.
    pub(crate) fn excerpt(&self, focus: &Focus) -> Self {
        let whole = &self.tables;
        let mut table = match focus.table.and_then(|place| whole.shader.get(place)) {
            Some(table) => table.clone(),
            None => Spanned::new(0..0, toml::from_str("source = ''").expect("a table needs only its source")),
        };
        focus.narrow(table.get_mut());
        let tables = Tables {
            project: whole.project.clone(),
            targets: whole.targets.clone(),
            axes: whole.axes.clone(),
            shader: vec![table],
            program: focus.declared_name.iter().flat_map(|name| programs_of(name, &whole.program)).collect(),
            compilers: whole.compilers.clone(),
            packages: whole.packages.clone(),
            toolchain: whole.toolchain.clone(),
            remote: whole.remote.clone(),
            limits: whole.limits,
        };
        Self { tables, source: self.source.clone(), path: self.path.clone(), table_index: OnceLock::new() }
    }
}

impl Focus {
    fn narrow(&self, table: &mut ShaderTable) {
        let span = table.source.span();
        *table.source.get_mut() = OneOrMany::One(self.source.to_string());
        table.output = None;
        // Only the permutation that is asked for is then looked at.
        table.on_demand = true;
        if self.declared_name.is_none() {
            table.name = None;
        }
        if let Some(stage) = &self.stage {
            table.stage = Some(Spanned::new(span.clone(), stage.clone()));
            let entry = self.entry.clone().map(|entry| Spanned::new(span, OneOrMany::One(entry)));
            table.entry = table.entry.take().or(entry);
        }
    }
}

/// The programs that have this shader, without their other stages. Being in one decides some of its slots.
fn programs_of(shader: &str, programs: &[Program]) -> Vec<Program> {
    let is_own = |written: &&Spanned<String>| {
        written.get_ref().strip_prefix(shader).is_some_and(|rest| rest.is_empty() || rest.starts_with(':'))
    };
    let narrowed = |program: &Program| {
        let shaders = Vec::from_iter(program.shaders.iter().filter(is_own).cloned());
        (!shaders.is_empty()).then(|| Program { name: program.name.clone(), shaders })
    };
    programs.iter().filter_map(narrowed).collect()
}
